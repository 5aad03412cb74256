// Projects as people write them, in which an audit must neither stumble nor credit what is not there.

#include "harness/project/project_build.hpp"
#include "tests/commands/dry_audit.hpp"

namespace poolchaos {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class OrdinaryProjects : public DryAudit {
 protected:
  void write_project(Names dependencies, const std::string& properties, const std::string& more = "") const {
    dependencies.push_back(kJdbcStarter);
    write("pom.xml", pom("app", "2.7.18", dependencies, more));
    write("src/main/resources/application.properties", properties);
  }
  void write_code(const std::string& text) const { write("src/main/java/Db.java", text); }

  const std::string connector = "com.mysql:mysql-connector-j";
  const std::string url = "spring.datasource.url=jdbc:mysql://h/d\n";
};

TEST_F(OrdinaryProjects, MayNameTheirLoggingFileAndHaveTheirDriverInAMavenProfile) {
  write_project(
      {}, "logging.config=classpath:logback-spring.xml\nspring.config.import=classpath:META-INF/db.yml",
      "<profiles><profile><id>live</id><dependencies><dependency><groupId>com.mysql</groupId><artifactId>"
      "mysql-connector-j</artifactId></dependency></dependencies></profile></profiles>");
  write("src/main/resources/logback-spring.xml", "<configuration/>");
  write("src/main/resources/META-INF/db.yml", "spring.datasource.hikari.maximum-pool-size: 3");
  write("src/main/resources/application-live.properties", url);
  const Json pool = pool_of({".", "--profile", "live"});
  EXPECT_EQ(pool.at("libraries").at(connector), "8.0.33");
  EXPECT_EQ(pool.at("settings").at("maximumPoolSize"), 3);
  EXPECT_THAT(output, testing::Not(HasSubstr("assumed")));
}

TEST_F(OrdinaryProjects, GetNoCreditForAKeyThatNoCodeReads) {
  write_project({connector, "com.alibaba:druid-spring-boot-starter:1.2.14"},
                "spring.datasource.druid.master.url=jdbc:mysql://h/"
                "d\nspring.datasource.druid.master.socket-timeout=9000\n"
                "spring.datasource.druid.maxWait=7000\nspring.datasource.druid.queryTimeout=30\n");
  write_code(R"java(class Db { @Bean @ConfigurationProperties("spring.datasource.druid.master")
    DruidDataSource pool(@Value("${spring.datasource.druid.maxWait}") int wait) { return make(wait); } })java");
  const Json held = pool_of({"."}).at("settings");
  EXPECT_EQ(Json({held.at("maxWait"), held.at("socketTimeout"), held.contains("queryTimeout")}),
            Json({7000, 9000, false}));
  EXPECT_THAT(output, HasSubstr("properties:4: spring.datasource.druid.queryTimeout: nothing shows"));
  EXPECT_EQ(pool_of({".", "--no-project"}).at("settings"), Json::parse(R"({"socketTimeout": 9000})"));
}

TEST_F(OrdinaryProjects, MayReadTheirKeysInAModuleThatHasOnlyCode) {
  write("pom.xml",
        pom("all", "2.7.18", {},
            "<packaging>pom</packaging><modules><module>data</module><module>web</module></modules>"));
  write("data/pom.xml",
        pom("data", "", {kJdbcStarter, "com.alibaba:druid-spring-boot-starter:1.2.14", connector}));
  write("data/src/main/java/Db.java",
        R"java(class Db { @Bean @ConfigurationProperties("spring.datasource.druid.master")
    DruidDataSource pool(@Value("${spring.datasource.druid.maxWait}") int wait) { return make(wait); } })java");
  write("web/pom.xml", pom("web", "", {"example:data:1"}));
  write("web/src/main/resources/application.properties",
        "spring.datasource.druid.master.url=jdbc:mysql://h/d\nspring.datasource.druid.maxWait=7000\n");
  EXPECT_EQ(pool_of({"."}).at("settings").at("maxWait"), 7000);
}

TEST_F(OrdinaryProjects, ThatMakeTheirPoolInCodeAreToldSo) {
  write_project({connector}, "server.port=8080");
  write_code(
      R"java(class Db { @Bean HikariDataSource pool(@Value("${db.jdbcUrl}") String url) { return make(url); } })java");
  EXPECT_THAT(refusal_of({"."}),
              AllOf(HasSubstr("its code makes a data source in Db.java"), HasSubstr("poolchaos exec")));
  write_project({connector}, url + "spring.datasource.hikari.data-source-properties.socketTimeout=9000");
  EXPECT_FALSE(pool_of({"."}).contains("connection")) << "Spring Boot makes no pool beside that one";
}

