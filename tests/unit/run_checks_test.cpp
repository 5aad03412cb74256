#include <gmock/gmock.h>

#include "tests/support/story.hpp"

namespace poolchaos {
namespace {

using enum Verdict;
using testing::HasSubstr;

const std::string kOutage = R"("faults": [{"kind": "drop", "at": "1s", "for": "1s"}])";
const std::string kRecovers = R"({"kind": "recovers", "after": "drop", "within": "2s"})";

Story outage() {
  return Story()
      .ok(0, 0.1)
      .event(1, "fault_installed", {{"fault", 0}})
      .event(1, "packet_dropped", {{"fault", 0}})
      .event(2, "fault_healed", {{"fault", 0}});
}

TEST(Recovers, CountsFromTheHealingToTheFirstLastingSuccess) {
  const Story story = outage().ok(2.1, 2.2).error(2.5, 3).ok(3.5, 3.6).ok(5, 5.1).end(6);
  EXPECT_EQ(story.judge(kRecovers, kOutage).verdict, pass);
  EXPECT_NEAR(story.result(kOutage + R"(, "checks": [)" + kRecovers + "]").at("recovery_s"), 1.6, 1e-6);
}

TEST(Recovers, FailsOnARelapseAHangOrASlowFirstSuccess) {
  EXPECT_EQ(outage().ok(2.1, 2.2).error(5, 5.1).ok(6, 6.1).judge(kRecovers, kOutage).verdict, fail);
  EXPECT_EQ(outage().ok(2.5, 2.6).hung(4.1).end(7).judge(kRecovers, kOutage).verdict, fail);
  EXPECT_EQ(outage().ok(2.1, 9).judge(kRecovers, kOutage).verdict, fail);
}

TEST(Recovers, IsUnknownWhenNoCallCouldShowIt) {
  EXPECT_EQ(outage().end(9).judge(kRecovers, kOutage).verdict, unknown);
  EXPECT_EQ(outage().error(2.1, 2.2).end(9).judge(kRecovers, kOutage).verdict, unknown);
  EXPECT_EQ(outage().error(2.1, 2.2).ok(8, 8.1).judge(kRecovers, kOutage).verdict, unknown);
  EXPECT_EQ(
      Story().event(1, "fault_installed", {{"fault", 0}}).ok(1.5, 1.6).judge(kRecovers, kOutage).verdict,
      unknown);
}

const std::string kCancelled = R"({"kind": "cancelled", "within": "1s"})";

Json server_sample(double t, const Json& busy = nullptr) {
  return {{"server", "a"}, {"asked_s", t}, {"busy", busy.is_null() ? Json::array() : Json::array({busy})}};
}

TEST(Cancelled, AsksTheServerAboutTheStatement) {
  const Json running{{"connection", 1}, {"operation", 2}, {"running", true}, {"in_transaction", false}};
  const auto gave_up = [&] {
    Story story =
        Story().call(0).op(0, "query", {{"step", "slow"}}).timeout(1, "socket").fails(1, "socket").done(1);
    return story.event(1, "server_sample", server_sample(1, running));
  };
  EXPECT_EQ(gave_up().event(1.5, "server_sample", server_sample(1.5)).judge(kCancelled).verdict, pass);
  EXPECT_EQ(gave_up().event(2, "server_sample", server_sample(2, running)).judge(kCancelled).verdict, fail);
  EXPECT_EQ(gave_up().event(3, "server_sample", server_sample(3)).judge(kCancelled).verdict, unknown);
  EXPECT_EQ(gave_up().end(1.2).judge(kCancelled).verdict, unknown);
  EXPECT_EQ(Story().ok(0, 1).judge(kCancelled).verdict, unknown) << "nobody gave up";
}

TEST(Cancelled, TellsALingeringTransactionFromTheNextCallers) {
  const Json open{{"connection", 1}, {"running", false}, {"in_transaction", true}};
  const auto gave_up = [] {
    return Story()
        .call(0)
        .op(0, "query", {{"in_transaction", true}})
        .timeout(1, "transaction")
        .fails(1, "transaction")
        .done(1);
  };
  EXPECT_THAT(gave_up().event(2, "server_sample", server_sample(2, open)).judge(kCancelled).message,
              HasSubstr("still held its transaction"));
  EXPECT_EQ(gave_up().call(1.5).event(2, "server_sample", server_sample(2, open)).judge(kCancelled).verdict,
            unknown);
}

const std::string kTwoChecks = R"("checks": [{"kind": "succeeds"}, {"kind": "bounded", "within": "1s"}])";

TEST(Results, AreAsExpectedOnlyIfExactlyTheNamedChecksFail) {
  const std::string members = kTwoChecks + R"(, "expect_fail": {"default": ["bounded"]})";
  const Json slow = Story().ok(0, 5).end(5).result(members);
  EXPECT_EQ(slow.at("verdict"), "fail");
  EXPECT_EQ(slow.at("as_expected"), true);
  EXPECT_EQ(Story().ok(0, 0.5).end(5).result(members).at("as_expected"), false);
  EXPECT_EQ(Story().end(5).result(members).at("as_expected"), false)
      << "unknown is not the failure that was asked for";
}

TEST(Results, AreUnknownIfWhatRanWasNotTheScenario) {
  const std::string members = kTwoChecks + "," + kOutage;
  const auto doubt = [&](const Story& story) {
    const Json result = story.result(members);
    EXPECT_EQ(result.at("verdict"), "unknown");
    return result.at("checks")[0].at("message").get<std::string>();
  };
  EXPECT_EQ(outage().end(3).result(members).at("verdict"), "pass");
  EXPECT_THAT(doubt(Story().ok(0, 0.1).end(3)), HasSubstr("never triggered"));
  EXPECT_THAT(doubt(outage().event(2, "fault_failed", {{"fault", 0}, {"message", "no"}}).end(3)),
              HasSubstr("failed: no"));
  EXPECT_THAT(doubt(outage().stall(1, 1.2, "installing a fault").end(3)),
              HasSubstr("200 ms late in installing a fault"));
  EXPECT_THAT(doubt(outage()), HasSubstr("interrupted"));
}

TEST(Results, SummariseEachWorkload) {
  const Json summary =
      Story().ok(0, 1).ok(1, 3, "b").error(3, 3.5).hung(4).end(9).result(kTwoChecks).at("workloads").at("w");
  EXPECT_EQ(
      summary,
      Json::parse(R"({"calls": 4, "ok": 2, "errors": 1, "hung": 1, "p50_s": 1.0, "p99_s": 5.0, "max_s": 5.0,
      "served_by": {"a": 1, "b": 1},
      "slowest": {"start_s": 4.0, "duration_s": 5.0, "outcome": "hung", "fired": [], "ended_by": null, "error": null}})"));
}

}  // namespace
}  // namespace poolchaos
