// PgBouncer and HAProxy as engines.

#include "tests/support/workspace.hpp"

namespace poolchaos {
namespace {

using testing::HasSubstr;

class Proxies : public Workspace {};

TEST_F(Proxies, HaproxyFollowsAPromotionByItsChecks) {
  EXPECT_EQ(
      run(R"("servers": {"proxy": {"engine": "haproxy", "backends": ["a", "b"], "settings": {"default-server": "inter 100ms fall 1"}},
      "a": {}, "b": {"replica_of": "a", "replication": "sync"}},
    "workload": [{"name": "w", "every": "500ms", "until": "5s", "steps": ["write"]}],
    "faults": [{"kind": "crash", "at": "1200ms", "server": "a"}, {"kind": "promote", "at": "1200ms", "server": "b"}],
    "checks": [{"name": "first", "kind": "served_by", "server": "a", "until": "1s"}, {"kind": "served_by", "server": "b", "from": "4s"},
               {"kind": "writes_intact"}])"),
      0);
}

TEST_F(Proxies, PgbouncerTakesItsOwnSettingsAndTls) {
  EXPECT_EQ(
      run(R"("servers": {"proxy": {"engine": "pgbouncer", "tls": true, "backends": ["a"], "settings": {"query_timeout": 1}},
      "a": {"engine": "postgresql", "tls": true}},
    "workload": [{"name": "quick", "steps": ["read"]}, {"name": "slow", "steps": [{"slow": "8s"}]}])"),
      0);
  EXPECT_EQ(outcomes("quick") + outcomes("slow"), "oe");
}

TEST_F(Proxies, HaveTheirSocketsCountedByTheKernel) {
  EXPECT_EQ(run(R"("duration": "1s", "servers": {"proxy": {"engine": "haproxy", "backends": ["a"]}, "a": {}},
    "workload": [{"name": "w", "workers": 3, "steps": [{"slow": "300ms"}]}],
    "checks": [{"kind": "server_connections", "server": "proxy", "at_end": 2}])"),
            1);
  EXPECT_THAT(output, HasSubstr("server proxy had 3 connections at the end"));
}

TEST_F(Proxies, AreRefusedByPlaceAndCause) {
  for (const auto& [proxy, words] : std::map<std::string, std::string>{
           {R"("engine": "pgbouncer", "backends": ["a"])",
            R"(servers.p.backends: PgBouncer needs "postgresql")"},
           {R"("engine": "haproxy", "backends": ["p"])", "its own backend"},
           {R"("engine": "haproxy", "backends": ["z"])", "servers.p.backends[0]"},
           {R"("engine": "haproxy", "backends": ["a"], "settings": {"retries": "1\nserver x"})",
            "expected one line"},
           {R"("engine": "haproxy", "backends": ["a"], "settings": {"timeout nap": "1s"})", "'nap'"}}) {
    EXPECT_EQ(run(fmt::format(R"("servers": {{"p": {{{}}}, "a": {{}}}})", proxy)), 2);
    EXPECT_THAT(output, HasSubstr(words));
  }
}

}  // namespace
}  // namespace poolchaos
