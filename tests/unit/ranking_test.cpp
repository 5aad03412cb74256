#include "harness/experiments/ranking.hpp"

#include <gmock/gmock.h>

#include "reports/ranking_text.hpp"

namespace poolchaos {
namespace {

class Rankings : public testing::Test {
 protected:
  /// A pool that passes, with a longest call for each of its repeats.
  Candidate& enter(const std::string& scenario, const std::string& pool,
                   const std::vector<double>& longest_s) {
    std::vector<ScenarioGroup>& groups = comparison.groups;
    if (groups.empty() || groups.back().scenario != scenario) groups.push_back({scenario});
    Candidate& candidate = groups.back().candidates.emplace_back();
    candidate.pool = pool;
    candidate.verdict = Verdict::pass;
    candidate.checks = {{"bounded", Verdict::pass}};
    candidate.runs.resize(longest_s.size());
    candidate.longest_s = longest_s;
    candidate.failed_calls.resize(longest_s.size());
    return candidate;
  }

  Names best() { return (comparison.ranking = rank_pools(comparison.groups)).best; }
  std::string words() const { return join(ranking_lines(comparison), " "); }

  Comparison comparison;
};

TEST_F(Rankings, NameTheWinnerAndTheSettingThatMakesIt) {
  enter("drop", "slow", {30});
  enter("drop", "quick", {5});
  comparison.groups.back().settings = {{"timeouts.socket", {"30s", "5s"}}};
  EXPECT_EQ(best(), Names{"quick"});
  EXPECT_THAT(words(), testing::HasSubstr(
                           "quick beats slow: in drop, its longest call is 5 s, against 30 s. They differ in "
                           "timeouts.socket (5s, against 30s). A shorter timeout wins unless"));
}

TEST_F(Rankings, SayWhatIsTradedWhereNoneWinsOutright) {
  enter("drop", "slow", {30});
  enter("drop", "quick", {5});
  enter("report", "slow", {20});
  Candidate& cut_short = enter("report", "quick", {5});
  cut_short.checks["bounded"] = cut_short.verdict = Verdict::fail;
  EXPECT_EQ(best(), (Names{"slow", "quick"}));
  EXPECT_THAT(words(), testing::AllOf(testing::HasSubstr("For slow: in report, only it passes bounded."),
                                      testing::HasSubstr("quick does not pass report.")));
}

// After three published HikariCP files, of which each is best at something.
TEST_F(Rankings, NameEverySettingOfATradeAndWarnOfSingleRuns) {
  for (const std::string scenario : {"a", "b", "c"}) {
    for (const std::string pool : {"a", "b", "c"}) enter(scenario, pool, {pool == scenario ? 5.0 : 30.0});
  }
  for (const char* name :
       {"connectionTestQuery", "connectionTimeout", "idleTimeout", "keepaliveTime", "maxLifetime"})
    comparison.groups.back().settings.push_back({name, {"1", "2", ""}});
  EXPECT_EQ(best().size(), 3U);
  EXPECT_THAT(words(), testing::AllOf(testing::StartsWith("Best: a, b and c."),
                                      testing::HasSubstr(" and maxLifetime (1, against 2)."),
                                      testing::HasSubstr("may differ by luck")));
}

TEST_F(Rankings, DoNotWarnOfLuckWhereRepeatsRuleItOut) {
  enter("drop", "slow", {29, 30});
  enter("drop", "quick", {4, 5});
  EXPECT_EQ(best(), Names{"quick"});
  EXPECT_THAT(words(), testing::Not(testing::HasSubstr("luck")));
}

TEST_F(Rankings, CallOverlappingRepeatsATie) {
  enter("drop", "one", {4, 5, 9});
  enter("drop", "other", {8, 10, 11});
  EXPECT_EQ(best(), (Names{"one", "other"}));
  EXPECT_THAT(words(), testing::HasSubstr("one and other tie"));
}

TEST_F(Rankings, TakeAHungCallForLongerThanAnyThatEnded) {
  enter("drop", "hung", {3}).hung = 1;
  enter("drop", "ended", {50});
  EXPECT_EQ(best(), Names{"ended"});
}

TEST_F(Rankings, LeaveOutAPoolThatMissedAScenario) {
  enter("drop", "slow", {30});
  enter("drop", "quick", {5});
  enter("drop", "absent", {1});
  enter("freeze", "slow", {30});
  enter("freeze", "quick", {5});
  EXPECT_EQ(best(), Names{"quick"});
  EXPECT_EQ(comparison.ranking.unranked, Names{"absent"});
}

TEST_F(Rankings, DoNotCountASlowMachineAgainstAPool) {
  enter("drop", "slow", {30});
  Candidate& unlucky = enter("drop", "quick", {5});
  unlucky.checks["bounded"] = unlucky.verdict = Verdict::unknown;
  unlucky.not_judged = "the harness was 2 s late";
  EXPECT_EQ(best(), Names());
  EXPECT_THAT(words(), testing::StartsWith("No pool is called best"));
}

}  // namespace
}  // namespace poolchaos
