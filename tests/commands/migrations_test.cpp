// A patch's timeouts do not reach a project's migrations.

#include "harness/host/toolchains/toolchain.hpp"
#include "harness/os/cache.hpp"
#include "tests/commands/dry_audit.hpp"

namespace poolchaos {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::HasSubstr;
using testing::Not;

class Migrations : public DryAudit {
 protected:
  Changes changes_for(const std::string& name, const std::string& text) const {
    const auto application = open_java_application(write(name, text), {});
    application->try_out({{application->pools.front().name, {{"timeouts", {{"socket", "30s"}}}}}});
    return application->changes();
  }
};

TEST_F(Migrations, OutlastTheSocketTimeoutThatThePoolGets) {
  write("pom.xml", pom("app", "3.5.16",
                       {kJdbcStarter, "org.postgresql:postgresql", "org.flywaydb:flyway-database-postgresql",
                        "org.liquibase:liquibase-core"}));
  write("src/main/resources/application.yml", R"(spring:
  liquibase.change-log: classpath:changes.sql
  flyway: {baseline-on-migrate: true, baseline-version: 0}
  datasource:
    url: ${POOLCHAOS_JDBC_URL:jdbc:postgresql://db.invalid/shop}
    username: ${POOLCHAOS_USER:shop}
    password: ${POOLCHAOS_PASSWORD:hunter2}
)");
  write("src/main/resources/db/migration/V1__long.sql", "SELECT pg_sleep(3);");
  write("src/main/resources/changes.sql", "--liquibase formatted sql\n--changeset a:1\nSELECT pg_sleep(3);");
  write("src/main/java/example/App.java", R"java(package example;
@org.springframework.boot.autoconfigure.SpringBootApplication
public class App {
  public static void main(String[] none) throws Exception {
    var pool = org.springframework.boot.SpringApplication.run(App.class).getBean(javax.sql.DataSource.class);
    System.out.println("migrated, and the pool waits " + pool.getConnection().getNetworkTimeout());
    System.exit(0);
  }
})java");
  const Changes changes = patch(".", {{"socket", "2s"}});
  EXPECT_THAT(changes.notes,
              AllOf(Contains(HasSubstr("Flyway gets a connection")), Contains(HasSubstr("Liquibase gets"))));
  EXPECT_THAT(changes.patch, HasSubstr("\n   datasource:\n")) << "it has context";
  run_to_end({.arguments = {find_maven(), "-B", "-q",
                            "-Dmaven.repo.local=" + (*cache_folder() / "maven-repository").string(),
                            "compile", "dependency:build-classpath", "-Dmdep.outputFile=target/class-path"},
              .folder = folder},
             5min);
  EXPECT_EQ(poolchaos({"test", "--engine", "postgresql", "--", "java", "-XX:TieredStopAtLevel=1", "-cp",
                       "target/classes:" + read_file(folder / "target/class-path"), "example.App"}),
            0);
  EXPECT_THAT(output, AllOf(HasSubstr("Successfully applied 1 migration"),
                            HasSubstr("migrated, and the pool waits 2000")));
}

TEST_F(Migrations, KeepTheConnectionThatTheyHadOrThereIsNoPatch) {
  const std::string start = "spring.flyway.locations=db\nspring.datasource.username=shop\n";
  const std::string url = "spring.datasource.url=jdbc:postgresql://h/d";
  const auto text_for = [&](const std::string& keys) {
    return changes_for("application.properties", start + keys + "\n").text;
  };
  EXPECT_THAT(text_for(url + "\nspring.datasource.hikari.data-source-properties.currentSchema=shop"),
              HasSubstr("spring.flyway.url=${spring.datasource.url}?currentSchema=shop\n"));
  EXPECT_THAT(text_for(url + "?socketTimeout=900"),
              HasSubstr("spring.flyway.url=${spring.datasource.url}&socketTimeout=900\n"));
  for (const char* own : {"\nspring.flyway.url=jdbc:postgresql://other/d", "\nspring.flyway.enabled=false"})
    EXPECT_THAT(text_for(url + own), Not(HasSubstr("flyway")));

  const Changes refused =
      changes_for("application.properties", start + url + "\nspring.datasource.hikari.schema=shop\n");
  EXPECT_EQ(refused.patch, "");
  EXPECT_THAT(refused.notes, Contains(HasSubstr("would lose the pool's spring.datasource.hikari.schema")));
}

TEST_F(Migrations, OfQuarkusGetAnAccountInTheirProfile) {
  EXPECT_THAT(changes_for("application.properties", R"(quarkus.flyway.migrate-at-start=true
%prod.quarkus.datasource.jdbc.url=jdbc:postgresql://h/d
%prod.quarkus.datasource.username=shop
%prod.quarkus.datasource.password=hunter2
)")
                  .patch,
              AllOf(HasSubstr("+%prod.quarkus.flyway.jdbc-url=${quarkus.datasource.jdbc.url}\n"),
                    HasSubstr("+%prod.quarkus.flyway.username=${quarkus.datasource.username}\n"),
                    Not(HasSubstr("hunter2"))));
}

TEST_F(Migrations, GetNoUrlThatATestOnAnEmbeddedDatabaseWouldGoOnUsing) {
  write("pom.xml", replaced(pom("app", "3.5.16",
                                {kJdbcStarter, "org.postgresql:postgresql", "org.liquibase:liquibase-core",
                                 "com.h2database:h2"}),
                            "h2</artifactId>", "h2</artifactId><scope>test</scope>"));
  const Changes changes =
      changes_for("src/main/resources/application.properties",
                  "spring.datasource.url=jdbc:postgresql://h/d\nspring.datasource.username=shop\n");
  EXPECT_THAT(changes.patch, AllOf(HasSubstr("+spring.liquibase.user=${spring.datasource.username}"),
                                   Not(HasSubstr("liquibase.url"))));
  EXPECT_THAT(changes.notes, Contains(HasSubstr("The project also has H2")));
}

}  // namespace
}  // namespace poolchaos
