#include <csignal>

#include "harness/job/engine.hpp"
#include "tests/support/workspace.hpp"

namespace poolchaos {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::SizeIs;

const std::string kLongCall = R"("workload": [{"name": "w", "steps": [{"slow": "50s"}]}],
                                 "faults": [{"kind": "drop", "at": "300ms"}])";
const std::string kHello = R"(echo '{"event":"hello","protocol":1,"name":"toy","engines":["mariadb"]}' >&4;)";
const std::string kOpens = kHello + R"(read -r _ <&3; echo '{"id":1,"ok":true}' >&4;)";

class Breakdowns : public Workspace {
 protected:
  int run_with_driver(const std::string& script, const Names& options = {},
                      const std::string& duration = "30s") {
    write("driver.sh", "#!/bin/sh\necho last words\n" + script, true);
    return run(R"("duration": ")" + duration +
                   R"(", "workload": [{"name": "w", "steps": ["read"]}], "checks": [{"kind": "succeeds"}])",
               R"("driver": "command", "command": ["./driver.sh"])", options);
  }

  /// A stand-in that initialises like the real server, and then does this instead of serving.
  int run_with_server(const std::string& script, const Names& options = {}) {
    const std::string real = engine_named("mariadb").find_program();
    variables["POOLCHAOS_MARIADBD"] =
        write("mariadbd",
              "#!/bin/sh\ncase \"$*\" in *--bootstrap*) exec " + real + " \"$@\";; esac\n" + script, true);
    variables["POOLCHAOS_CACHE"] = folder / "cache";
    return run(kLongCall, "", options);
  }

  /// Signals a run in mid-call, and expects that nothing of it is left.
  std::string signal_a_run(int signal) {
    write_scenario(kLongCall);
    make_directories(variables["TMPDIR"] = folder / "tmp");
    Running running(command({"run", "s.json"}));
    EXPECT_TRUE(running.wait_for("fault drop begins"));
    const std::vector<pid_t> tree = process_tree(running.process->id());
    EXPECT_THAT(tree, SizeIs(4)) << "poolchaos, its lab, the server and the driver";
    running.process->signal(signal);
    std::string ending = running.wait();
    // The namespaces, and the memory that holds the server's files, last only as long as these processes.
    EXPECT_TRUE(all_end(tree));
    EXPECT_TRUE(is_empty(folder / "tmp"));
    EXPECT_FALSE(std::filesystem::exists("/dev/shm/server1"));
    EXPECT_THAT(events("fault_installed"), SizeIs(1));
    return ending;
  }
};

TEST_F(Breakdowns, ADriverThatMisbehavesGivesAnErrorWithItsLog) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"exit 7", "the driver exited with status 7 before its hello"},
      {kOpens + "read -r _ <&3; kill -SEGV $$", "the driver was killed by SIGSEGV"},
      {kOpens + "read -r _ <&3; exit 0", "the driver exited with status 0"},
      {kOpens + "exec 4>&-; sleep 60", "the driver closed descriptor 4"},
      {kOpens + "echo nonsense >&4; sleep 60", "breaks the protocol"},
      {kOpens + R"(echo '{"id":99,"ok":true}' >&4; sleep 60)", "id 99, which is not awaited"},
      {kOpens + R"(echo '{"id":1e300,"ok":true}' >&4; sleep 60)", "(1e+300 is out of range)"},
      {kHello +
           R"(read -r _ <&3; echo '{"id":1,"ok":false,"error":{"message":"no such setting"}}' >&4; sleep 60)",
       "refused the pool: no such setting"},
      {kOpens + R"(exec yes '{"event":"chatter"}' >&4)", "far more than it is asked for"},
      {kOpens + "exec cat /dev/zero >&4", "a line of over 1 MiB"},
      {kOpens + "(yes [ | head -100000 | tr -d '\\n'; echo) >&4; sleep 60", "nested over 64 deep"},
      {R"(echo '{"event":"hello","protocol":9}' >&4; sleep 60)", "speaks protocol 9"},
  };
  for (const auto& [script, message] : cases) {
    EXPECT_EQ(run_with_driver(script), 2) << script;
    EXPECT_THAT(output, AllOf(HasSubstr(message), HasSubstr("driver.log ends:\n    last words")));
    EXPECT_EQ(result().at("verdict"), "unknown");
  }
}

TEST_F(Breakdowns, ADriverThatNeverStartsEndsAtTheLimit) {
  EXPECT_EQ(run_with_driver("sleep 60", {"--start-limit", "4s"}), 2);
  EXPECT_THAT(output, AllOf(HasSubstr("no hello within 4 s"), HasSubstr("last words")));
}

TEST_F(Breakdowns, ADriverThatStopsAnsweringIsAHungCall) {
  EXPECT_EQ(run_with_driver(kOpens + "sleep 60", {}, "1s"), 1);
  EXPECT_EQ(slowest("w").at("outcome"), "hung");
  EXPECT_EQ(slowest("w").at("fired"), Json::array({"unknown"}));
}

TEST_F(Breakdowns, AFloodedLogKeepsItsStartAndItsEnd) {
  EXPECT_EQ(run_with_driver("yes | head -c 50000000; echo the very end; exit 1"), 2);
  EXPECT_THAT(output, HasSubstr("the very end"));
  EXPECT_LT(file_size(run_folder() / "driver.log"), 9 << 20);
  EXPECT_TRUE(read_file(run_folder() / "driver.log").starts_with("last words"));
}

