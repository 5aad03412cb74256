#include "harness/base/error.hpp"
#include "harness/experiments/audit/proposal.hpp"
#include "harness/experiments/spring/binding.hpp"
#include "tests/support/workspace.hpp"

namespace poolchaos {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

class SpringFiles : public Workspace {
 protected:
  BoundPool bind(const std::string& name, const std::string& text, const Names& profiles = {},
                 const DataSourceHints& hints = {}) {
    const Configuration configuration = Configuration::load(write(name, text), profiles);
    source = find_data_source(configuration, hints);
    return bind_pool(configuration, source, Json::parse(R"({
      "settings": {"maximumPoolSize": "number", "connectionTimeout": "number", "autoCommit": "flag",
                   "maxWait": "number", "poolName": "text"},
      "connection": ["socketTimeout", "connectTimeout", "useSSL"]})"));
  }

  std::string refusal(const std::string& name, const std::string& text) {
    try {
      return "accepted as " + to_text(bind(name, text).file);
    } catch (const Error& problem) {
      return problem.what();
    }
  }

  DataSource source;
};

const std::string kUrlLine = "spring.datasource.url=jdbc:mysql://db.example/shop\n";

TEST_F(SpringFiles, EverySpellingOfAKeyIsTheSameSetting) {
  for (const char* key : {"maximum-pool-size", "maximumPoolSize", "maximum_pool_size"}) {
    EXPECT_EQ(bind("a.properties", kUrlLine + fmt::format("spring.datasource.hikari.{} = 7", key)).file,
              Json::parse(R"({"settings": {"maximumPoolSize": 7}})"))
        << key;
  }
}

TEST_F(SpringFiles, TimeoutsComeFromTheUrlAndFromSpring) {
  const BoundPool pool = bind("a.yml", R"(
spring:
  jdbc.template.query-timeout: 20s
  transaction: {default-timeout: 45}
  datasource:
    url: jdbc:postgresql://${HOST_THAT_IS_NOT_SET}/shop?socketTimeout=${NOR_THIS:30}
    hikari.data-source-properties: {connectTimeout: 5, socketTimeout: 99}
)");
  EXPECT_EQ(source.connector, "postgresql");
  EXPECT_EQ(pool.file.at("connection").at("socketTimeout"), 30) << "pgjdbc prefers its URL";
  EXPECT_EQ(pool.file.at("connection").at("connectTimeout"), 5);
  EXPECT_EQ(pool.file.at("timeouts"), Json::parse(R"({"transaction": "45s", "statement": "20s"})"));
}

TEST_F(SpringFiles, AProfilesDocumentAndFileOverrideTheRest) {
  const std::string text = R"(
spring.profiles.active: dev
spring.datasource: {url: "jdbc:mariadb://h/d", hikari: {maximum-pool-size: 1, connection-timeout: 1000}}
---
spring.config.activate.on-profile: dev
spring.datasource.hikari.maximum-pool-size: 2
---
spring.config.activate.on-profile: prod
spring.datasource.hikari.maximum-pool-size: 3
)";
  write("application-prod.properties", "spring.datasource.hikari.connectionTimeout=9000");
  const Json dev = bind("application.yml", text).file.at("settings");
  EXPECT_EQ(dev.at("maximumPoolSize"), 2);
  EXPECT_EQ(dev.at("connectionTimeout"), 1000);
  const Json prod = bind("application.yml", text, {"prod"}).file.at("settings");
  EXPECT_EQ(prod.at("maximumPoolSize"), 3);
  EXPECT_EQ(prod.at("connectionTimeout"), 9000);
}

TEST_F(SpringFiles, ThePoolIsKnownByItsTypeOrItsKeys) {
  bind("a.properties", kUrlLine + "spring.datasource.druid.max-wait=5");
  EXPECT_EQ(source.pool->driver, "druid");
  bind("a.properties", kUrlLine + "spring.datasource.type=org.apache.commons.dbcp2.BasicDataSource");
  EXPECT_EQ(source.pool->driver, "dbcp2");
  bind("a.properties", kUrlLine);
  EXPECT_EQ(source.pool->driver, "hikaricp");
}

TEST_F(SpringFiles, WhatHasNoEffectIsListedWithItsLine) {
  const BoundPool pool = bind("a.properties", kUrlLine +
                                                  "spring.datasource.hikari.conection-timeout=1\n"
                                                  "spring.datasource.maximum-pool-size=2\n"
                                                  "spring.datasource.password=hunter2\n");
  EXPECT_THAT(pool.ignored, ElementsAre(AllOf(HasSubstr("a.properties:2"), HasSubstr("connectionTimeout")),
                                        AllOf(HasSubstr("a.properties:3"), HasSubstr("only from"))));
  EXPECT_TRUE(pool.file.empty());
}

TEST_F(SpringFiles, BadInputNamesThePlaceAndTheCause) {
  EXPECT_THAT(refusal("a.properties", kUrlLine + "spring.datasource.hikari.connection-timeout=30s"),
              AllOf(HasSubstr("a.properties:2"), HasSubstr("no unit")));
  EXPECT_THAT(refusal("a.properties", kUrlLine + "spring.datasource.hikari.connection-timeout=${NOT_SET}"),
              AllOf(HasSubstr("a.properties:2"), HasSubstr("NOT_SET")));
  EXPECT_THAT(refusal("a.yml", "a: 1\nb: [\n"), HasSubstr("not valid YAML"));
  EXPECT_THAT(refusal("b.yml", "spring.datasource.url: jdbc:h2:mem:x"), HasSubstr("this is jdbc:h2"));
  EXPECT_THAT(refusal("b.yml", "a.url: jdbc:mysql://x/y\nb.url: jdbc:mysql://x/z"),
              HasSubstr("--datasource: a, b"));
  EXPECT_THAT(refusal("b.yml", "server.port: 80"), HasSubstr("no data source"));
}

TEST_F(SpringFiles, AFileSavedOnWindowsReadsTheSame) {
  const std::string yaml =
      "# Bücher\nspring:\n  datasource:\n    url: jdbc:mysql://h/d?socketTimeout=5\n"
      "    hikari:\n      pool-name: 注文\n";
  const std::string properties = "spring.datasource.hikari.pool-name=注\\\n  文\n" + kUrlLine;
  for (const auto& [name, text] : {std::pair("a b.yml", yaml), {"a b.properties", properties}}) {
    const Json clean = bind(name, text).file;
    EXPECT_EQ(clean.at("settings").at("poolName"), "注文");
    EXPECT_EQ(bind(name, "\xEF\xBB\xBF" + replaced(text, "\n", "\r\n")).file, clean);
  }
}

TEST_F(SpringFiles, AnExtensionMayBeInCapitals) {
  bind("a.YML", "spring.datasource.url: jdbc:postgresql://db.example/shop");
  EXPECT_EQ(source.connector, "postgresql");
}

TEST(Proposals, KeepDruidsTwoIntervalsInTheOrderThatItNeeds) {
  const Json file =
      Json::parse(R"({"driver": "druid", "settings": {"timeBetweenEvictionRunsMillis": 60000}})");
  const RunReport run{.scenario = "idle-kill",
                      .result = {{"verdict", "fail"}, {"effective", Json::object()}}};
  const Json settings =
      propose(read_pool(Node(Document::of(file, "p.json")), "p"), "mariadb", {run}, {}).settings;
  EXPECT_GT(settings.at("keepAliveBetweenTimeMillis"), settings.at("timeBetweenEvictionRunsMillis"));
}

}  // namespace
}  // namespace poolchaos
