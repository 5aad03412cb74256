#pragma once

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "harness/base/json.hpp"
#include "harness/os/process.hpp"
#include "harness/os/stream.hpp"

namespace poolchaos {

inline const Path kSource = POOLCHAOS_SOURCE;

/// A program under way, with its output and errors gathered together.
class Running {
 public:
  explicit Running(Command command);

  /// Waits, within a limit, for the exit, and says how it went.
  std::string wait();
  /// Waits, within a limit, until the output holds `text`.
  bool wait_for(const std::string& text);
  void pause(Duration length);

  std::string output;
  EventLoop loop;
  std::optional<Process> process;

 private:
  std::optional<Reader> reader_;
};

/// A test with a temporary folder, in which it runs the real program.
class Workspace : public testing::Test {
 protected:
  Workspace();
  ~Workspace() override;

  /// For a test that makes many warp runs, or is about saved machines.
  void save_machines() { variables.erase("POOLCHAOS_SAVED_LIMIT"); }
  Path write(const std::string& name, const std::string& text, bool executable = false) const;
  Command command(const Names& arguments) const;
  /// Runs poolchaos to its end and returns its exit status. `output` has what it printed.
  int poolchaos(const Names& arguments);
  /// Writes s.json, a scenario with these members and one pool "p" with those. Without checks of its own it
  /// gets one: that every call ends within 10 s.
  void write_scenario(const std::string& members, const std::string& pool = "") const;
  /// Runs such a scenario, with a capture.
  int run(const std::string& members, const std::string& pool = "", const Names& options = {});

  Path run_folder() const { return folder / "poolchaos-out/s/p"; }
  Json result() const;
  /// The history's events that have all of these members.
  std::vector<Json> events(const Json& like) const;
  std::vector<Json> events(const char* kind, Json like = Json::object()) const;
  /// The time of the only such event.
  double time_of(const char* kind, const Json& like = Json::object()) const;
  /// A workload's slowest call, from the result.
  Json slowest(const std::string& workload) const {
    return result().at("workloads").at(workload).at("slowest");
  }
  /// For each call of a workload in order of start: 'o' ok, 'e' error or 'h' hung.
  std::string outcomes(const std::string& workload) const;
  /// How many packets in the capture Wireshark finds for a display filter.
  size_t packets(const std::string& filter) const;

  Path folder;
  std::string output;
  std::map<std::string, std::string> variables;
};

/// A test for each engine, and for the reference pool on Oracle's client library. What needs Oracle's MySQL
/// is skipped on a machine without it, except in CI.
class OnEachEngine : public Workspace, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override;
  virtual std::string engine() const { return GetParam() == "oracle_client" ? "mysql" : GetParam(); }
  /// As run(), with `server` as further members of the one server.
  int run_on_engine(const std::string& members, std::string pool = "", const std::string& server = "");
};

inline const auto kEachEngine = testing::Values("mariadb", "mysql", "oracle_client", "postgresql");
inline const auto kNamedByValue = [](const auto& each) { return each.param; };

/// A process and all below it.
std::vector<pid_t> process_tree(pid_t root);
/// Whether all are gone, or only wait to be reaped, within a limit.
bool all_end(const std::vector<pid_t>& processes);

}  // namespace poolchaos
