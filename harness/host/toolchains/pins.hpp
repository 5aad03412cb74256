#pragma once

#include "harness/base/text.hpp"
#include "harness/host/toolchains/jdk.hpp"

// The hashes in pins/, which vouch for the default libraries whatever a registry or a mirror serves.
namespace poolchaos {

/// A requirements file with the hashes of those "name==version" and of all that they need, for pip's
/// --require-hashes. Empty if one of them is not pinned, since pip checks all or none.
std::string pinned_requirements(const Names& requirements);

/// Throws if a jar of that local Maven repository differs from its pin. It removes that jar first, so that
/// Maven fetches it again.
void check_pinned_jars(const Path& repository);

/// The jar of a Java agent that ends Maven before it runs any code of a plugin whose jar is not as pinned.
Path plugin_guard(const Jdk& jdk, const Path& cache);

}  // namespace poolchaos
