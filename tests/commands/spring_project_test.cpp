// What an audit reads from a project, and the patch that it makes for one.

#include "harness/host/toolchains/toolchain.hpp"
#include "harness/os/cache.hpp"
#include "tests/commands/dry_audit.hpp"

namespace poolchaos {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class SpringProjects : public DryAudit {};

TEST_F(SpringProjects, RunOnTheirOwnVersionsAndGetAPatchForEveryDataSource) {
  write("pom.xml",
        pom("stock", "2.7.18",
            {"com.baomidou:dynamic-datasource-spring-boot-starter:3.5.2",
             "com.alibaba:druid-spring-boot-starter:1.2.14",
             "org.mybatis.spring.boot:mybatis-spring-boot-starter:2.3.1", "com.mysql:mysql-connector-j"}));
  const Path file = write("src/main/resources/application.yml", R"(# Stock
spring.datasource.dynamic:
  primary: stock
  druid:
    initial-size: 2
    max-active: 37
    max-wait: 45000 # as agreed
  datasource:
    archive:
      url: jdbc:mysql://archive.invalid/archive
      druid.max-active: 5
      password: hunter2
    stock:
      url: jdbc:mysql://stock.invalid/stock?socketTimeout=90000
      username: shop
      password: hunter2
mybatis.config-location: classpath:mybatis.xml)");
  const Json stock = pool_of({"."}, "stock");
  EXPECT_EQ(stock.at("libraries"),
            Json::parse(R"({"com.alibaba:druid": "1.2.14", "com.mysql:mysql-connector-j": "8.0.33"})"));
  EXPECT_EQ(stock.at("settings").at("maxActive"), 37);
  EXPECT_EQ(stock.at("settings").at("maxWait"), 45000);
  EXPECT_FALSE(stock.at("settings").contains("proxyFilters"));
  EXPECT_EQ(written("archive").at("settings").at("maxActive"), 5);
  EXPECT_LT(output.find("stock is druid"), output.find("archive is druid"));
  EXPECT_FALSE(exists(folder / "target"));

  permissions(file, std::filesystem::perms::owner_read);
  EXPECT_THAT(patch(".").text, Not(HasSubstr("mybatis")));
  EXPECT_THAT(read_file(file), AllOf(HasSubstr("# Stock\n"), HasSubstr("# as agreed\n")));
  for (const Json& pool : {pool_of({file}, "stock"), written("archive")}) {
    EXPECT_EQ(pool.at("settings").at("maxWait"), 10000);
    EXPECT_EQ(pool.at("connection").at("socketTimeout"), 30000);
  }
}

TEST_F(SpringProjects, MayHaveModulesAndValuesThatTheBuildFillsIn) {
  write("pom.xml",
        pom("all", "2.7.18", {},
            "<packaging>pom</packaging><modules><module>data</module><module>web</module></modules>"
            "<properties><stage>live</stage></properties>"));
  write("data/pom.xml",
        pom("data", "", {kJdbcStarter, "com.alibaba:druid:1.2.14", "com.mysql:mysql-connector-j"}));
  write("web/pom.xml", pom("web", "", {"example:data:1"}));
  write("web/src/main/resources/application.yml", "spring.profiles.active: @stage@\n");
  const Path file =
      write("data/src/main/resources/application-live.properties",
            "spring.datasource.type=com.alibaba.druid.pool.DruidDataSource\r\n"
            "spring.datasource.druid.max-active=50\r\nspring.datasource.url=jdbc:mysql://h/d\r\n"
            "spring.datasource.username=shop\r\nspring.datasource.password=hunter2");
  // Without Druid's starter, nothing binds its keys.
  EXPECT_FALSE(pool_of({"."}).contains("settings"));
  EXPECT_THAT(output, HasSubstr("application-live.properties:2: spring.datasource.druid.max-active: the pool "
                                "that Spring Boot makes has 8"));
  EXPECT_THAT(patch("web").notes, testing::Contains(HasSubstr("no key of this application's sets maxWait")));
  EXPECT_THAT(read_file(file), HasSubstr("//h/d?connectTimeout=5000&socketTimeout=30000\r\n"));
}

TEST_F(SpringProjects, ThatCannotBeResolvedGetTheBuildToolsOwnWords) {
  write("pom.xml", pom("broken", "2.7.18", {kJdbcStarter, "com.zaxxer:HikariCP:0.0.404"}));
  const Path file = write("src/main/resources/application.yml", "spring.datasource.url: jdbc:mariadb://h/d");
  EXPECT_THAT(refusal_of({file}),
              AllOf(HasSubstr("[ERROR]"), HasSubstr("HikariCP:jar:0.0.404"), HasSubstr("--no-project")));
  EXPECT_EQ(pool_of({file, "--no-project"}).at("driver"), "hikaricp");
  write("mvnw", "#!/bin/sh\r\necho the wrapper ran; exit 1\r\n");
  write(".mvn/wrapper/maven-wrapper.properties", "");
  EXPECT_THAT(refusal_of({"."}), HasSubstr("the wrapper ran"));
}

/// The build tool, and the version of Spring Boot.
class StartedApplications : public DryAudit, public testing::WithParamInterface<std::string> {};

// It prints the value of each setting that its arguments name.
constexpr const char* kApplication = R"(package example;
@org.springframework.boot.autoconfigure.SpringBootApplication
public class App {
  public static void main(String[] names) throws Exception {
    Object pool = org.springframework.boot.SpringApplication.run(App.class).getBean(javax.sql.DataSource.class);
    org.springframework.beans.BeanWrapper bean = new org.springframework.beans.BeanWrapperImpl(pool);
    for (String name : names) System.out.println("holds " + name + "=" + bean.getPropertyValue(name) + ";");
    System.out.println("holds " + pool.getClass().getProtectionDomain().getCodeSource().getLocation());
    System.exit(0);
  }
})";

