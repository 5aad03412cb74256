#pragma once

#include <map>
#include <memory>
#include <string>

#include "harness/scenario/document.hpp"

namespace poolchaos {

/// Values from the command line, by parameter name.
using Overrides = std::map<std::string, std::string>;

/// The scenario's `params`, with those overrides that it declares. An override takes its default's type.
Json read_params(const std::shared_ptr<const Document>& scenario, const Overrides& overrides);

/// A copy in which each "${name}" is the parameter's value. Inside longer text only declared names are
/// replaced, so that SQL keeps whatever else it holds.
std::shared_ptr<Document> substitute(const std::shared_ptr<const Document>& document, const Json& params);

}  // namespace poolchaos
