#include "harness/experiments/prove/remedies.hpp"

#include <gmock/gmock.h>

#include "harness/experiments/prove/costs.hpp"
#include "harness/experiments/prove/harm.hpp"

namespace poolchaos {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::Not;

/// The patches for a pool that failed that limit, with those `effective` values and findings.
std::vector<Json> remedies_of(const std::string& pool, const char* effective,
                              const std::vector<StatedFact>& facts = {}, const std::string& limit = "1m") {
  const Scenario scenario =
      load_trial(Json::parse(R"({"version": 1, "duration": "10m", "pools": {"p": {)" + pool + R"(}},
    "workload": [{"name": "w", "steps": ["read"]}], "checks": [{"kind": "bounded", "within": ")" +
                             limit + R"("}]})"));
  const RunReport report{.result =
                             Result{.checks = {{.verdict = Verdict::fail, .diagnosis = {.facts = facts}}},
                                    .setup = {{{"effective", Json::parse(effective)}}}}};
  std::vector<Json> pools;
  for (const Remedy& remedy : remedies_for(Failure(scenario, report), 1s)) {
    const auto changes =
        changes_between(scenario.pools.front().file, applied({remedy}, scenario.pools.front().file));
    Json& changed = pools.emplace_back();
    for (const Change& change : changes) changed[change.key] = change.to;
  }
  return pools;
}

TEST(Remedies, MoveDruidsOwnSocketTimeoutToWhereItCoversTheLogin) {
  EXPECT_THAT(remedies_of(R"("driver": "druid")", R"({"timeouts": {"socket": 10000}})"),
              Contains(Json::parse(R"({"connection.socketTimeout": 10000})")));
}

TEST(Remedies, TellTheDriversSettingFromThePoolsOfTheSameName) {
  const auto changes = named_changes(
      descriptor_of("druid", "mariadb"), Json::object(),
      Json::parse(
          R"({"settings": {"socketTimeout": 1}, "connection": {"socketTimeout": 1, "connectTimeout": 1}})"));
  Names names;
  for (const Change& change : changes) names.push_back(change.setting);
  EXPECT_THAT(names,
              testing::UnorderedElementsAre("socketTimeout", "the driver's socketTimeout", "connectTimeout"));
}

TEST(Costs, AreNotMeasuredOnAnEngineThatHasNoLongStatement) {
  const Scenario scenario = load_trial(Json::parse(R"({"version": 1, "duration": "1m",
    "servers": {"m": {"engine": "metastore"}}, "pools": {"p": {"driver": "metastore"}},
    "workload": [{"name": "w", "steps": ["read"]}], "checks": [{"kind": "succeeds"}]})"));
  Trials trials("/nowhere", {});
  EXPECT_THAT(CostMeter(scenario, trials).costs_of(scenario.pools.front().file).not_measured,
              HasSubstr("\"slow\" has no meaning on metastore"));
}

TEST(Remedies, TryALongerLimitAfterTheProtections) {
  const std::string in_order =
      to_text(remedies_of(R"("driver": "r2dbc-pool")", R"({"timeouts": {"acquire": 5000}})"));
  EXPECT_THAT(in_order, testing::ContainsRegex("maxValidationTime.*maxAcquireTime\":20000"));
}

TEST(Remedies, KeepTheValidationTimeoutBelowTheAcquireTimeout) {
  EXPECT_THAT(remedies_of(R"("driver": "r2dbc-pool")", R"({"timeouts": {"acquire": 5000}})"),
              Contains(Json::parse(R"({"settings.maxValidationTime": 2000})")));
}

TEST(Remedies, AllowForAPoolThatWaitsTwice) {
  EXPECT_THAT(remedies_of(R"("driver": "druid")",
                          R"({"timeouts": {"acquire": 45000}, "settings": {"maxWait": 45000}})",
                          {{.kind = "fired", .length = 90s, .subject = "acquire"}}),
              Contains(Json::parse(R"({"settings.maxWait": 15000})")));
}

TEST(Remedies, DoNotTestIdleConnectionsEverySecondToMeetATightLimit) {
  EXPECT_THAT(remedies_of(R"("driver": "c3p0")", "{}", {}, "3s"),
              Contains(Json::parse(R"({"settings.idleConnectionTestPeriod": 10})")));
}

std::string keys_changed_for(const std::string& pool, const char* effective) {
  return to_text(remedies_of(pool, effective));
}

TEST(Remedies, UseAPortableKeyOnlyWhereTheFileDoesOrNoSettingCan) {
  EXPECT_THAT(
      keys_changed_for(R"("driver": "hikaricp")", "{}"),
      testing::AllOf(HasSubstr(R"("connection.socketTimeout":40000)"), Not(HasSubstr("timeouts.socket"))));
  EXPECT_THAT(keys_changed_for(R"("driver": "hikaricp", "timeouts": {"socket": "5m"})", "{}"),
              HasSubstr(R"("timeouts.socket":"40s")"));
  for (const auto& [driver, descriptor] : descriptors().items()) {
    if (!descriptor.contains("ecosystem")) continue;
    for (const char* engine : {"mariadb", "postgresql"}) {
      for (const Layer& layer : kPoolLayers) {
        const Json own = descriptor_of(driver, engine);
        const Json remedy = own.at("remedies").value(layer, Json{{"timeouts", {{layer, "$time"}}}});
        if (remedy == false || !remedy.value("timeouts", Json()).contains(layer)) continue;
        EXPECT_THAT(named_changes(own, Json::object(), {{"timeouts", {{layer, "1s"}}}}).at(0).setting,
                    Not(HasSubstr("timeouts.")))
            << driver << " on " << engine;
      }
    }
  }
}

TEST(Remedies, SayWhatTheDriversCodeDoesWhereTheLibraryHasNoSetting) {
  const auto name = [](const char* driver, const char* layer) {
    return named_changes(descriptor_of(driver, "postgresql"), Json::object(), {{"timeouts", {{layer, "1s"}}}})
        .at(0)
        .setting;
  };
  EXPECT_THAT(name("r2dbc-pool", "statement"), HasSubstr("commit, rollback"));
  EXPECT_THAT(name("pgxpool", "transaction"), HasSubstr("of each statement and of Commit"));
  EXPECT_EQ(name("node-pg", "statement"), "query_timeout");
}

TEST(Remedies, KeepTheStatementTimeoutBelowTheSockets) {
  EXPECT_THAT(
      remedies_of(R"("driver": "dbcp2", "settings": {"defaultQueryTimeout": 30})",
                  R"({"timeouts": {"statement": 30000, "socket": 40000}})"),
      Contains(Json::parse(R"({"settings.defaultQueryTimeout": 15, "connection.socketTimeout": 20000})")));
  EXPECT_THAT(remedies_of(R"("driver": "dbcp2")", R"({"timeouts": {"socket": 20000}})"),
              Contains(Json::parse(R"({"settings.defaultQueryTimeout": 15})")));
}

TEST(Remedies, FitWhatThePoolHolds) {
  EXPECT_THAT(keys_changed_for(R"("driver": "django")", R"({"settings": {"pool": true}})"),
              testing::AllOf(HasSubstr("max_lifetime"), Not(HasSubstr("CONN_MAX_AGE"))));
  EXPECT_THAT(
      keys_changed_for(
          R"("driver": "jedis")",
          R"({"settings": {"minEvictableIdleTimeMillis": 9000, "timeBetweenEvictionRunsMillis": 9000}})"),
      Not(HasSubstr("Evict")))
      << "they would lengthen its times";
  EXPECT_THAT(keys_changed_for(R"("driver": "hikaricp")", R"({"settings": {"autoCommit": false}})"),
              HasSubstr("isolateInternalQueries"));
  EXPECT_THAT(keys_changed_for(R"("driver": "lettuce")", "{}"), HasSubstr("keepAliveCount"));
}

TEST(Harm, IsAShortLifetimeOrACapOnQueries) {
  const auto harm = [](const char* driver, const char* settings) {
    return harm_in_settings(descriptor_of(driver, "postgresql"), Json::object(),
                            {{"settings", Json::parse(settings)}});
  };
  EXPECT_EQ(harm("hikaricp", R"({"maxLifetime": 40000})"), "replaces every connection after 40 s");
  EXPECT_EQ(harm("hikaricp", R"({"maxLifetime": 600000})"), "");
  EXPECT_NE(harm("sqlalchemy", R"({"pool_recycle": 200})"), "");
  EXPECT_NE(harm("go-sql", R"({"SetConnMaxLifetime": "9m"})"), "");
  EXPECT_NE(harm("django", R"({"pool": {"max_lifetime": 40}})"), "");
  EXPECT_THAT(harm("asyncpg", R"({"max_queries": 10})"), HasSubstr("after every 10 queries"));
}

TEST(Harm, IsAProtectionThatIsGone) {
  const auto held = [](const char* effective) { return RunSetup{{{"effective", Json::parse(effective)}}}; };
  const RunSetup before = held(
      R"({"timeouts": {"statement": 5}, "settings": {"leakDetectionThreshold": 60000, "keepaliveTime": 0}})");
  const Json hikari = descriptor_of("hikaricp", "mariadb");
  EXPECT_EQ(protections_lost(hikari, before, before), "");
  EXPECT_EQ(protections_lost(hikari, before,
                             held(R"({"timeouts": {}, "settings": {"leakDetectionThreshold": 0}})")),
            "turns off the statement timeout and leakDetectionThreshold");
}

TEST(Harm, IsMeasuredInConnectionsAndRankedByStatementsCutAndThenLoad) {
  const auto costs = [](int connections, int round_trips, int longest) {
    return Costs{CostFigures{.connections_per_hour = 20, .round_trips = 1000, .longest_statement = 600s},
                 CostFigures{.connections_per_hour = connections,
                             .round_trips = round_trips,
                             .longest_statement = longest * 1s}};
  };
  EXPECT_EQ(harm_in_costs(costs(40, 9000, 40)), "");
  EXPECT_EQ(harm_in_costs(costs(41, 1000, 600)), "opens 41 connections an hour, where 20 did");
  EXPECT_EQ(burden_of(costs(20, 1010, 600)), Burden());
  EXPECT_LT(burden_of(costs(20, 1200, 600)), burden_of(costs(20, 2000, 600)));
  EXPECT_LT(burden_of(costs(20, 2000, 600)), burden_of(costs(20, 1000, 40)));
}

}  // namespace
}  // namespace poolchaos
