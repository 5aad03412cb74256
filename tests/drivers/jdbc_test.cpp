#include "harness/base/error.hpp"
#include "harness/host/toolchains/toolchain.hpp"
#include "harness/job/engine.hpp"
#include "tests/support/workspace.hpp"

namespace poolchaos {
namespace {

struct JdbcCase {
  std::string pool;
  std::string engine;
  /// Further members of the pool file.
  std::string members;
};

class JdbcConformance : public Workspace, public testing::WithParamInterface<JdbcCase> {};

TEST_P(JdbcConformance, Passes) {
  const auto& [pool, engine, members] = GetParam();
  write("driver.json", fmt::format(R"({{"version": 1, "driver": "{}" {}}})", pool, members));
  try {
    engine_named(engine).find_program();
  } catch (const Error& problem) {
    if (engine == "mysql" && !environment("CI")) GTEST_SKIP() << problem.what();
  }
  EXPECT_EQ(
      poolchaos({"run", kSource / "scenarios/conformance", "--driver", "driver.json", "--engine", engine}),
      0);
  EXPECT_THAT(output, testing::Not(testing::HasSubstr("skipped")));
}

// Between them: every pool, every connector in both its generations, and every engine.
INSTANTIATE_TEST_SUITE_P(
    Of, JdbcConformance,
    testing::Values(
        JdbcCase{"hikaricp", "mariadb", ""}, JdbcCase{"druid", "postgresql", ""},
        JdbcCase{"bonecp", "mariadb",
                 R"(, "connector": "mysql", "libraries": {"mysql:mysql-connector-java": "5.1.49"})"},
        JdbcCase{"dbcp2", "postgresql",
                 R"(, "libraries": {"org.apache.commons:commons-dbcp2": "2.9.0",
                                    "org.postgresql:postgresql": "42.5.5"})"},
        JdbcCase{"commons-pool", "mysql", R"(, "connector": "mariadb")"},
        JdbcCase{"c3p0", "mariadb", R"(, "libraries": {"org.mariadb.jdbc:mariadb-java-client": "2.7.6"})"},
        JdbcCase{"agroal", "postgresql", ""}, JdbcCase{"tomcat-jdbc", "mysql", ""}),
    [](const auto& each) { return each.param.pool.substr(0, each.param.pool.find('-')); });

class JdbcDriver : public Workspace {
 protected:
  /// Runs one read through a pool with these members.
  int open(const std::string& pool, const std::string& engine = "mariadb") {
    return run(R"("duration": "20s", "workload": [{"name": "w", "at": "0s", "steps": ["read"]}])", pool,
               {"--engine", engine});
  }

  void expect_refusal(const std::string& pool, const std::string& words,
                      const std::string& engine = "mariadb") {
    EXPECT_EQ(open(pool, engine), 2) << pool;
    EXPECT_THAT(output, testing::HasSubstr(words));
  }