TEST_P(StartedApplications, HoldWhatTheAuditRead) {
  const std::string boot = replaced(GetParam().substr(GetParam().find('_') + 1), "_", ".");
  const std::string connector = "org.mariadb.jdbc:mariadb-java-client";
  const Path maven = write("pom.xml", pom("app", boot, {kJdbcStarter, connector},
                                          "<properties><java.version>8</java.version></properties>"));
  write("src/main/java/example/App.java", kApplication);
  write("src/main/resources/application.yml", R"(spring:
  profiles.active: live
  datasource:
    url: jdbc:mariadb://db.invalid/shop
    hikari: {maximum-pool-size: 4, connection-timeout: 4000}
    tomcat: {max-active: 4, max-wait: 4000}
)");
  write("src/main/resources/application-live.properties",
        "spring.datasource.hikari.maximumPoolSize=${SIZE}\nspring.datasource.tomcat.maxActive=${SIZE}");
  write("config/application.properties",
        "spring.datasource.hikari.minimum-idle=3\nspring.datasource.tomcat.min-idle=3");
  variables["SIZE"] = "7";
  run_to_end({.arguments = {find_maven(), "-B", "-q",
                            "-Dmaven.repo.local=" + (*cache_folder() / "maven-repository").string(),
                            "compile", "dependency:build-classpath", "-Dmdep.outputFile=target/class-path"},
              .folder = folder},
             10min);
  const std::string class_path = "target/classes:" + read_file(folder / "target/class-path");
  if (GetParam().starts_with("gradle")) {
    remove(maven);
    write("build.gradle",
          fmt::format("plugins {{ id 'java' }}\nrepositories {{ mavenCentral() }}\ndependencies {{\n"
                      "implementation platform('org.springframework.boot:spring-boot-dependencies:{}')\n"
                      "implementation '{}'\nruntimeOnly '{}'\n}}",
                      boot, kJdbcStarter, connector));
    variables["POOLCHAOS_INSTALLER"] = kSource / "scripts/install";
  }

  const Json pool = pool_of({"."});
  const bool is_tomcat = boot.starts_with("1.");
  EXPECT_EQ(pool.at("driver"), is_tomcat ? "tomcat-jdbc" : "hikaricp");
  EXPECT_EQ(pool.at("settings").at(is_tomcat ? "maxActive" : "maximumPoolSize"), 7);
  EXPECT_EQ(pool.at("settings").at(is_tomcat ? "minIdle" : "minimumIdle"), 3);
  Names start{*find_program("java"), "--add-opens=java.base/java.lang=ALL-UNNAMED", "-cp", class_path,
              "example.App"};
  std::ranges::copy(keys_of(pool.at("settings")), std::back_inserter(start));
  const std::string held = run_to_end({.arguments = start, .environment = variables, .folder = folder}, 2min);
  for (const auto& [name, value] : pool.at("settings").items())
    EXPECT_THAT(held, HasSubstr(fmt::format("holds {}={};", name, replaced(to_text(value), "\"", ""))));
  EXPECT_THAT(held, HasSubstr("-" + pool.at("libraries").front().get<std::string>() + ".jar"));
  EXPECT_THAT(class_path,
              HasSubstr(fmt::format("client-{}.jar", pool.at("libraries").value(connector, "?"))));
}

INSTANTIATE_TEST_SUITE_P(By, StartedApplications,
                         testing::Values("maven_1_5_22_RELEASE", "maven_2_7_18", "maven_3_5_16",
                                         "maven_4_0_0", "gradle_3_5_16"),
                         kNamedByValue);

}  // namespace
}  // namespace poolchaos
