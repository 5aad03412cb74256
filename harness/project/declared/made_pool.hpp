#pragma once

#include "harness/project/declared/declaration.hpp"

namespace poolchaos {

/// What the pool holds if it is made, as its declaration says, of those `settings`; as read_with_spring()
/// gives it. Throws, with the place, if it refuses one.
Json make_declared_pool(const Declaration& declaration, const DataSource& source, const PropertyMap& settings,
                        const PropertyFiles& files);

}  // namespace poolchaos
