// What an audit reads from a Spring Boot file that has no project.

#include "tests/commands/dry_audit.hpp"

namespace poolchaos {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class SpringFiles : public DryAudit {};

const std::string kUrlLine = "spring.datasource.url=jdbc:mariadb://db.example/shop\n";

TEST_F(SpringFiles, DoNotGiveAPasswordAwayByAGapInTheirName) {
  write("spring-petclinic/application.properties",
        "spring.datasource.url=jdbc:mysql://db/app\nspring.datasource.password=petclinic\n");
  pool_of({"spring-petclinic/application.properties"});
  EXPECT_THAT(output, testing::AllOf(HasSubstr("read spring-petclinic/application.properties"),
                                     testing::Not(HasSubstr("spring-***"))));
}

TEST_F(SpringFiles, KeepTheNumberOfHostsAndTheModeOfTheirUrl) {
  for (const auto& [url, kept] :
       {std::pair("postgresql://one:5432,two:5433,three/shop?targetServerType=primary", R"([3, null])"),
        {"mysql:replication://(host=one,port=1),(host=two,port=2)/shop", R"([2, "replication"])"},
        {"mariadb:sequential://one,two/shop?sessionVariables=a=1,b=2", R"([2, "sequential"])"},
        {"mariadb://one/shop", "[null, null]"}}) {
    write("application.properties", fmt::format("spring.datasource.url=jdbc:{}\n", url));
    const Json pool = pool_of({"application.properties"});
    EXPECT_EQ(Json::array({pool.value("hosts", Json()), pool.value("hosts_mode", Json())}),
              Json::parse(kept));
  }
}

TEST_F(SpringFiles, AreReadWithTheirProfilesImportsAndEnvironment) {
  write("application.yml", R"(
spring.profiles.active: dev
spring.config.import: "optional:configserver:http://config.example, shared.yml"
spring.jdbc.template.query-timeout: 20s
spring.transaction: {default-timeout: 45}
info.version: @project.version@
spring.datasource:
  url: jdbc:postgresql://${HOST_THAT_IS_NOT_SET}/shop?socketTimeout=${NOR_THIS:30}
  hikari: {maximum_pool_size: 1, data-source-properties: {connectTimeout: 5, socketTimeout: 99}}
---
spring.config.activate.on-profile: dev
spring.datasource.hikari.maximum-pool-size: 2
---
spring.profiles: prod
spring.datasource.hikari.maximumPoolSize: 3
)");
  write("shared.yml", "spring.datasource.hikari.idle-timeout: 70000");
  write("application-prod.properties", "spring.datasource.hikari.connectionTimeout=9000");
  variables["SPRING_DATASOURCE_HIKARI_MAXLIFETIME"] = "80000";
  const Json pool = pool_of({"application-prod.properties"});
  EXPECT_EQ(
      pool.at("settings"),
      Json::parse(
          R"({"connectionTimeout": 9000, "idleTimeout": 70000, "maxLifetime": 80000, "maximumPoolSize": 3})"));
  EXPECT_EQ(pool.at("connection").at("socketTimeout"), 30) << "pgjdbc prefers its URL";
  EXPECT_EQ(pool.at("connection").at("connectTimeout"), 5);
  EXPECT_EQ(pool.at("timeouts"), Json::parse(R"({"transaction": "45s", "statement": "20s"})"));
  EXPECT_THAT(output,
              AllOf(HasSubstr("--config FILE"), HasSubstr("(assumed; "), HasSubstr("can also choose dev")));
}

TEST_F(SpringFiles, HaveWhatHasNoEffectListedWithItsLine) {
  write("a b.PROPERTIES", "\xEF\xBB\xBF" + replaced(kUrlLine + R"(spring.datasource.hikari.conection-timeout=1
spring.datasource.maximum-pool-size=2
spring.datasource.password=hunter2
spring.datasource.hikari.data-source-properties.useSsl=true
spring.datasource.hikari.connection-init-sql=SET @shop = (SELECT id FROM shops); SET max_statement_time=9
spring.datasource.hikari.dataSourceProperties['socketTimeout']=20000
spring.datasource.tomcat.max-active=99
spring.jdbc.template.query-timeout=5
spring.jpa.open-in-view=false
)",
                                                    "\n", "\r\n"));
  const Json pool = pool_of({"a b.PROPERTIES"});
  EXPECT_EQ(pool.at("driver"), "hikaricp");
  EXPECT_EQ(pool.at("settings"), Json::parse(R"({"connectionInitSql": "SET max_statement_time=9"})"));
  EXPECT_EQ(pool.at("connection"), Json::parse(R"({"socketTimeout": 20000})"));
  EXPECT_FALSE(pool.contains("timeouts"));
  EXPECT_THAT(output, AllOf(testing::ContainsRegex("PROPERTIES:2: .*connectionTimeout"),
                            testing::ContainsRegex("PROPERTIES:3: .*only from"),
                            HasSubstr("2 keys that cannot affect the result"),
                            HasSubstr("covers JdbcTemplate but not JPA"), Not(HasSubstr("hunter2"))));
}

TEST_F(SpringFiles, MayHaveSeveralDataSourcesThatTheirOwnCodeBinds) {
  write("application.yml", R"(
spring.datasource:
  type: com.alibaba.druid.pool.DruidDataSource
  druid:
    archive: {url: "jdbc:mysql://b/d", driver-class-name: org.mariadb.jdbc.Driver, max-active: 5}
    master: {url: "jdbc:mariadb://a/d"}
    reports: {url: "jdbc:oracle:thin:@c"}
    slave: {enabled: false, url: ""}
    maxActive: 20
    filters: stat,log4j
)");
  EXPECT_EQ(pool_of({"application.yml"}, "master").at("settings"), Json::parse(R"({"maxActive": 20})"));
  EXPECT_EQ(written("archive").at("connector"), "mariadb");
  EXPECT_EQ(written("archive").at("settings").at("maxActive"), 5);
  EXPECT_LT(output.find("master is druid"), output.find("archive is druid"));
  EXPECT_THAT(output, HasSubstr("reports is not audited"));
}

TEST_F(SpringFiles, AreRefusedWithThePlaceAndTheOptionThatHelps) {
  const auto refusal = [&](const std::string& name, const std::string& text) {
    return refusal_of({write(name, text).filename()});
  };
  EXPECT_THAT(refusal("a.properties", kUrlLine + "spring.datasource.hikari.connection-timeout=30s"),
              AllOf(HasSubstr("a.properties:2"), HasSubstr("no unit")));
  EXPECT_THAT(refusal("a.properties", kUrlLine + "spring.datasource.hikari.connection-timeout=${WAIT}"),
              AllOf(HasSubstr("a.properties:2"), HasSubstr("--property WAIT=VALUE")));
  EXPECT_EQ(pool_of({"a.properties", "--property", "WAIT=700"}).at("settings").at("connectionTimeout"), 700);
  EXPECT_THAT(refusal("b.yml", "a: 1\npassword: hunter2: x\n"),
              AllOf(HasSubstr("b.yml:2: not valid YAML"), Not(HasSubstr("hunter2"))));
  EXPECT_THAT(refusal("b.yml", "spring.datasource.url: jdbc:h2:mem:x"),
              HasSubstr("jdbc:h2; name another with --property spring.datasource.url="));
  EXPECT_THAT(refusal("c.properties", "datasources.default.url=jdbc:postgresql://h/d"),
              AllOf(HasSubstr("Micronaut"), HasSubstr("--app")));
}

}  // namespace
}  // namespace poolchaos
