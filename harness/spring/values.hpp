#pragma once

#include "harness/base/json.hpp"
#include "harness/base/time.hpp"
#include "harness/spring/property_files.hpp"

// Spring's conversions of a property's `text`. Where Spring would refuse to start, these throw.
namespace poolchaos {

/// From "30", which is in `unit`, or "30s", or "PT30S".
Duration spring_duration(const Property& property, const std::string& text, Duration unit);

/// As a pool file has it. `type` is "number", "flag", "duration" or "text".
Json typed_value(const Property& property, const std::string& text, const std::string& type);

}  // namespace poolchaos
