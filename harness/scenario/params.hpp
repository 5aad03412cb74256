#pragma once

#include <map>
#include <memory>
#include <string>

#include "harness/base/text.hpp"
#include "harness/scenario/document.hpp"

namespace poolchaos {

/// Values from the command line, by parameter name.
using Overrides = std::map<std::string, std::string>;

/// The scenario's `params`, with those overrides that it declares. An override takes its default's type.
Json read_params(const std::shared_ptr<const Document>& scenario, const Overrides& overrides);

/// A copy in which each "${name}" is the parameter's value. Inside longer text only declared names are
/// replaced, so that SQL keeps whatever else it holds. In names and descriptions a secret one is hidden.
std::shared_ptr<Document> substitute(const std::shared_ptr<const Document>& document, const Json& params);

/// The values of those parameters whose names say that they are secret.
Names secret_values(const Json& params);

/// A resolved scenario as a file to run again. Text of the user's that looks like a parameter is declared as
/// one that stands for itself.
Json runnable_by_itself(Json resolved);

}  // namespace poolchaos
