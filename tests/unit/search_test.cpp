#include <gmock/gmock.h>

#include "harness/experiments/search/generator.hpp"
#include "harness/experiments/search/shrinking.hpp"
#include "tests/support/story.hpp"

namespace poolchaos {
namespace {

Target a_target(Budgets budgets = {}) {
  Target target{Json::object(), "p", "mariadb", budgets, Json(), "", 10, {20s}, {2min}};
  for (const FaultKind& kind : fault_kinds()) target.capabilities.push_back(kind.capability);
  target.reply_timeouts = {20s};
  return target;
}

std::vector<TestCase> drawn_test_cases(const Target& target, int seed, size_t count, bool is_guided = true) {
  std::seed_seq seeds{seed};
  Generator generator(target, seeds, is_guided);
  std::vector<TestCase> test_cases;
  while (test_cases.size() < count)
    test_cases.push_back(test_cases.size() % 3 == 2 ? generator.near(test_cases.back()) : generator.fresh());
  return test_cases;
}

TEST(Searches, DrawEveryKindOfFaultInScenariosThatAreFairAndValid) {
  for (const Budgets budgets : {Budgets{}, Budgets{1s, 1s}, Budgets{1h, 1s}, Budgets{1s, 1h}}) {
    const Target target = a_target(budgets);
    std::set<std::string> kinds;
    for (const TestCase& test_case : drawn_test_cases(target, 1, 300)) {
      const Json scenario = scenario_of(test_case, target);
      ASSERT_TRUE(test_case.is_fair()) << scenario;
      ASSERT_NO_THROW(scenario_from(to_text(scenario))) << scenario;
      EXPECT_THAT(test_case.faults.size(), testing::AnyOf(1U, 2U, 3U));
      for (const PlannedFault& fault : test_case.faults) kinds.insert(fault.kind().name);
    }
    Names of_databases = names_of(fault_kinds());
    std::erase_if(of_databases, [](const auto& each) {
      return contains({"stall_reply", "trickle_reply", "http_error", "close_on_reuse", "rotate_password",
                       "server_full", "certificate", "move_slot"},
                      each);
    });
    EXPECT_THAT(kinds, testing::UnorderedElementsAreArray(of_databases));
  }
}

TEST(Searches, DrawEverySortOfFailoverSoonIfGuided) {
  for (int seed = 1; seed <= 20; ++seed) {
    std::set<std::string> fates;
    for (const TestCase& test_case : drawn_test_cases(a_target(), seed, 40)) {
      if (test_case.faults.front().keys.contains("server"))
        fates.insert(test_case.faults.front().kind().name);
    }
    EXPECT_THAT(fates, testing::ElementsAre("crash", "drop", "read_only")) << seed;
  }
}

TEST(Searches, BeginWithAReplyThatComesAfterEachTimeoutIfGuided) {
  Target target = a_target();
  target.reply_timeouts = {300ms, 30s};
  const auto first_faults = [&](int seed, bool is_guided) {
    Json faults = Json::array();
    for (const TestCase& test_case : drawn_test_cases(target, seed, 2, is_guided))
      faults.push_back(scenario_of(test_case, target).at("faults"));
    return faults;
  };
  const Json late_replies = Json::parse(R"([
      [{"kind": "freeze", "on": {"workload": "victim", "before": "query"}, "for": "500ms"}],
      [{"kind": "freeze", "on": {"workload": "victim", "before": "query"}, "for": "33s"}]])");
  for (int seed = 1; seed <= 3; ++seed) EXPECT_EQ(first_faults(seed, true), late_replies);
  EXPECT_NE(first_faults(1, false), late_replies);
}

TEST(Searches, DrawByTheSeed) {
  const Target target = a_target();
  EXPECT_TRUE(drawn_test_cases(target, 1, 20) == drawn_test_cases(target, 1, 20));
  EXPECT_FALSE(drawn_test_cases(target, 1, 20) == drawn_test_cases(target, 2, 20));
}

TEST(Searches, AimAtThePoolsTimersIfGuided) {
  const Target target = a_target();
  const auto near_the_timer = [&](bool is_guided) {
    return std::ranges::count_if(drawn_test_cases(target, 1, 100, is_guided), [](const TestCase& test_case) {
      return test_case.faults.front().at >= 2min && test_case.faults.front().at <= 2min + 2s;
    });
  };
  EXPECT_GT(near_the_timer(true), 30);
  EXPECT_LT(near_the_timer(false), 5);
}

TEST(Searches, CallAFaultUnfairIfItLeavesNoWayToAServer) {
  EXPECT_FALSE((TestCase{{{{{"kind", "drop"}}, 1s}}}.is_fair()));
  EXPECT_TRUE((TestCase{{{{{"kind", "drop"}}, 1s, 1h}}}.is_fair()));
  EXPECT_TRUE((TestCase{{{{{"kind", "drop"}, {"flows", "existing"}}, 1s}}}.is_fair()));
  const PlannedFault promotion{{{"kind", "promote"}, {"server", kStandby}}, 2s};
  const PlannedFault move{{{"kind", "address_move"}, {"to", kStandby}}, 2s};
  EXPECT_FALSE((TestCase{{promotion, move}}.is_fair()));
  EXPECT_TRUE((TestCase{{{{{"kind", "crash"}, {"server", kPrimary}}, 1s}, promotion, move}}.is_fair()));
}

TEST(Searches, BringTheVictimToItsTriggerAtTheFaultsTime) {
  const Target target = a_target();
  size_t triggers = 0;
  for (const TestCase& test_case : drawn_test_cases(target, 1, 600)) {
    if (!test_case.faults.front().keys.contains("on")) continue;
    const Json& on = test_case.faults.front().keys.at("on");
    const Scenario scenario = scenario_from(to_text(scenario_of(test_case, target)));
    const Workload& victim = named(scenario.workloads, kVictim);
    Duration reached = victim.at;
    int to_come = on.value("nth", 1);
    for (const Action& action : victim.actions) {
      if (action.operation() == on.at("before").get<std::string>() && --to_come == 0) break;
      reached += action.length;
    }
    EXPECT_EQ(to_come, 0) << on;
    EXPECT_EQ(reached, test_case.faults.front().at) << on;
    ++triggers;
  }
  EXPECT_GT(triggers, 100U);
}

TEST(Searches, LetFaultsThatBeginTogetherWaitForOneOperation) {
  const Json trigger{{"workload", kVictim}, {"before", "release"}};
  const TestCase test_case{{{{{"kind", "stall"}, {"count", 1}, {"on", trigger}}, 9s},
                            {{{"kind", "kill_connections"}}, 9s},
                            {{{"kind", "reset"}}, 20s, 1s}},
                           {{kVictim, Json::array({"read"}), 9s}}};
  const Json faults = scenario_of(test_case, a_target()).at("faults");
  EXPECT_EQ(faults[1], (Json{{"kind", "kill_connections"}, {"on", trigger}}));
  EXPECT_EQ(faults[2].at("at"), "20s");
}

TEST(Searches, ShrinkToWhatTheFailureNeeds) {
  const TestCase test_case{{{{{"kind", "reset"}}, 83127ms, 312ms},
                            {{{"kind", "drop"}, {"direction", "to_client"}}, 84400ms, 97123ms},
                            {{{"kind", "kill_connections"}}, 90s}},
                           {{"bursts", Json::array({"read"}), 2s, 9, 7311ms},
                            {kVictim, Json::parse(R"([{"slow": "2s"}])"), 85s, 7}},
                           true,
                           9};
  const auto fails = [](const TestCase& each) {
    return std::ranges::count(each.works, kVictim, &Work::name) == 1 &&
           std::ranges::any_of(each.faults, [](const PlannedFault& fault) {
             return fault.kind().name == "drop" && fault.lasts > 96s;
           });
  };
  const TestCase least =
      shrunk(test_case, 2, [&](const std::vector<TestCase>& test_cases) -> std::optional<size_t> {
        const auto first = std::ranges::find_if(test_cases, fails);
        return first == test_cases.end() ? std::nullopt : std::optional<size_t>(first - test_cases.begin());
      });
  const Json scenario = scenario_of(least, a_target());
  EXPECT_EQ(scenario.at("faults"), Json::parse(R"([{"kind": "drop", "at": "5s", "for": "100s"}])"));
  EXPECT_EQ(scenario.at("workload"),
            Json::parse(R"([{"name": "victim", "at": "5600ms", "steps": ["write"]}])"));
}

TEST(Postponing, MovesTheFaultsAndWhatMeetsThemButNotTheScene) {
  const auto at_seed = [](int seed) {
    return scenario_from(fmt::format(R"({{"version": 1, "seed": {}, "postpone": "1m", "duration": "30s",
        "workload": [{{"name": "first", "steps": ["read"]}}, {{"name": "late", "at": "11s", "steps": ["read"]}},
                     {{"name": "steady", "every": "1s", "until": "20s", "steps": ["read"]}}],
        "faults": [{{"kind": "drop", "at": "10s", "for": "5s"}}],
        "checks": [{{"kind": "succeeds", "from": "16s"}}]}})",
                                     seed));
  };
  const Scenario scenario = at_seed(1);
  const Duration delay = scenario.postponed;
  EXPECT_TRUE(delay > 0s && delay <= 1min);
  EXPECT_NE(at_seed(2).postponed, delay);
  EXPECT_EQ(scenario.faults[0].at, 10s + delay);
  EXPECT_EQ(scenario.faults[0].heal_after, 5s);
  EXPECT_EQ(scenario.workloads[0].at, 0s);
  EXPECT_EQ(scenario.workloads[1].at, 11s + delay);
  EXPECT_EQ(scenario.workloads[2].at, 0s);
  EXPECT_EQ(scenario.workloads[2].until, 20s + delay);
  EXPECT_EQ(scenario.checks[0].from, 16s + delay);
  EXPECT_EQ(scenario.duration, 30s + delay);
}

}  // namespace
}  // namespace poolchaos
