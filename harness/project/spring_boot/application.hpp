#pragma once

#include "harness/project/framework.hpp"

namespace poolchaos {

/// A user's Spring Boot application, as Spring Boot itself reads it. No error has a password of its.
class SpringApplication {
 public:
  SpringApplication(const Stage& stage, const ApplicationOptions& options);

  const Stage& stage() const { return stage_; }
  const Configuration& configuration() const { return configuration_; }
  /// The project's version, or else the one that is assumed.
  std::string boot_version() const;

  /// Has Spring Boot make the pools, and gives them as read_with_spring() does. Without a project, it runs on
  /// `assumed`. Throws if the application would not start.
  Json make_pools(const Json& request, const Libraries& assumed) const;
  /// Again, after the stage has changed.
  void read_configuration();

 private:
  Json settings_for_reading() const;
  Json ask(const Json& request, const Libraries& assumed) const;
  [[noreturn]] void explain(const Names& causes) const;
  void check_profiles();

  const Stage& stage_;
  ApplicationOptions options_;
  Libraries framework_;
  Configuration configuration_;
  /// The stem of the files that Spring looks for.
  std::string stem_ = "application";
};

}  // namespace poolchaos
