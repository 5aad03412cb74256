#pragma once

#include "harness/scenario/node.hpp"

// A service file refers to a secret as ${NAME}, whose value is in the environment or in one of its
// `secrets_from`. A scenario keeps the reference, and only its lab is given the value. $${ stands for ${.

namespace poolchaos {

/// By its name, or since it has a password in it or looks like a generated key.
bool may_be_secret(const std::string& name, const std::string& value);
bool has_references(const Json& app);
/// Throws at one that has no value.
void validate_references(const Node& app, const Path& folder);
/// A loaded app with the values in their places. `secrets` gets those that may be secret.
Json with_values(Json app, Names& secrets);

}  // namespace poolchaos
