#include "drivers/reference/driver/protocol.hpp"

#include <gtest/gtest.h>

namespace poolchaos::reference {
namespace {

Request open_request(const std::string& pool) {
  return parse_request(
      R"({"id":1,"op":"open","database":{"engine":"mysql","host":"db.test","port":3306},"pool":)" + pool +
      "}");
}

TEST(Protocol, EffectiveValuesAreWhatWasAsked) {
  const Request request = open_request(R"({"name":"x","max_size":3,"min_idle":1,"timeouts":{"socket":250},
      "settings":{"validate_on_borrow":true,"dns_cache":"forever"}})");
  ASSERT_EQ(request.refusal, std::nullopt);
  EXPECT_EQ(open_reply(1, request.pool),
            R"({"effective":{"max_size":3,"min_idle":1,"settings":{"dns_cache":"forever",)"
            R"("validate_on_borrow":true},"timeouts":{"socket":250}},"id":1,"ok":true})");
}

TEST(Protocol, EverythingIsOffByDefault) {
  EXPECT_EQ(open_reply(1, open_request("{}").pool),
            R"({"effective":{"max_size":10,"min_idle":0,"settings":{"dns_cache":0,)"
            R"("validate_on_borrow":false},"timeouts":{}},"id":1,"ok":true})");
}

TEST(Protocol, BadPoolsAreRefusedByName) {
  const std::pair<const char*, const char*> cases[] = {
      {R"({"settings":{"testOnBorrow":true}})", "testOnBorrow"},
      {R"({"settings":{"validate_on_borrow":1}})", "validate_on_borrow"},
      {R"({"settings":{"dns_cache":"always"}})", "dns_cache"},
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
