#pragma once

#include <cstdint>
#include <nlohmann/json.hpp>

namespace poolchaos::property {

/// A valid scenario of about a second on the real clock, with one reference pool "p". A seed gives the same
/// one on every machine.
nlohmann::json random_scenario(uint64_t seed);

}  // namespace poolchaos::property
