#include <csignal>
#include <random>

#include "harness/host/run_folder.hpp"
#include "harness/host/stored_runs.hpp"
#include "harness/result/result_file.hpp"
#include "tests/support/workspace.hpp"

namespace poolchaos {
namespace {

using testing::AllOf;
using testing::HasSubstr;

const std::string kBusyWork =
    R"("workload": [{"name": "w", "every": "2ms", "until": "300ms", "steps": ["read"]}])";

/// Each begins with an earlier run's result in the output folder.
class HarnessFaults : public Workspace {
 protected:
  void SetUp() override {
    const Instant began = now();
    ASSERT_EQ(run(kBusyWork), 0);
    length = now() - began;
  }

  /// Runs a script as the root of new user and mount namespaces, with poolchaos as $0.
  void with_own_mounts(const std::string& script) {
    Running running(
        {.arguments = {find_program("unshare").value(), "-Urm", "sh", "-c", script, POOLCHAOS_PROGRAM},
         .folder = folder});
    running.wait();
    output = running.output;
  }

  /// Whether the folder has a run that passed, and whose history still gives that result.
  bool is_whole(const Path& run) const {
    if (!exists(run / "result.json")) return false;
    const Json stored = Json::parse(read_file(run / "result.json"));
    remove_all(folder / "copy");
    copy(run, folder / "copy");
    return stored.at("verdict") == "pass" && as_json(judge_again(folder / "copy").result.value()) == stored;
  }

  Duration length{};
};

TEST_F(HarnessFaults, SigkillAtFiftyRandomMomentsLeavesNothingAndLosesNoResult) {
  std::mt19937 random(1);
  int cut_off = 0;
  for (int kill = 0; kill < 50; ++kill) {
    Running running(command({"run", "s.json"}));
    running.pause(Duration(random() % length.count()));
    running.process->signal(SIGSTOP);
    const std::vector<pid_t> tree = process_tree(running.process->id());
    running.process->signal(SIGKILL);
    running.wait();
    ASSERT_TRUE(all_end(tree)) << kill;
    if (is_whole(run_folder())) continue;
    ASSERT_TRUE(is_whole(run_folder() / "earlier.run")) << kill;
    if (!exists(run_folder() / "pool.json") || !exists(run_folder() / "history.jsonl")) continue;
    const bool had_ended =
        read_file(run_folder() / "history.jsonl").find(R"("event":"end")") != std::string::npos;
    EXPECT_EQ(poolchaos({"report", "poolchaos-out"}), had_ended ? 0 : 3) << kill << output;
    ++cut_off;
  }
  EXPECT_GT(cut_off, 10);
  EXPECT_EQ(poolchaos({"run", "s.json"}), 0);
  EXPECT_FALSE(exists(run_folder() / "earlier.run"));
}

TEST_F(HarnessFaults, AFullDiskIsAnErrorAndTheCutOffHistoryCanBeReported) {
  with_own_mounts(R"(mkdir disk; mount -t tmpfs -o size=4m none disk; cp -r poolchaos-out disk/out
head -c 40000 /dev/zero >disk/room; cat /dev/zero >disk/filler 2>/dev/null; rm disk/room
"$0" run s.json --out disk/out; echo "status $?"; rm -r poolchaos-out; cp -r disk/out poolchaos-out)");
  EXPECT_THAT(output, AllOf(HasSubstr("history.jsonl: No space left on device"), HasSubstr("status 2")));
  EXPECT_TRUE(is_whole(run_folder() / "earlier.run"));
  EXPECT_FALSE(exists(run_folder() / "result.json"));
  EXPECT_EQ(poolchaos({"report", "poolchaos-out"}), 3);
  EXPECT_GT(result().at("workloads").at("w").at("calls"), 0);
}

TEST_F(HarnessFaults, AFullDiskIsAnErrorAndNoCrashForAHistoryThatOutgrowsMemory) {
  run(R"("workload": [{"name": "w", "workers": 10, "every": "20ms", "until": "10s", "steps": ["read"]}])");
  const Json earlier = result();
  const size_t calls = earlier.at("workloads").at("w").at("calls");
  ASSERT_GT(calls * (sizeof(Call) + 3 * sizeof(Operation)), 1U << 20);
  with_own_mounts(R"(mkdir disk; mount -t tmpfs -o size=32m none disk; cp -r poolchaos-out disk/out
cat /dev/zero >disk/filler 2>/dev/null
"$0" report disk/out; echo "status $?"; rm -r poolchaos-out; cp -r disk/out poolchaos-out)");
  EXPECT_THAT(output, AllOf(HasSubstr("No space left on device"), HasSubstr("status 2")));
  EXPECT_EQ(result(), earlier);
}

TEST_F(HarnessFaults, AReadOnlyFolderIsRefusedBeforeAnythingRuns) {
  with_own_mounts(R"(mount --bind -o ro poolchaos-out poolchaos-out; "$0" run s.json; echo "status $?")");
  EXPECT_THAT(output, AllOf(HasSubstr("poolchaos-out: Read-only file system"), HasSubstr("status 2")));
  EXPECT_TRUE(is_whole(run_folder()));
}

TEST_F(HarnessFaults, AFolderThatAnotherRunIsWritingIsRefused) {
  write("poolchaos-out/s/p/notes.txt", "mine");
  write_scenario(R"("workload": [{"name": "w", "steps": [{"slow": "5s"}]}],
                    "faults": [{"kind": "dns_flip", "at": "0s", "to": ["a"]}])");
  Running first(command({"run", "s.json"}));
  ASSERT_TRUE(first.wait_for("begins"));
  EXPECT_EQ(poolchaos({"run", "s.json"}), 2);
  EXPECT_THAT(output, HasSubstr("another poolchaos is writing"));
  EXPECT_EQ(first.wait(), "exited with status 0");
  EXPECT_TRUE(is_whole(run_folder()));
  EXPECT_EQ(read_file(run_folder() / "notes.txt"), "mine");
}

TEST_F(HarnessFaults, ARunThatBreaksDownKeepsTheEarlierResult) {
  for (int attempt = 0; attempt < 2; ++attempt)
    EXPECT_EQ(run(kBusyWork, R"("driver": "command", "command": ["false"])"), 2);
  EXPECT_EQ(result().at("verdict"), "unknown");
  EXPECT_TRUE(is_whole(run_folder() / "earlier.run"));
}

TEST_F(HarnessFaults, AKillJustAfterTheResultIsWrittenKeepsThatResultAndNotTheOneBefore) {
  copy(run_folder(), folder / "older");
  ASSERT_EQ(run(kBusyWork, "", {"--seed", "77"}), 0);
  rename(folder / "older", run_folder() / "earlier.run");
  EXPECT_EQ(run(kBusyWork, R"("driver": "command", "command": ["false"])"), 2);
  EXPECT_EQ(Json::parse(read_file(run_folder() / "earlier.run/result.json")).at("seed"), 77);
}

TEST_F(HarnessFaults, TheEarlierRunIsReportedIfTheLastLeftNothing) {
  // As on a disk that fills up before the inputs are written.
  set_earlier_run_aside(run_folder());
  EXPECT_EQ(poolchaos({"report", "poolchaos-out"}), 0);
  EXPECT_THAT(output, testing::StartsWith("The last run here left no result"));
  EXPECT_EQ(poolchaos({"compare", "poolchaos-out"}), 2);
  EXPECT_THAT(output, HasSubstr("s/p/earlier.run"));
}

}  // namespace
}  // namespace poolchaos
