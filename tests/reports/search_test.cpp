#include <csignal>

#include "harness/experiments/search/symptoms.hpp"
#include "harness/host/stored_runs.hpp"
#include "tests/support/page_expectations.hpp"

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
  // All that a colleague gets is the page.
  const Path page = write("sent/report.html", read_file(folder / "one/report.html"));
  Browser browser(folder);
  expect_reads_well(browser, page);
  const Names code = browser.evaluate("return texts('.lead .code pre')");
  EXPECT_EQ(code.at(0), "poolchaos run " + name + ".json --prove");
  EXPECT_EQ(code.at(1), read_file(folder / "one/findings" / (name + ".json")));
  browser.ask("Page.setDownloadBehavior", {{"behavior", "allow"}, {"downloadPath", folder}});
  browser.evaluate("all('.lead summary')[0].click(); press('Save as " + name + ".json')");
  for (int tries = 0; tries < 200 && !exists(folder / (name + ".json")); ++tries) search.pause(50ms);
  EXPECT_EQ(poolchaos({"run", name + ".json"}), 1) << output;

  EXPECT_THAT(poolchaos({"search", "--pool", pool, "--shard", "2/2", "--runs", "2", "--out", "two"}),
              testing::AnyOf(0, 1));
  EXPECT_EQ(poolchaos({"compare", "one", "two", "--out", "both"}), 0) << output;
  EXPECT_EQ(summary("both").at("runs"), summary("one").value("runs", 0) + 1);
  EXPECT_EQ(poolchaos({"run", "both/findings/" + name + ".json"}), 1) << output;
}

TEST_F(WarpSearches, FindAPoolThatHandsOutAnothersReply) {
  Json pool = Json::parse(read_file(kSource / "scenarios/pools/reference.json"));
  pool["defects"] = {"stale_reply"};
  Running search(
      command({"search", "--pool", write("pool.json", to_text(pool)), "--jobs", "2", "--runs", "4"}));
  EXPECT_TRUE(search.wait_for("own_answers")) << search.output;
  search.process->signal(SIGINT);
  search.wait();
}

TEST_F(WarpSearches, SayWhatTheyCoveredOfASoundPool) {
  EXPECT_EQ(poolchaos({"search", "--pool", "reference", "--runs", "4"}), 0) << output;
  EXPECT_THAT(output, HasSubstr("How often each kind of fault had an effect: "));
  EXPECT_EQ(summary().at("runs"), 4);
  EXPECT_EQ(summary().at("unjudged"), Json::object());
}

TEST_F(WarpSearches, DoNotBlameAPoolForAStallThatOutwaitedTheWork) {
  const auto symptom_with = [&](const Json& defects, const std::string& members) {
    const Path scenario =
        write("s.json", fmt::format(R"({{"version": 1, "clock": "warp", "duration": "5m", {},
        "pools": {{"p": {{"max_size": 2, "timeouts": {{"connect": "1s", "socket": "1s"}}, "defects": {}}}}},
        "faults": [{{"kind": "stall", "count": 1, "at": "1s"}}, {{"kind": "drop", "at": "5s", "for": "2s"}}]}})",
                                    members, to_text(defects)));
    EXPECT_EQ(poolchaos({"run", scenario}), 1) << output;
    return symptom_of(load_run(folder / "poolchaos-out/s/p"), {});
  };
  const std::string one_connection = R"({"name": "w", "every": "10s", "until": "80s", "steps": ["read"]})";
  const std::string two_at_once = R"("name": "two", "workers": 2, "steps": ["read", {"wait": "100ms"}])";
  const Json sound = Json::array();
  EXPECT_FALSE(symptom_with(
      sound, fmt::format(R"("workload": [{}], "checks": [{{"kind": "capacity"}}])", one_connection)));
  EXPECT_FALSE(symptom_with(sound, fmt::format(R"("workload": [{}, {{"at": "75s", {}}}],
      "checks": [{{"kind": "recovers", "after": "drop", "within": "1m"}}])",
                                               one_connection, two_at_once)));
  // Once the stall has had its connection, a lost place is the pool's fault.
  EXPECT_TRUE(symptom_with({"leak_slot"}, fmt::format(R"("workload": [{}, {{"at": "2s", {}}},
      {{"name": "victim", "at": "5500ms", "steps": ["read"]}}], "checks": [{{"kind": "capacity"}}])",
                                                      one_connection, two_at_once)));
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
