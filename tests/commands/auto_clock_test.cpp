#include <csignal>

#include "tests/support/programs.hpp"

namespace poolchaos {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

/// With an argument, a thread of it never rests. Its /cached touches no table, and its /ponderous is slow.
constexpr const char* kBusyService = R"py(import http.server, subprocess, sys, threading, time
class Service(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        sql = "SELECT 1" if self.path == "/cached" else "SELECT COUNT(*) FROM poolchaos_locks"
        time.sleep(0.6 if self.path == "/ponderous" else 0)
        failed = subprocess.run(["mariadb", "-u", "poolchaos", "-e", sql, "poolchaos"], timeout=60).returncode
        self.send_response(500 if failed else 204)
        self.end_headers()
def tick():
    while sum(range(20000)):
        time.sleep(0.002)
if sys.argv[1:]:
    threading.Thread(target=tick).start()
http.server.ThreadingHTTPServer(("127.0.0.1", 8080), Service).serve_forever()
)py";

class AutoClocks : public Programs {
 protected:
  AutoClocks() {
    write("service.py", kBusyService);
    write("app.json", R"({"read": "http://localhost:8080/read"})");
    for (const char* name : {"a", "b", "c"}) {
      write(fmt::format("some/{}.json", name), R"({"version": 1, "clock": "warp", "duration": "5m",
        "workload": [{"name": "w", "every": "1s", "until": "12s", "steps": ["read"]}],
        "checks": [{"kind": "bounded", "within": "5s"}]})");
    }
  }

  Names arguments(const Names& options, const Names& own = {"busy"}) const {
    return joined(joined({"exec", "some", "--app", "app.json"}, options),
                  joined({"--", "python3", "service.py"}, own));
  }

  Json stored(const std::string& scenario) const {
    return Json::parse(read_file(folder / "poolchaos-out" / scenario / "python3/result.json"));
  }
};

TEST_F(AutoClocks, RunABusyServiceOnTheRealOneAllAtOnce) {
  const auto began = std::filesystem::file_time_type::clock::now();
  EXPECT_EQ(poolchaos(arguments({"--jobs", "1"})), 0);
  EXPECT_THAT(output, HasSubstr("3 scenarios run side by side on the real clock"));
  EXPECT_EQ(stored("a").at("clock"), "real");
  EXPECT_GT(last_write_time(folder / "poolchaos-out/b/python3/pool.json"), began);
  if (output.find("is run again") == std::string::npos) {
    EXPECT_LT(last_write_time(folder / "poolchaos-out/b/python3/pool.json"),
              last_write_time(folder / "poolchaos-out/a/python3/result.json"));
  }
  EXPECT_FALSE(exists(folder / "poolchaos-out/trial.run"));
}

TEST_F(AutoClocks, DoNotOverlapTheProbesOfAServiceThatIsOnlySlow) {
  write("app.json", R"({"read": "http://localhost:8080/ponderous"})");
  write("some/a.json", R"({"version": 1, "checks": [{"kind": "succeeds"}],
    "workload": [{"name": "w", "every": "250ms", "until": "3s", "until_recovered": true, "steps": ["read"]}]})");
  EXPECT_EQ(poolchaos(arguments({"--shard", "1/3"}, {})), 0);
  EXPECT_THAT(stored("a").dump(), testing::ContainsRegex(R"("calls":[2-5],)"));
}

TEST_F(AutoClocks, LeaveAQuietServicesLongWaitToTheWarpClock) {
  write("some/b.json", R"({"version": 1, "clock": "warp", "duration": "15m",
    "workload": [{"name": "w", "at": "10m", "steps": ["read"]}], "checks": [{"kind": "bounded", "within": "5s"}]})");
  EXPECT_EQ(poolchaos(arguments({"--shard", "2/3"}, {})), 0);
  EXPECT_EQ(stored("b").at("clock"), "warp");
  EXPECT_FALSE(exists(folder / "poolchaos-out/a"));
}

TEST_F(AutoClocks, RunAStarvedLabAgain) {
  Running running(command(arguments({"--shard", "1/2"})));
  const Path history = folder / "poolchaos-out/a/python3/history.jsonl";
  ASSERT_TRUE(running.wait_for("side by side"));
  for (int tries = 0;
       tries < 600 && (!exists(history) || read_file(history).find("call_end") == std::string::npos); ++tries)
    running.pause(100ms);
  std::vector<pid_t> labs = process_tree(running.process->id());
  std::erase(labs, running.process->id());
  for (const pid_t each : labs) ::kill(each, SIGSTOP);
  running.pause(7s);
  for (const pid_t each : labs) ::kill(each, SIGCONT);
  EXPECT_EQ(running.wait(), "exited with status 0") << running.output;
  EXPECT_THAT(running.output, HasSubstr("a / python3 is run again, since the machine stalled"));
}

TEST_F(AutoClocks, ReportAReadOfNoTableBeforeAnyScenario) {
  write("app.json", R"({"read": "http://localhost:8080/cached", "write": "http://localhost:8080/cached"})");
  EXPECT_EQ(poolchaos({"exec", "gate", "--app", "app.json", "--", "python3", "service.py"}), 2);
  EXPECT_THAT(output,
              AllOf(HasSubstr(R"(no table being read for the app's "read")"), Not(HasSubstr("freeze"))));
}

}  // namespace

}  // namespace poolchaos
