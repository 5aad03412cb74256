// The database drivers' own multi-host URLs.

#include "tests/support/workspace.hpp"

namespace poolchaos {
namespace {

/// By name: the engine, and the pool's members.
const std::map<std::string, std::pair<std::string, std::string>> kMultiHostPools{
    {"JdbcPgjdbc", {"postgresql", R"("driver": "hikaricp", "connection": {"targetServerType": "primary"})"}},
    {"JdbcConnectorJ",
     {"mariadb", R"("driver": "hikaricp", "connector": "mysql", "connection": {"failOverReadOnly": false})"}},
    {"JdbcMariadb",
     {"mariadb", R"("driver": "hikaricp", "connector": "mariadb", "hosts_mode": "sequential")"}},
    {"GoPgx", {"postgresql", R"("driver": "go-sql", "connection": {"target_session_attrs": "read-write"})"}},
    {"PythonPsycopg",
     {"postgresql", R"("driver": "sqlalchemy", "connection": {"target_session_attrs": "read-write"})"}}};

class MultiHostUrls : public Workspace, public testing::WithParamInterface<std::string> {};

TEST_P(MultiHostUrls, FollowAPromotionWithNoNameMoving) {
  const auto& [engine, pool] = kMultiHostPools.at(GetParam());
  EXPECT_EQ(
      run(fmt::format(
              R"("servers": {{"a": {{"engine": "{0}"}}, "b": {{"engine": "{0}", "replica_of": "a", "replication": "sync"}}}},
    "workload": [{{"name": "w", "every": "500ms", "until": "10s", "steps": ["write"]}}],
    "faults": [{{"kind": "crash", "at": "2200ms", "server": "a"}}, {{"kind": "promote", "at": "2200ms", "server": "b"}}],
    "checks": [{{"name": "first", "kind": "served_by", "server": "a", "until": "1s"}}, {{"kind": "served_by", "server": "b", "from": "8s"}},
               {{"kind": "writes_intact"}}, {{"kind": "single_writer"}}])",
              engine),
          R"("max_size": 2, "hosts": 2, )" + pool),
      0);
}

INSTANTIATE_TEST_SUITE_P(Of, MultiHostUrls,
                         testing::Values("JdbcPgjdbc", "JdbcConnectorJ", "JdbcMariadb", "GoPgx",
                                         "PythonPsycopg"),
                         kNamedByValue);

class PoolsWithHosts : public Workspace {};

TEST_F(PoolsWithHosts, NameAServerAgainIfTheScenarioHasTooFew) {
  EXPECT_EQ(run(R"("workload": [{"name": "w", "steps": ["write"]}], "checks": [{"kind": "succeeds"}])",
                R"("driver": "hikaricp", "connector": "mysql", "hosts": 3, "hosts_mode": "replication")"),
            0);
  EXPECT_THAT(events("dns"), testing::IsEmpty());
}

TEST_F(PoolsWithHosts, AreNotRunOnOneNameInstead) {
  const std::string one_read = R"("workload": [{"name": "w", "steps": ["read"]}])";
  EXPECT_EQ(run(one_read, R"("hosts": ["a"])"), 3);
  EXPECT_THAT(output, testing::HasSubstr(R"(lacks the capability "hosts")"));
  EXPECT_EQ(run(one_read, R"("driver": "hikaricp", "hosts": ["a", "z"])"), 3);
  EXPECT_THAT(output, testing::HasSubstr(R"(no server "z")"));
}

}  // namespace
}  // namespace poolchaos
