#pragma once

#include <map>
#include <string>

#include "harness/scenario/pool.hpp"

namespace poolchaos {

/// What a pool calls the things that a diagnosis may advise changing.
class SettingNames {
 public:
  SettingNames(const Pool& pool, const std::string& engine);

  /// `what` is a pool's timeout layer, or size, idle, validate, dns, lifetime, read_only or reclaim.
  const std::string& of(const std::string& what) const { return names_.at(what); }

 private:
  std::map<std::string, std::string> names_;
};

}  // namespace poolchaos
