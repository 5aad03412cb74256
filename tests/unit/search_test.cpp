#include <gmock/gmock.h>

#include "harness/experiments/search/drawing.hpp"
#include "harness/experiments/search/shrinking.hpp"
#include "tests/support/story.hpp"

namespace poolchaos {
namespace {

Subject a_subject(Budgets budgets = {}) {
  Subject subject{Json::object(), "p", "mariadb", budgets, Json(), 10, {20s}, {2min}};
  for (const FaultKind& kind : fault_kinds()) subject.capabilities.push_back(kind.capability);
  return subject;
}

std::vector<Plot> drawn_plots(const Subject& subject, int seed, size_t count, bool is_guided = true) {
  std::seed_seq seeds{seed};
  Drawing drawing(subject, seeds, is_guided);
  std::vector<Plot> plots;
  while (plots.size() < count)
    plots.push_back(plots.size() % 3 == 2 ? drawing.near(plots.back()) : drawing.fresh());
  return plots;
}

TEST(Searches, DrawEveryKindOfFaultInScenariosThatAreFairAndValid) {
  for (const Budgets budgets : {Budgets{}, Budgets{1s, 1s}, Budgets{1h, 1s}, Budgets{1s, 1h}}) {
    const Subject subject = a_subject(budgets);
    std::set<std::string> kinds;
    for (const Plot& plot : drawn_plots(subject, 1, 300)) {
      const Json scenario = scenario_of(plot, subject);
      ASSERT_TRUE(plot.is_fair()) << scenario;
      ASSERT_NO_THROW(scenario_from(to_text(scenario))) << scenario;
      EXPECT_THAT(plot.strikes.size(), testing::AnyOf(1U, 2U, 3U));
      for (const Strike& strike : plot.strikes) kinds.insert(strike.kind().name);
    }
    EXPECT_THAT(kinds, testing::UnorderedElementsAreArray(names_of(fault_kinds())));
  }
}

TEST(Searches, DrawEverySortOfFailoverSoonIfGuided) {
  for (int seed = 1; seed <= 20; ++seed) {
    std::set<std::string> fates;
    for (const Plot& plot : drawn_plots(a_subject(), seed, 40)) {
      if (plot.strikes.front().keys.contains("server")) fates.insert(plot.strikes.front().kind().name);
    }
    EXPECT_THAT(fates, testing::ElementsAre("crash", "drop", "read_only")) << seed;
  }
}

TEST(Searches, DrawByTheSeed) {
  const Subject subject = a_subject();
  EXPECT_TRUE(drawn_plots(subject, 1, 20) == drawn_plots(subject, 1, 20));
  EXPECT_FALSE(drawn_plots(subject, 1, 20) == drawn_plots(subject, 2, 20));
}

TEST(Searches, AimAtThePoolsTimersIfGuided) {
  const Subject subject = a_subject();
  const auto near_the_timer = [&](bool is_guided) {
    return std::ranges::count_if(drawn_plots(subject, 1, 100, is_guided), [](const Plot& plot) {
      return plot.strikes.front().at >= 2min && plot.strikes.front().at <= 2min + 2s;
    });
  };
  EXPECT_GT(near_the_timer(true), 30);
  EXPECT_LT(near_the_timer(false), 5);
}

TEST(Searches, CallAFaultUnfairIfItLeavesNoWayToAServer) {
  EXPECT_FALSE((Plot{{{{{"kind", "drop"}}, 1s}}}.is_fair()));
  EXPECT_TRUE((Plot{{{{{"kind", "drop"}}, 1s, 1h}}}.is_fair()));
  EXPECT_TRUE((Plot{{{{{"kind", "drop"}, {"flows", "existing"}}, 1s}}}.is_fair()));
  const Strike promotion{{{"kind", "promote"}, {"server", kStandby}}, 2s};
  const Strike move{{{"kind", "address_move"}, {"to", kStandby}}, 2s};
  EXPECT_FALSE((Plot{{promotion, move}}.is_fair()));
  EXPECT_TRUE((Plot{{{{{"kind", "crash"}, {"server", kPrimary}}, 1s}, promotion, move}}.is_fair()));
}

TEST(Searches, BringTheVictimToItsTriggerAtTheFaultsTime) {
  const Subject subject = a_subject();
  size_t triggers = 0;
  for (const Plot& plot : drawn_plots(subject, 1, 600)) {
    if (!plot.strikes.front().keys.contains("on")) continue;
    const Json& on = plot.strikes.front().keys.at("on");
    const Scenario scenario = scenario_from(to_text(scenario_of(plot, subject)));
    const Workload& victim = named(scenario.workloads, kVictim);
    Duration reached = victim.at;
    int to_come = on.value("nth", 1);
    for (const Action& action : victim.actions) {
      if (action.operation() == on.at("before").get<std::string>() && --to_come == 0) break;
      reached += action.length;
    }
    EXPECT_EQ(to_come, 0) << on;
    EXPECT_EQ(reached, plot.strikes.front().at) << on;
    ++triggers;
  }
  EXPECT_GT(triggers, 100U);
}

TEST(Searches, LetFaultsThatBeginTogetherWaitForOneOperation) {
  const Json trigger{{"workload", kVictim}, {"before", "release"}};
  const Plot plot{{{{{"kind", "stall"}, {"count", 1}, {"on", trigger}}, 9s},
                   {{{"kind", "kill_connections"}}, 9s},
                   {{{"kind", "reset"}}, 20s, 1s}},
                  {{kVictim, Json::array({"read"}), 9s}}};
  const Json faults = scenario_of(plot, a_subject()).at("faults");
  EXPECT_EQ(faults[1], (Json{{"kind", "kill_connections"}, {"on", trigger}}));
  EXPECT_EQ(faults[2].at("at"), "20s");
}

TEST(Searches, ShrinkToWhatTheFailureNeeds) {
  const Plot plot{{{{{"kind", "reset"}}, 83127ms, 312ms},
                   {{{"kind", "drop"}, {"direction", "to_client"}}, 84400ms, 97123ms},
                   {{{"kind", "kill_connections"}}, 90s}},
                  {{"bursts", Json::array({"read"}), 2s, 9, 7311ms},
                   {kVictim, Json::parse(R"([{"slow": "2s"}])"), 85s, 7}},
                  true,
                  9};
  const auto fails = [](const Plot& each) {
    return std::ranges::count(each.works, kVictim, &Work::name) == 1 &&
           std::ranges::any_of(each.strikes, [](const Strike& strike) {
             return strike.kind().name == "drop" && strike.lasts > 96s;
           });
  };
  const Plot least = shrunk(plot, 2, [&](const std::vector<Plot>& plots) -> std::optional<size_t> {
    const auto first = std::ranges::find_if(plots, fails);
    return first == plots.end() ? std::nullopt : std::optional<size_t>(first - plots.begin());
  });
  const Json scenario = scenario_of(least, a_subject());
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
