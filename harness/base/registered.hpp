#pragma once

#include <map>

#include "harness/base/error.hpp"

namespace poolchaos {

/// A constant of this type enters a value under a name, so that no other file has to list it.
template <typename Value>
class Registered {
 public:
  Registered(const char* name, Value value) { all().emplace(name, std::move(value)); }

  static const Value& under(const std::string& name) {
    if (!all().contains(name)) throw Error("\"{}\" is declared, but no file implements it", name);
    return all().at(name);
  }

 private:
  static std::map<std::string, Value>& all() {
    static std::map<std::string, Value> values;
    return values;
  }
};

}  // namespace poolchaos