TEST_F(Breakdowns, ARunThatHasEndedIsStoredWholeHoweverLongThatTakes) {
  write("driver.sh",
        "#!/bin/sh\ntouch ready; until [ -e go ]; do sleep 0.05; done; yes | head -c 4000000; echo the very "
        "end; exit 1",
        true);
  write_scenario(kLongCall, R"("driver": "command", "command": ["./driver.sh"])");
  Running running(command({"run", "s.json"}));
  for (int waits = 0; waits < 600 && !exists(folder / "ready"); ++waits) running.pause(100ms);
  running.process->signal(SIGSTOP);
  write("go", "");
  running.pause(2s);
  running.process->signal(SIGCONT);
  EXPECT_EQ(running.wait(), "exited with status 2");
  EXPECT_THAT(running.output, AllOf(HasSubstr("the driver exited with status 1"), HasSubstr("the very end")));
}

TEST_F(Breakdowns, ADriverForAnotherEngineIsSkipped) {
  EXPECT_EQ(
      run_with_driver(R"(echo '{"event":"hello","protocol":1,"name":"toy","engines":[]}' >&4; sleep 60)"), 3);
  EXPECT_THAT(output, HasSubstr("skipped: the driver cannot reach mariadb"));
}

TEST_F(Breakdowns, AServerThatDiesAtStartGivesAnErrorWithItsLog) {
  EXPECT_EQ(run_with_server("echo no space left; exit 1"), 2);
  EXPECT_THAT(output, AllOf(HasSubstr("server \"a\" exited with status 1 before it was ready"),
                            HasSubstr("no space left")));
}

TEST_F(Breakdowns, AServerThatNeverAnswersEndsAtTheLimit) {
  EXPECT_EQ(run_with_server("echo recovering; exec sleep 60", {"--start-limit", "1s"}), 2);
  EXPECT_THAT(output, AllOf(HasSubstr("server \"a\" was not ready within 1 s"), HasSubstr("recovering")));
}

TEST_F(Breakdowns, AServerThatDiesInTheRunIsAnError) {
  write_scenario(kLongCall);
  Running running(command({"run", "s.json"}));
  ASSERT_TRUE(running.wait_for("fault drop begins"));
  for (const pid_t process : process_tree(running.process->id())) {
    if (read_file("/proc/" + std::to_string(process) + "/comm") == "mariadbd\n") ::kill(process, SIGKILL);
  }
  EXPECT_EQ(running.wait(), "exited with status 2");
  EXPECT_THAT(running.output,
              AllOf(HasSubstr("server \"a\" was killed by SIGKILL"), HasSubstr("ready for connections")));
}

TEST_F(Breakdowns, CtrlCKeepsTheHistoryAndLeavesNothing) {
  EXPECT_EQ(signal_a_run(SIGINT), "exited with status 130");
  EXPECT_THAT(events("end", {{"reason", "interrupted"}}), SizeIs(1));
  EXPECT_EQ(result().at("verdict"), "unknown");
}

TEST_F(Breakdowns, SigkillLeavesNothingThatLooksLikeItsResult) {
  ASSERT_EQ(run(R"("workload": [{"name": "w", "steps": ["read"]}])"), 0);
  EXPECT_EQ(signal_a_run(SIGKILL), "was killed by SIGKILL");
  EXPECT_FALSE(exists(run_folder() / "result.json"));
}

TEST_F(Breakdowns, AStalledHarnessTriesAgainAndThenSaysUnknownInsteadOfBlamingThePool) {
  write_scenario(
      R"("workload": [{"name": "w", "steps": [{"slow": "1s"}]}], "faults": [{"kind": "dns_flip", "at": "300ms", "to": ["a"], "must_hit": false}],
                    "checks": [{"kind": "bounded", "within": "2s"}])");
  for (const auto& [stalls, status] : {std::pair{1, 0}, {3, 3}}) {
    Running running(command({"run", "s.json"}));
    for (int stall = 0; stall < stalls; ++stall) {
      ASSERT_TRUE(running.wait_for("begins"));
      running.output.clear();
      const pid_t lab = process_tree(running.process->id()).at(1);
      ::kill(lab, SIGSTOP);
      running.pause(2500ms);
      ::kill(lab, SIGCONT);
    }
    EXPECT_EQ(running.wait(), fmt::format("exited with status {}", status)) << running.output;
    EXPECT_THAT(running.output, HasSubstr(status == 0 ? "is run again, since the machine stalled"
                                                      : "but the machine stalled"));
  }
}

TEST_F(Breakdowns, AFailureFromBeforeAStallIsNotPutToAnotherTry) {
  write_scenario(
      R"("workload": [{"name": "early", "steps": [{"slow": "900ms"}]}, {"name": "w", "at": "1500ms", "steps": [{"slow": "1s"}]}],
         "faults": [{"kind": "dns_flip", "at": "1800ms", "to": ["a"], "must_hit": false}],
         "checks": [{"name": "early", "kind": "bounded", "workload": "early", "within": "100ms"}, {"kind": "bounded", "workload": "w", "within": "2s"}])");
  Running running(command({"run", "s.json"}));
  ASSERT_TRUE(running.wait_for("begins"));
  const pid_t lab = process_tree(running.process->id()).at(1);
  ::kill(lab, SIGSTOP);
  running.pause(2500ms);
  ::kill(lab, SIGCONT);
  EXPECT_EQ(running.wait(), "exited with status 1") << running.output;
  EXPECT_EQ(result().at("checks").at(1).at("verdict"), "unknown") << running.output;
  EXPECT_THAT(running.output, testing::Not(HasSubstr("is run again")));
}

}  // namespace
}  // namespace poolchaos
