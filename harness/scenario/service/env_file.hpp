#pragma once

#include "harness/scenario/node.hpp"

namespace poolchaos {

using Variables = std::map<std::string, std::string>;
/// None for a variable that is not set.
using VariableLookUp = std::function<std::optional<std::string>(const std::string& name)>;

/// Replaces $NAME and ${NAME}, with any of :- - :? ? :+ and +, as Docker Compose does. $$ is a dollar sign.
/// `on_unset` gives the text for a name that has no value and no default; `is_required` is for a `?`. Throws
/// Error at a reference that is malformed.
using OnUnset = std::function<std::string(const std::string& name, bool is_required)>;
std::string interpolate(std::string_view text, const VariableLookUp& look_up, const OnUnset& on_unset);

/// Reads a `.env` file as Docker Compose does. A value may refer to those of `outer`, and to earlier ones.
Variables read_env_file(const Path& file, const VariableLookUp& outer);
std::optional<std::string> from_environment(const std::string& name);

}  // namespace poolchaos
