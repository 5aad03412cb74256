#pragma once

#include "harness/experiments/prove/pool_changes.hpp"
#include "harness/scenario/pool.hpp"
#include "tests/support/workspace.hpp"

namespace poolchaos {

/// What the tests of the Go, Python and Node drivers share. The parameter is the engine. A `pool` is the
/// members of a pool file.
class LibraryDriver : public OnEachEngine {
 protected:
  /// The cases in `skipped`, and no others, must be skipped.
  void expect_conforms(const std::string& pool, const Names& skipped) {
    write("driver.json", fmt::format(R"({{"version": 1, {}}})", pool));
    EXPECT_EQ(poolchaos({"run", kSource / "scenarios/conformance", "--driver", "driver.json", "--engine",
                         engine()}),
              0);
    for (const auto& file : std::filesystem::directory_iterator(kSource / "scenarios/conformance")) {
      const std::string name = file.path().stem();
      const size_t start = output.find(name + " / ");
      ASSERT_NE(start, std::string::npos) << name;
      const std::string section = output.substr(start, output.find("\n\n", start) - start);
      EXPECT_EQ(section.find("skipped: ") != std::string::npos, contains(skipped, name)) << section;
    }
  }

  /// Runs a call that reads and writes, after which result() tells what ran.
  void expect_works(const std::string& pool) {
    EXPECT_EQ(run_on_engine(R"("workload": [{"name": "w", "steps": ["read", {"transaction": ["write"]}]}],
                               "checks": [{"kind": "succeeds"}, {"kind": "served_by", "server": "a"}])",
                            pool),
              0)
        << output;
  }

  /// The descriptor's `native` settings must give the very limits that their portable keys stand for.
  void expect_takes_native_timeouts(const std::string& pool) {
    Json file = Json::parse("{" + pool + "}");
    const Json natives = descriptor_of(file.at("driver"), engine()).at("native");
    for (const Json& patch : natives) file.update(filled_in(patch, 7s), /*merge_objects=*/true);
    const std::string members = to_text(file);
    expect_works(members.substr(1, members.size() - 2));
    for (const std::string& layer : keys_of(natives))
      EXPECT_EQ(effective("timeouts").value(layer, 0), 7000) << layer;
  }

  void expect_refused(const std::string& pool, const std::string& words) {
    EXPECT_EQ(run_on_engine(R"("workload": [{"name": "w", "steps": ["read"]}])", pool), 2) << pool;
    EXPECT_THAT(output, testing::HasSubstr(words));
  }

  /// A connect into a black hole ends as the pool's `connect` timeout, of 2 s, or as `os` if the kernel gives
  /// up first.
  void expect_tells_connect_from_kernel(const std::string& driver) {
    const std::string members = R"("client": {{"sysctl": {{"net.ipv4.tcp_syn_retries": 1}}}},
        "workload": [{{"name": "w", "steps": ["read"]}}], "faults": [{{"kind": "drop", "at": "0s"}}],
        "checks": [{{"kind": "timeout_order", "ended_by": "{}", "tolerance": "600ms"}}])";
    for (const auto& [limit, layer] : {std::pair("2s", "connect"), std::pair("60s", "os")}) {
      EXPECT_EQ(run_on_engine(fmt::format(fmt::runtime(members), layer),
                              fmt::format(R"({}, "timeouts": {{"connect": "{}"}})", driver, limit)),
                0)
          << output;
    }
  }

  /// How a call ends that borrows again after a shutdown that races with it.
  std::string outcome_of_race(const std::string& driver) {
    EXPECT_EQ(run_on_engine(R"("workload": [{"name": "w", "steps": [{"release": "1500ms"}, "read"]}],
                               "faults": [{"kind": "shutdown", "at": "1s"}])",
                            driver + R"(, "shutdown": "race")"),
              0);
    EXPECT_EQ(events("driver_exited", {{"succeeded", true}}).size(), 1U);
    return outcomes("w");
  }

  /// On the warp clock, a query that is sent into a black hole hangs until the kernel gives up.
  void expect_fifteen_minute_hang(const std::string& driver) {
    EXPECT_EQ(run_on_engine(R"("clock": "warp", "duration": "20m",
        "workload": [{"name": "w", "steps": ["read"]}],
        "faults": [{"kind": "drop", "on": {"workload": "w", "before": "query"}}],
        "checks": [{"kind": "timeout_order", "fired": ["os"], "ended_by": "os"},
                   {"kind": "outcome", "is": "error", "at_least": "15m", "at_most": "17m"}])",
                            driver),
              0);
  }

  Json version_of(const std::string& library) const {
    return result().at("driver").at("versions").at(library);
  }
  Json effective(const std::string& key) const { return result().at("effective").value(key, Json()); }
  Names warnings() const { return result().at("warnings"); }
};

}  // namespace poolchaos
