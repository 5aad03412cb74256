#pragma once

#include "harness/project/compose/dockerfile.hpp"
#include "harness/project/compose/known_images.hpp"

namespace poolchaos {

/// By its image, or by the one that its Dockerfile starts from.
KnownImage kind_of_service(const ComposeService& service);
/// The names of the services that it depends on, or that its variables name.
Names services_used_by(const ComposeService& service, const std::vector<ComposeService>& all,
                       const Draft& draft);

/// Gives the entry of a service that runs from an image the project's files that are mounted in it.
void draft_mounts(const ComposeService& service, const Path& folder, Draft& draft, Json& entry);
/// Gives the `dependencies` of `service`, which is null if the project has only those. It may change a
/// variable of the service's that holds a real server's password. Paths start from `folder`. `used` gets the
/// services that were taken.
Json draft_dependencies(ComposeService* service, const std::vector<ComposeService>& all, const Path& folder,
                        Draft& draft, Names& used);

}  // namespace poolchaos