  Json opened(const char* key) const { return events("start").at(0).at(key); }
};

TEST_F(JdbcDriver, RefusesNamesAndValuesThatTheLibraryDoesNotTake) {
  expect_refusal(
      R"("driver": "hikaricp", "settings": {"maxLifeTime": 60000})",
      R"(settings.maxLifeTime: this version of the pool has no such name; did you mean "maxLifetime"?)");
  expect_refusal(R"("driver": "hikaricp", "connection": {"socketTimout": 1})",
                 R"(did you mean "socketTimeout"?)");
  expect_refusal(R"("driver": "hikaricp", "settings": {"maxLifetime": "30s"})",
                 "settings.maxLifetime: expected a whole number");
  expect_refusal(R"("driver": "hikaricp", "settings": {"jdbcUrl": "jdbc:mariadb://db.test/x"})",
                 "settings.jdbcUrl: the harness chooses the server");
  expect_refusal(R"("driver": "hikaricp", "defects": ["leak_socket"])", R"(no defect "leak_socket")");
}

TEST_F(JdbcDriver, RunsOnTheJavaThatIsAskedFor) {
  variables["POOLCHAOS_INSTALLER"] = kSource / "scripts/install";
  EXPECT_EQ(open(R"("driver": "commons-pool", "connector": "mysql", "jvm": {"version": 8},
                    "libraries": {"mysql:mysql-connector-java": "5.1.49"})"),
            0);
  EXPECT_THAT(opened("driver").at("versions").value("java", ""), testing::StartsWith("1.8."));
  expect_refusal(R"("driver": "hikaricp", "jvm": {"version": 8})", "com.zaxxer:HikariCP 7.1.0 needs Java 11");
}

TEST_F(JdbcDriver, RefusesAPortableKeyBesideItsTwin) {
  expect_refusal(R"("driver": "hikaricp", "max_size": 2, "settings": {"maximumPoolSize": 2})",
                 "max_size and settings.maximumPoolSize set the same thing");
  expect_refusal(
      R"("driver": "hikaricp", "timeouts": {"socket": "1s"}, "connection": {"socketTimeout": 1000})",
      "timeouts.socket and connection.socketTimeout set the same thing");
}

TEST_F(JdbcDriver, MarksWhatTheLibraryCannotExpressAsUnsupported) {
  write("driver.json", R"({"version": 1, "driver": "hikaricp"})");
  for (const auto& [timeout, words] : std::map<std::string, std::string>{
           {R"("statement": "1500ms")", "timeouts.statement: the library takes whole seconds"},
           {R"("acquire": "100ms")", "timeouts.acquire: connectionTimeout cannot be less than 250ms"}}) {
    EXPECT_EQ(run(R"("duration": "5s", "workload": [{"name": "w", "at": "0s", "steps": ["read"]}])",
                  R"("timeouts": {)" + timeout + "}", {"--driver", "driver.json"}),
              3);
    EXPECT_THAT(output, testing::AllOf(testing::HasSubstr("skipped"), testing::HasSubstr(words)));
  }
}

TEST_F(JdbcDriver, SaysWhatToChangeWhenALibraryOrToolIsMissing) {
  expect_refusal(R"("driver": "hikaricp", "libraries": {"com.zaxxer:HikariCP": "0.0.404"})",
                 "could not get version 0.0.404 of com.zaxxer:HikariCP");
  expect_refusal(R"("driver": "hikaricp", "libraries": {"com.alibaba:druid": "1.0.2"})",
                 R"(does not use "com.alibaba:druid")");
  variables["JAVA_HOME"] = folder;
  expect_refusal(R"("driver": "hikaricp")", "scripts/install java");
}

TEST_F(JdbcDriver, RunsAnOldHikariWithWhatItsDescriptorAdds) {
  ASSERT_EQ(open(R"("driver": "hikaricp", "libraries": {"com.zaxxer:HikariCP": "1.3.8"})"), 0);
  EXPECT_EQ(outcomes("w"), "o");
  EXPECT_EQ(opened("driver").at("versions").at("com.zaxxer:HikariCP"), "1.3.8");
  EXPECT_EQ(opened("driver").at("versions").at("org.javassist:javassist"), "3.30.2-GA");
  // These two word their acquire timeouts in ways of their own.
  for (const char* version : {"1.3.8", "2.3.13"}) {
    write(
        "driver.json",
        to_text({{"version", 1}, {"driver", "hikaricp"}, {"libraries", {{"com.zaxxer:HikariCP", version}}}}));
    EXPECT_EQ(poolchaos({"run", "conformance/acquire-timeout", "--driver", "driver.json"}), 0) << version;
  }
}

TEST_F(JdbcDriver, TakesFurtherDependenciesButNoSecondPool) {
  ASSERT_EQ(open(R"("driver": "hikaricp", "libraries": {"org.javassist:javassist": "3.29.2-GA"})"), 0);
  EXPECT_EQ(opened("driver").at("versions").at("org.javassist:javassist"), "3.29.2-GA");
  expect_refusal(R"("driver": "druid", "libraries": {"com.alibaba:druid-spring-boot-starter": "1.1.10"})",
                 "does not use");
  expect_refusal(R"("driver": "hikaricp", "libraries": {"com.zaxxer:hikaricp": "5.1.0"})",
                 R"(did you mean "com.zaxxer:HikariCP"?)");
}

TEST(JdbcDescriptors, NameOnlySettingsThatTheLibrariesHave) {
  for (const auto& [driver, descriptor] : descriptors().items()) {
    if (descriptor.value("ecosystem", "") != "jdbc") continue;
    const Json real = jdbc_names(read_pool(Node(Document::of({{"driver", driver}}, "p")), "p"), "mariadb");
    Names known = keys_of(real.at("settings"));
    known.insert(known.end(), real.at("connection").begin(), real.at("connection").end());
    for (const Json& setting : descriptor.at("settings"))
      EXPECT_THAT(known, testing::Contains(setting.value("name", ""))) << driver;
    for (const Json& advice : descriptor.at("advice"))
      EXPECT_THAT(advice.value("names", Names()), testing::IsSubsetOf(known)) << driver;
  }
}

TEST_F(JdbcDriver, ReportsWhatThePoolReallyUses) {
  ASSERT_EQ(open(R"("driver": "hikaricp", "settings": {"maxLifetime": 5000, "connectionTimeout": 4000},
                    "connection": {"socketTimeout": 7000})"),
            0);
  const Json effective = opened("effective");
  EXPECT_EQ(effective.at("max_size"), 10);
  // HikariCP derives the connect timeout from its own.
  EXPECT_EQ(nlohmann::json(effective.at("timeouts")),
            nlohmann::json({{"acquire", 4000}, {"connect", 4000}, {"validation", 5000}, {"socket", 7000}}));
  EXPECT_EQ(effective.at("settings").at("maxLifetime"), 1800000);
  EXPECT_FALSE(effective.at("settings").contains("password"));
  EXPECT_EQ(opened("warnings"), Json({"settings.maxLifetime asks for 5000, but the pool uses 1800000"}));
}

TEST_F(JdbcDriver, WarnsThatAnOldDruidIgnoresItsValidationTimeout) {
  ASSERT_EQ(open(R"("driver": "druid", "connector": "mysql", "timeouts": {"validation": "2s"},
                    "libraries": {"com.alibaba:druid": "1.0.2", "mysql:mysql-connector-java": "5.1.49"})"),
            0);
  EXPECT_EQ(opened("warnings"), Json({"timeouts.validation asks for 2000 ms, but the pool uses no limit"}));
  EXPECT_THAT(to_text(result()), testing::HasSubstr(R"("com.alibaba:druid":"1.0.2")"));
}

TEST_F(JdbcDriver, WarnsThatDruidReadsPgjdbcsSecondsAsMilliseconds) {
  ASSERT_EQ(open(R"("driver": "druid", "connection": {"socketTimeout": 900})", "postgresql"), 0);
  EXPECT_EQ(opened("warnings"),
            Json({"connection.socketTimeout asks for 900000 ms, but the pool uses 900 ms"}));
  // It is true: the connection is lost under a statement of 2 s.
  EXPECT_EQ(run(R"("duration": "20s", "workload": [{"name": "w", "at": "0s", "steps": [{"slow": "2s"}]}],
                   "checks": [{"kind": "timeout_order", "ended_by": "socket", "tolerance": "600ms"}])",
                R"("driver": "druid", "connection": {"socketTimeout": 900})", {"--engine", "postgresql"}),
            0);
}

