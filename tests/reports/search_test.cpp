#include <csignal>

#include "tests/support/workspace.hpp"

namespace poolchaos {
namespace {

using testing::HasSubstr;

class WarpSearches : public Workspace {
 protected:
  WarpSearches() { save_machines(); }

  Json summary(const std::string& out = "poolchaos-out") const {
    return Json::parse(read_file(folder / out / "search.json"));
  }
};

TEST_F(WarpSearches, KeepWhatTheyFoundWhenInterruptedAndMergeWithOtherShards) {
  const Path pool = write("bare.json", R"({"version": 1})");
  Running search(command({"search", "--pool", pool, "--shard", "1/2", "--jobs", "1", "--out", "one"}));
  ASSERT_TRUE(search.wait_for(" fails ")) << search.output;
  search.process->signal(SIGINT);
  EXPECT_EQ(search.wait(), "exited with status 130");
  const std::string name = summary("one").at("findings").front().at("name");

  EXPECT_THAT(poolchaos({"search", "--pool", pool, "--shard", "2/2", "--runs", "2", "--out", "two"}),
              testing::AnyOf(0, 1));
  EXPECT_EQ(poolchaos({"compare", "one", "two", "--out", "both"}), 0) << output;
  EXPECT_EQ(summary("both").at("runs"), summary("one").value("runs", 0) + 1);
  EXPECT_EQ(poolchaos({"run", "both/findings/" + name + ".json"}), 1) << output;
}

TEST_F(WarpSearches, SayWhatTheyCoveredOfASoundPool) {
  EXPECT_EQ(poolchaos({"search", "--pool", "reference", "--runs", "4"}), 0) << output;
  EXPECT_THAT(output, HasSubstr("Faults that hit something: "));
  EXPECT_EQ(summary().at("runs"), 4);
  EXPECT_EQ(summary().at("unjudged"), Json::object());
}

TEST_F(WarpSearches, RefuseWhatTheyCannotJudge) {
  EXPECT_EQ(poolchaos({"search", "--pool", "reference", "--set", "hang_budgt=1s"}), 2);
  EXPECT_THAT(output, HasSubstr("hang_budget"));
  const Path pool = write("p.json", R"({"version": 1, "timeouts": {"connect": "1ms", "acquire": "1ms"}})");
  EXPECT_EQ(poolchaos({"search", "--pool", pool}), 2);
  EXPECT_THAT(output, HasSubstr("does not work even with no fault"));
}

}  // namespace
}  // namespace poolchaos
