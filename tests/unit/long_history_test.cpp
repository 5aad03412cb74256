#include <random>

#include "harness/history/calls.hpp"
#include "tests/support/story.hpp"
#include "tests/support/workspace.hpp"

namespace poolchaos {
namespace {

class LongHistories : public Workspace {
 protected:
  /// Fills a list with far more than a spill keeps in memory, and reads all of it back.
  static void expect_calls_to_survive(const std::shared_ptr<Spill>& spill) {
    constexpr int kCalls = 50'000;
    Calls calls(spill);
    Call& first = calls.begin_call(0s, "hung");
    for (int id = 2; id <= kCalls; ++id) {
      Call& call = calls.begin_call(Duration(id), "w");
      call.operations.assign(id % 5 + 1, {.id = id});
      calls.end_call(call, Duration(id + 1));
    }
    first.operations.assign(2, {.id = 1});
    int intact = 0;
    for (const Call& call : calls.all()) {
      const bool is_intact =
          std::ssize(call.operations) == call.id % 5 + 1 && call.operations.back().id == call.id;
      intact += is_intact && &calls.with_id(call.id) == &call ? 1 : 0;
    }
    EXPECT_EQ(intact, kCalls);
    EXPECT_EQ(calls.in_flight(), std::set{1});
  }
};

TEST_F(LongHistories, GoToANamelessFileAndComeBackWhole) {
  const auto spill = std::make_shared<Spill>(folder);
  expect_calls_to_survive(spill);
  EXPECT_GT(spill->bytes_in_file(), 10U << 20);
  EXPECT_TRUE(is_empty(folder));
}

TEST_F(LongHistories, StayInMemoryIfTheFolderCannotTakeThem) {
  const auto spill = std::make_shared<Spill>(folder / "missing");
  expect_calls_to_survive(spill);
  EXPECT_EQ(spill->bytes_in_file(), 0U);
}

TEST_F(LongHistories, AreJudgedAlikeInAFileAndInMemory) {
  const auto result_with = [](const Path& spill_folder) {
    Story story(Json::object(), {"timeouts", "ports"}, spill_folder);
    for (int i = 1; i <= 10'000; ++i)
      i == 9000 ? story.error(i, i + 0.01) : story.ok(i, i + (i == 7000 ? 0.9 : 0.01));
    return story.end(10'001).result(
        R"("checks": [{"kind": "bounded", "within": "500ms"}, {"kind": "succeeds"}])");
  };
  const Json result = result_with(folder);
  EXPECT_EQ(result.at("checks").at(0).at("call"), 7000);
  EXPECT_EQ(result.at("checks").at(1).at("call"), 9000);
  EXPECT_EQ(result, result_with(folder / "missing"));
}

TEST_F(LongHistories, FindTheSameCallsUnderWayAsAFullSearch) {
  std::mt19937 random(1);
  Calls calls(std::make_shared<Spill>(folder));
  for (int start = 0; start < 3000; ++start) {
    Call& call = calls.begin_call(Duration(start), "w");
    if (random() % 700 != 0)
      calls.end_call(call, Duration(start + random() % (random() % 200 == 0 ? 2000 : 5)));
  }
  for (Duration from{}; from < 3100us; from += 7us) {
    const Duration to = from + Duration(random() % 4);
    std::vector<int> expected;
    for (const Call& call : calls.all()) {
      if (call.start <= to && (!call.end || *call.end >= from)) expected.push_back(call.id);
    }
    std::vector<int> found;
    calls.any_during(from, to, [&](const Call& call) {
      found.push_back(call.id);
      return false;
    });
    ASSERT_EQ(found, expected) << from.count();
  }
}

TEST_F(LongHistories, SortStably) {
  LongList<Phase> list(std::make_shared<Spill>(folder));
  for (int call = 0; call < 100'000; ++call) list.push_back({Duration(call * 7919 % 1000), call});
  list.sort_by(&Phase::at);
  EXPECT_EQ(list.size(), 100'000U);
  const auto key = [](const Phase& phase) { return std::pair(phase.at, phase.call); };
  const auto sorted = list.all();
  EXPECT_TRUE(std::ranges::adjacent_find(sorted, std::greater_equal(), key) == sorted.end());
}

}  // namespace
}  // namespace poolchaos
