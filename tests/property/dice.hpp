#pragma once

#include <nlohmann/json.hpp>
#include <random>

namespace poolchaos::property {

/// Random choices. The standard's distributions differ between libraries, so it uses the engine alone.
class Dice {
 public:
  explicit Dice(uint64_t seed) : engine_(seed) {}

  /// Both ends are included.
  int between(int low, int high) { return low + static_cast<int>(engine_() % (high - low + 1)); }
  bool chance(int percent) { return between(1, 100) <= percent; }
  nlohmann::json one_of(const std::vector<nlohmann::json>& choices) {
    return choices.at(engine_() % choices.size());
  }
  /// A duration as a scenario writes it.
  std::string milliseconds(int low, int high) { return std::to_string(between(low, high)) + "ms"; }
  /// Sets a key, that often.
  void maybe(int percent, nlohmann::json& object, const char* key, const nlohmann::json& value) {
    if (chance(percent)) object[key] = value;
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace poolchaos::property
