#include "harness/lab/wire/flow_tracker.hpp"

#include <gmock/gmock.h>

namespace poolchaos {
namespace {

using testing::ElementsAre;

/// An open connection whose client is about to wrap its sequence numbers.
class Flows : public testing::Test {
 protected:
  static constexpr uint32_t kClient = 0xfffffff0;
  static constexpr uint32_t kServer = 500;

  Flows() {
    recorder.begin(now(), Json::object());
    pass({.to_server = true, .syn = true, .seq = kClient - 1});
    pass({.syn = true, .ack = kClient, .seq = kServer - 1});
    EXPECT_THAT(story, ElementsAre("start", "connection_attempt", "connection_opened"));
    story.clear();
  }

  Segment lose(Segment segment) {
    segment.flow = flow;
    segment.window = 100;
    tracker.arrived(segment, now());
    return segment;
  }
  void pass(const Segment& segment) { tracker.delivered(lose(segment), now()); }

  const Flow flow{0, 40000, 3306};
  Names story;
  Recorder recorder{[this](std::string_view line) {
    const Json event = Json::parse(line);
    story.push_back(event.value("how", event.at("event").get<std::string>()));
  }};
  FlowTracker tracker{recorder, {{"a", "mariadb"}}};
};

TEST_F(Flows, OrdinaryTrafficIsNoEvent) {
  pass({.to_server = true, .ack = kServer, .seq = kClient, .payload = 100});
  pass({.ack = kClient + 100, .seq = kServer, .payload = 10});
  pass({.to_server = true, .ack = kServer + 10, .seq = kClient + 100});
  pass({.to_server = true, .ack = kServer + 10, .seq = kClient + 100, .payload = 5});
  EXPECT_THAT(story, ElementsAre());
}

TEST_F(Flows, ARetransmissionIsUnansweredUntilItIsAcknowledged) {
  for (int i = 0; i < 3; ++i) lose({.to_server = true, .ack = kServer, .seq = kClient, .payload = 100});
  pass({.ack = kClient, .seq = kServer});
  EXPECT_THAT(story, ElementsAre("retransmission", "retransmission"));
  EXPECT_EQ(tracker.find(flow)->unanswered, "retransmission");
  pass({.ack = kClient + 100, .seq = kServer});
  EXPECT_TRUE(tracker.unanswered().empty());
}

TEST_F(Flows, AProbeIsOneBehind) {
  lose({.to_server = true, .ack = kServer, .seq = kClient - 1});
  EXPECT_THAT(story, ElementsAre("keepalive_probe"));
  EXPECT_EQ(tracker.find(flow)->unanswered, "keepalive");
}

TEST_F(Flows, ACloseCountsOnlyIfItReachesTheClient) {
  lose({.fin = true, .ack = kClient, .seq = kServer});
  lose({.rst = true, .seq = kServer + 1});
  EXPECT_THAT(story, ElementsAre());
  pass({.rst = true, .seq = kServer, .made_by_router = true});
  EXPECT_THAT(story, ElementsAre("firewall_reset"));
}

TEST_F(Flows, APortUsedAgainIsANewConnection) {
  pass({.to_server = true, .fin = true, .ack = kServer, .seq = kClient});
  pass({.to_server = true, .syn = true, .seq = 9000});
  EXPECT_THAT(story, ElementsAre("client_closed", "connection_attempt"));
  EXPECT_EQ(tracker.find(flow.client_port, std::nullopt)->id, 2);
}

}  // namespace
}  // namespace poolchaos
