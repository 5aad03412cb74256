#pragma once

#include "harness/scenario/scenario.hpp"

namespace poolchaos {

/// Those of this process's variables that change how a runtime or a database client behaves. A driver or a
/// program inherits them, on either clock.
class InheritedVariables {
 public:
  explicit InheritedVariables(const Scenario& scenario);

  /// Adds `environment` to a history's first event, and a warning about those that this pool may obey.
  void add_to(Json& start) const;
  const Json& values() const { return values_; }

 private:
  Json values_ = Json::object();
  Names obeyed_;
};

}  // namespace poolchaos
