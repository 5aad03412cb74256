#include <gmock/gmock.h>

#include "tests/support/story.hpp"

namespace poolchaos {
namespace {

Story real_pool(const char* timeouts) {
  return Story(Json::parse(timeouts), {"layers", "ports"});
}

/// "fired / ended_by" of the slowest call.
std::string layers(const Story& story) {
  const Json call = story.result(R"("checks": [{"kind": "succeeds"}])").at("workloads").at("w").at("slowest");
  return join(call.at("fired"), " ") + " / " +
         (call.at("ended_by").is_null() ? "none" : call.at("ended_by").get<std::string>());
}

/// Connection 1 is idle in the pool, and call 2 starts to borrow at 10 s.
Story borrowing(const char* timeouts) {
  return real_pool(timeouts).ok(0, 0.1).start(10).op(10, "acquire");
}

Json silent_since(double t, const char* how) {
  return {{"connection", 1}, {"how", how}, {"awaited_since_s", t}};
}

TEST(Inference, TakesTheErrorsLayerWhenNothingElseHadTimeToFire) {
  const Story story = real_pool(R"({"statement": 9000, "socket": 5000})").hung(0).fails(5, "socket").done(5);
  EXPECT_EQ(layers(story), "socket / socket");
  EXPECT_EQ(story.judge(R"({"kind": "timeout_order", "fired": ["socket"]})").verdict, Verdict::pass);
  EXPECT_EQ(layers(real_pool(R"({"socket": 5000})").error(0, 1)), " / none");
  EXPECT_EQ(layers(real_pool("{}").hung(0).fails(5, "unknown").done(5)), "unknown / unknown");
}

TEST(Inference, SeesAStatementTimeoutOnlyByItsCancel) {
  const Story waiting = real_pool(R"({"statement": 2000, "socket": 5000})").hung(0);
  const Json second{{"connection", 2}, {"server", "a"}};
  EXPECT_EQ(layers(Story(waiting).event(2.01, "connection_attempt", second).fails(5, "socket").done(5)),
            "statement socket / socket");
  EXPECT_EQ(layers(Story(waiting).event(2.01, "connection_attempt", second).event(60, "workload_end")),
            "statement / none");
  const Story unexplained = Story(waiting).event(3, "connection_attempt", second).fails(5, "socket").done(5);
  EXPECT_EQ(layers(unexplained), "unknown / socket");
  EXPECT_EQ(unexplained.judge(R"({"kind": "timeout_order", "fired": ["socket"]})").verdict, Verdict::unknown);
  EXPECT_EQ(unexplained.judge(R"({"kind": "timeout_order", "ended_by": "socket"})").verdict, Verdict::pass);
}

TEST(Inference, FindsHiddenValidationOnTheWire) {
  EXPECT_EQ(layers(borrowing("{}")
                       .event(948, "connection_closed", silent_since(10.001, "kernel_gave_up"))
                       .reply(948.1)
                       .done(948.2)),
            "os / none");
  const auto validated = [](const char* timeouts) {
    return layers(borrowing(timeouts)
                      .event(15, "connection_closed", silent_since(10.001, "client_closed"))
                      .reply(15.1)
                      .done(15.2));
  };
  EXPECT_EQ(validated(R"({"validation": 5000, "socket": 9000})"), "validation / none");
  EXPECT_EQ(validated(R"({"validation": 5000, "socket": 5000})"), "unknown / none");
  EXPECT_EQ(validated(R"({"validation": 1000})"), "unknown / none");
}

TEST(Inference, DoesNotGuessBetweenTwoBorrowersOrBlameOneForOlderSilence) {
  Story two = real_pool("{}").ok(0, 0.1).start(10).op(10, "acquire").start(10).op(10, "acquire");
  two.event(948, "connection_closed", silent_since(10.001, "kernel_gave_up")).event(949, "workload_end");
  EXPECT_EQ(layers(two), "unknown / none");
  EXPECT_EQ(layers(borrowing("{}")
                       .event(12, "connection_closed", silent_since(3, "kernel_gave_up"))
                       .reply(13)
                       .done(13)),
            " / none");
}

}  // namespace
}  // namespace poolchaos
