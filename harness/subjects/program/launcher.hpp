#pragma once

#include "harness/lab/play/player.hpp"
#include "harness/lab/servers/container.hpp"

namespace poolchaos {

/// Says how the user's commands start in the client's namespace: in the service's folder or image, with its
/// variables.
class Launcher {
 public:
  explicit Launcher(const SubjectSite& site);

  /// Of the program itself. `more` are further variables of the lab's.
  Command program(std::map<std::string, std::string> more) const;
  /// Runs each of the service's `prepare` commands to its end, or throws.
  void prepare() const;

 private:
  Command command_for(Names words, std::map<std::string, std::string> variables) const;

  SubjectSite site_;
  const Scenario& scenario_ = site_.job.scenario;
  Launch launch_;
  std::optional<Container> container_;
};

}  // namespace poolchaos