TEST_F(JdbcDriver, BlamesASocketTimeoutOnceThoughTheRollbackRepeatsIt) {
  EXPECT_EQ(run(R"("duration": "20s",
      "workload": [{"name": "w", "at": "0s", "steps": [{"transaction": ["write"]}]}],
      "faults": [{"kind": "drop", "on": {"workload": "w", "before": "query"}}],
      "checks": [{"kind": "timeout_order", "fired": ["socket"], "ended_by": "socket", "tolerance": "600ms"}])",
                R"("driver": "tomcat-jdbc", "connector": "mysql", "timeouts": {"socket": "1s"})"),
            0);
}

TEST_F(JdbcDriver, LeavesTheServersOwnStatementTimerToTheServer) {
  EXPECT_EQ(run(R"("duration": "20s", "workload": [{"name": "w", "at": "0s", "steps": [{"slow": "10s"}]}],
      "checks": [{"kind": "timeout_order", "ended_by": "server"}])",
                R"("driver": "druid", "timeouts": {"statement": "5s"},
                   "connection": {"options": "-c statement_timeout=500"})",
                {"--engine", "postgresql"}),
            0);
}

TEST_F(JdbcDriver, StartsAtTheFirstBorrowIfTheServerWasOutOfReach) {
  EXPECT_EQ(run(R"("duration": "20s", "faults": [{"kind": "drop", "at": "0s", "for": "2500ms"}],
      "workload": [{"name": "early", "at": "0s", "steps": ["read"]}, {"name": "late", "at": "3s", "steps": ["read"]}],
      "checks": [{"kind": "timeout_order", "workload": "early", "ended_by": "connect", "tolerance": "600ms"},
                 {"kind": "succeeds", "workload": "late"}])",
                R"("driver": "tomcat-jdbc", "connector": "mysql", "timeouts": {"connect": "1s"})"),
            0);
  EXPECT_THAT(to_text(opened("warnings")), testing::HasSubstr("could not start"));
}

}  // namespace
}  // namespace poolchaos
