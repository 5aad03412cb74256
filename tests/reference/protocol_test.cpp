#include <gtest/gtest.h>

#include "drivers/reference/protocol/messages.hpp"

namespace poolchaos::reference {
namespace {

Request open_request(const std::string& pool) {
  return parse_request(
      R"({"id":1,"op":"open","database":{"engine":"mysql","host":"db.test","port":3306},"pool":)" + pool +
      "}");
}

TEST(Protocol, EffectiveValuesAreWhatWasAsked) {
  const std::string pool =
      R"({"defects":["leak_socket","keep_cancelled_timers","retry_write","leak_slot","wait_for_cancel"],)"
      R"("max_size":3,"min_idle":1,"settings":{"discard_on_read_only":true,"dns_cache":"forever",)"
      R"("evict_below_min_idle":true,"failover_events":true,"idle_timeout":1,"keepalive":2,"max_lifetime":3,)"
      R"("purge_on_fatal":true,"reclaim_after":4,"reconnect_backoff":{"initial":5,"max":6},)"
      R"("single_creator":true,"tcp_keepalive":{"count":7,"idle":8000,"interval":9000},)"
      R"("tcp_user_timeout":10,"try_all_addresses":true,"validate_after_idle":11,"validate_on_borrow":true,)"
      R"("validate_on_return":true},"shutdown":"race","timeouts":{"socket":250}})";
  const Request request = open_request(pool);
  ASSERT_EQ(request.refusal, std::nullopt);
  EXPECT_EQ(open_reply(1, request.pool), R"({"effective":)" + pool + R"(,"id":1,"ok":true})");
}

TEST(Protocol, OnlyTcpKeepaliveIsOnByDefault) {
  EXPECT_FALSE(open_request("{}").database.tls);
  EXPECT_EQ(open_reply(1, open_request("{}").pool),
            R"({"effective":{"defects":[],"max_size":10,"min_idle":0,"settings":{)"
            R"("discard_on_read_only":false,"dns_cache":0,"evict_below_min_idle":false,)"
            R"("failover_events":false,"purge_on_fatal":false,"single_creator":false,"tcp_keepalive":true,)"
            R"("try_all_addresses":false,"validate_on_borrow":false,"validate_on_return":false},)"
            R"("shutdown":"drain","timeouts":{}},"id":1,"ok":true})");
}

TEST(Protocol, BadPoolsAreRefusedByName) {
  const std::pair<const char*, const char*> cases[] = {
      {R"({"settings":{"testOnBorrow":true}})", "testOnBorrow"},
      {R"({"settings":{"validate_on_borrow":1}})", "validate_on_borrow"},
      {R"({"settings":{"dns_cache":"always"}})", "dns_cache"},
      {R"({"settings":{"keepalive":0}})", "keepalive"},
      {R"({"settings":{"evict_below_min_idle":true}})", "idle_timeout"},
      {R"({"settings":{"tcp_keepalive":5}})", "tcp_keepalive"},
      {R"({"settings":{"tcp_keepalive":{"idle":1500}}})", "tcp_keepalive.idle"},
      {R"({"settings":{"tcp_keepalive":{"count":128}}})", "tcp_keepalive.count"},
      {R"({"settings":{"tcp_keepalive":{"probes":1}}})", "tcp_keepalive.probes"},
      {R"({"settings":{"tcp_user_timeout":2147483648}})", "tcp_user_timeout"},
      {R"({"settings":{"reconnect_backoff":{"initial":5}}})", "reconnect_backoff.max"},
      {R"({"settings":{"reconnect_backoff":{"initial":5,"max":4}}})", "reconnect_backoff.initial"},
      {R"({"settings":[]})", "settings"},
      {R"({"shutdown":"kill"})", "shutdown"},
      {R"({"defects":["leak_all"]})", "leak_all"},
      {R"({"defects":"leak_slot"})", "defects"},
      {R"({"timeouts":{"login":5}})", "login"},
      {R"({"timeouts":{"socket":0}})", "timeouts.socket"},
      {R"({"max_size":0})", "max_size"},
      {R"({"max_size":2,"min_idle":3})", "min_idle"},
  };
  for (const auto& [pool, name] : cases) {
    EXPECT_NE(open_request(pool).refusal.value_or("").find(name), std::string::npos) << pool;
  }
}

TEST(Protocol, UnknownOperationIsRefusedUnderItsId) {
  const Request request = parse_request(R"({"id":7,"op":"execute"})");
  EXPECT_EQ(request.id, 7);
  EXPECT_EQ(request.refusal, "unknown operation \"execute\"");
}

TEST(Protocol, ABatchsOperationsTakeTheNextIds) {
  const std::string first = R"({"id":7,"op":"acquire","worker":3,"slot":1,"then":)";
  const Request request = parse_request(first + R"([{"op":"query","sql":"x"},{"op":"release"}]})");
  ASSERT_EQ(request.then.size(), 2);
  EXPECT_EQ(request.then[0].sql, "x");
  EXPECT_EQ(request.then[1].id, 9);
  EXPECT_EQ(request.then[1].slot, 1);
  EXPECT_TRUE(parse_request(first + R"([{"op":"close"}]})").refusal);
}

TEST(Protocol, OperationsNeedOnlyTheirOwnKeys) {
  EXPECT_EQ(parse_request(R"({"id":1,"op":"shutdown"})").refusal, std::nullopt);
  const Request end_call = parse_request(R"({"id":1,"op":"end_call","worker":4})");
  EXPECT_EQ(end_call.refusal, std::nullopt);
  EXPECT_EQ(end_call.worker, 4);
  EXPECT_TRUE(parse_request(R"({"id":1,"op":"abandon","worker":4})").refusal);
  EXPECT_EQ(parse_request(R"({"id":1,"op":"query","worker":0,"slot":0,"sql":"","timeout":7})").timeout,
            Duration(7));
}

TEST(Protocol, ClusterEventNeedsAStatusAndANumericAddress) {
  const auto notify = [](const std::string& keys) {
    return parse_request(R"({"id":1,"op":"notify",)" + keys + "}");
  };
  const ClusterEvent event = notify(R"("status":"down","planned":true,"address":"192.0.2.1")").event;
  EXPECT_TRUE(!event.up && event.planned);
  EXPECT_EQ(event.address, "192.0.2.1");
  EXPECT_TRUE(notify(R"("status":"up","address":"192.0.2.1")").event.up);
  EXPECT_TRUE(notify(R"("status":"up","address":"db.test")").refusal);
  EXPECT_TRUE(notify(R"("status":"gone","address":"192.0.2.1")").refusal);
}

TEST(Protocol, PeerStandsBesideEveryPort) {
  const Endpoint endpoint{7, "192.0.2.1"};
  for (const std::string& line : {acquire_reply(1, endpoint), phase_event(0, Phase::validate, endpoint),
                                  discarded_event(endpoint, "")}) {
    EXPECT_NE(line.find(R"("peer":"192.0.2.1")"), std::string::npos) << line;
    EXPECT_NE(line.find(R"("port":7)"), std::string::npos) << line;
  }
}

TEST(Protocol, InvalidUtf8IsReplaced) {
  EXPECT_EQ(outcome_reply(2, {.value = "a\xff"}), "{\"id\":2,\"ok\":true,\"value\":\"a\uFFFD\"}");
}

TEST(Protocol, ErrorsCarryOnlyWhatIsKnown) {
  EXPECT_EQ(outcome_reply(3, Outcome::failure("no")), R"({"error":{"message":"no"},"id":3,"ok":false})");
  const Error lost{.message = "lost", .code = 2013, .sqlstate = "HY000", .layer = Layer::socket};
  EXPECT_EQ(
      outcome_reply(4, {.error = lost}),
      R"({"error":{"code":2013,"layer":"socket","message":"lost","sqlstate":"HY000"},"id":4,"ok":false})");
}

}  // namespace
}  // namespace poolchaos::reference