TEST_F(OrdinaryProjects, HaveAFrameworksTimeoutOnlyWhereItCoversEveryStatement) {
  write_project({connector}, url + "spring.jdbc.template.query-timeout=5");
  write_code("class Db { Db(JdbcTemplate given) {} }");
  EXPECT_EQ(pool_of({"."}).at("timeouts").at("statement"), "5s");
  write_code("class Db { JdbcTemplate own = new JdbcTemplate(source); }");
  EXPECT_FALSE(pool_of({"."}).contains("timeouts"));
  EXPECT_THAT(output, HasSubstr("does not reach a JdbcTemplate that the code makes itself"));

  const auto timeouts_with = [&](const std::string& keys, const std::string& name = "default") {
    return pool_of({write("alone/application.properties", keys)}, name).value("timeouts", Json());
  };
  EXPECT_EQ(timeouts_with(url + "spring.jpa.properties.jakarta.persistence.query.timeout=5000"), Json());
  EXPECT_THAT(output, HasSubstr("does not cover a flush"));
  EXPECT_EQ(timeouts_with(
                url + "mybatis-plus.mapper-locations=x\nmybatis.configuration.default-statement-timeout=5"),
            Json());
  EXPECT_EQ(timeouts_with(url + "mybatis-plus.configuration.default-statement-timeout=5").at("statement"),
            "5s");
  EXPECT_EQ(timeouts_with(
                url + "spring.jdbc.template.query-timeout=5\napp.datasource.old.url=jdbc:mysql://h/o", "old"),
            Json());
}

TEST_F(OrdinaryProjects, OnTomcatWriteADefaultAfterAColonAndADash) {
  write("context.xml",
        R"(<Context><Resource name="jdbc/shop" type="javax.sql.DataSource" maxWaitMillis="${w:-5000}"
    url="jdbc:mariadb://h/d"/></Context>)");
  EXPECT_EQ(pool_of({"context.xml"}).at("settings").at("maxWaitMillis"), 5000);
}

TEST_F(OrdinaryProjects, MayHaveAGradleThatIsOlderThanTheMachinesJava) {
  for (const auto& [version, java] :
       {std::pair("7.2", 8), {"7.3", 17}, {"8.4", 17}, {"8.5", 21}, {"8.14.3", 21}, {"9.1.0", 0}})
    EXPECT_EQ(newest_java_for_gradle(fmt::format("distributionUrl=https\\://a/gradle-{}-bin.zip", version)),
              java)
        << version;
  make_directories(folder / "jdk-21/bin");
  write("jdk-21/bin/java", "", true);
  write("jdk-21/release", R"(JAVA_VERSION="21.0.1")");
  write("gradlew", "#!/bin/sh\ngrep JAVA_VERSION= \"$JAVA_HOME/release\"; exit 1", true);
  write("gradle/wrapper/gradle-wrapper.jar", "");
  write("gradle/wrapper/gradle-wrapper.properties", "distributionUrl=https\\://a/gradle-8.4-bin.zip");
  write("build.gradle", "");
  variables.insert({{"JAVA_HOME", folder / "jdk-21"}, {"POOLCHAOS_INSTALLER", kSource / "scripts/install"}});
  EXPECT_THAT(refusal_of({"."}), HasSubstr(R"(JAVA_VERSION="17)"));
}

TEST_F(OrdinaryProjects, MayHaveADataSourceThatMustNotRefuseAReplica) {
  std::string keys = "spring.datasource.dynamic.primary=shop\n";
  for (const char* name : {"shop", "master_2", "main-replica", "domain", "primaryReadOnly"})
    keys += fmt::format("spring.datasource.dynamic.datasource.{}.url=jdbc:mariadb://h/d\n", name);
  const auto application = open_java_application(write("application.properties", keys), {});
  Names writers;
  for (const AuditedPool& pool : application->pools) {
    if (!pool.may_be_a_replicas) writers.push_back(pool.name);
  }
  EXPECT_EQ(writers, Names({"shop", "master_2"}));
}

}  // namespace
}  // namespace poolchaos
