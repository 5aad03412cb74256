#include "tests/support/workspace.hpp"

namespace poolchaos {
namespace {

using testing::HasSubstr;

class RedisServers : public Workspace {
 protected:
  int run_on_redis(const std::string& members, const std::string& pool = R"("driver": "jedis")") {
    return run(R"("servers": {"a": {"engine": "redis"}}, )" + members, pool);
  }
};

TEST_F(RedisServers, LoseWhatTheReplicaLacksAtItsPromotion) {
  EXPECT_EQ(run(R"("servers": {"a": {"engine": "redis"}, "b": {"engine": "redis", "replica_of": "a"}},
    "workload": [{"name": "w", "every": "500ms", "until": "5s", "steps": ["write"]}],
    "faults": [{"kind": "drop", "at": "1250ms", "between": ["a", "b"], "must_hit": true}, {"kind": "crash", "at": "2250ms", "server": "a"},
               {"kind": "promote", "at": "2250ms", "server": "b"}, {"kind": "address_move", "at": "2250ms", "to": "b"}],
    "checks": [{"kind": "writes_intact"}, {"kind": "served_by", "server": "b", "from": "4s"}])",
                R"("driver": "jedis")"),
            1);
  EXPECT_EQ(result().at("checks").at(0).at("lost").size(), 2U);
  EXPECT_EQ(result().at("checks").at(1).at("verdict"), "pass");
}

TEST_F(RedisServers, RefuseWritesWhileReadOnlyAndKeepThemThroughACrash) {
  EXPECT_EQ(
      run_on_redis(
          R"("workload": [{"name": "w", "every": "1s", "until": "3s", "steps": [{"transaction": ["write", "write"]}]}],
    "faults": [{"kind": "read_only", "at": "800ms", "for": "1s", "must_hit": true}, {"kind": "crash", "at": "2500ms", "for": "100ms"}],
    "checks": [{"kind": "writes_intact", "max_in_doubt": 0}, {"kind": "single_writer"},
               {"kind": "outcome", "from": "1s", "until": "1500ms", "error": "READONLY"}])"),
      0);
  EXPECT_EQ(outcomes("w"), "oeo");
}

TEST_F(RedisServers, GoOnWithABlockedCommandUntilItsClientLeaves) {
  const std::string members = R"("workload": [{"name": "w", "steps": ["read", {"slow": "30s"}]}],
    "checks": [{"kind": "cancelled", "within": "1s"}])";
  EXPECT_EQ(run_on_redis(members, R"("driver": "jedis", "timeouts": {"socket": "1s"})"), 0);
  // It keeps the connection of a command that has timed out.
  EXPECT_EQ(run_on_redis(members, R"("driver": "lettuce", "max_size": 2, "timeouts": {"statement": "1s"})"),
            1);
  EXPECT_THAT(result().at("checks").at(0).at("message"), HasSubstr("still ran its statement"));
  EXPECT_THAT(result().at("checks").at(0).dump(), testing::Not(HasSubstr("server_timeout")));
}

TEST_F(RedisServers, SeeOneConnectionOfALettuceThatSharesItAsSpringDoes) {
  const std::string members =
      R"("workload": [{"name": "w", "workers": 3, "steps": ["read", {"wait": "500ms"}]}])";
  const std::string pool =
      R"("driver": "lettuce", "max_size": 4, "connection": {"keepAliveIdle": 90000, "keepAliveCount": 7})";
  EXPECT_EQ(run_on_redis(members, pool), 0);
  EXPECT_EQ(result().at("peak_connections"), 3);
  EXPECT_EQ(result().at("effective").at("settings").at("keepAliveCount"), 7);
  EXPECT_NE(result().at("effective").at("settings").at("keepAliveInterval"), 30000)
      << "it is Lettuce's own default";
  EXPECT_EQ(run_on_redis(members, pool + R"(, "settings": {"shareNativeConnection": true})"), 0);
  EXPECT_EQ(result().at("peak_connections"), 1);
}

TEST_F(RedisServers, SkipWhatHasNoMeaningThereByName) {
  for (const auto& [steps, name] : {std::pair(R"({"transaction": [{"lock": "k"}]})", "lock"),
                                    {R"({"transaction": [{"slow": "1s"}]})", "slow in a transaction"}}) {
    EXPECT_EQ(run_on_redis(fmt::format(R"("workload": [{{"name": "w", "steps": [{}]}}])", steps)), 3);
    EXPECT_THAT(output, HasSubstr(fmt::format(R"("{}" has no meaning on redis)", name)));
  }
}

TEST_F(RedisServers, ShowAProgramsWaitsOnTheWire) {
  write_scenario(
      R"("servers": {"a": {"engine": "redis"}}, "duration": "3s", "faults": [{"kind": "drop", "at": "1s"}],
    "checks": [{"kind": "bounded", "within": "1s"}])");
  EXPECT_EQ(
      poolchaos(
          {"exec", "s.json", "--", "bash", "-c",
           R"(exec 5<>/dev/tcp/db.test/6379; while printf 'INCR n\r\n' >&5 && read -r -t 20 -u 5; do sleep 0.2; done)"}),
      1);
  EXPECT_THAT(output, HasSubstr("silently dropped"));
}

}  // namespace
}  // namespace poolchaos
