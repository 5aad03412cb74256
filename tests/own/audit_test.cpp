#include <csignal>

#include "tests/support/page_expectations.hpp"

namespace poolchaos {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class Audits : public Workspace {
 protected:
  Audits() { save_machines(); }

  double longest_hang(const std::string& scenario, const std::string& pool) const {
    const Json stored = Json::parse(read_file(folder / "poolchaos-out" / scenario / pool / "result.json"));
    double longest = 0;
    for (const Json& workload : stored.at("workloads"))
      longest = std::max(longest, workload.at("max_s").get<double>());
    return longest;
  }
};

TEST_F(Audits, ShowTheHangsOfATypicalHikariFileAndAFixForThem) {
  const std::string text =
      replaced(read_file(kSource / "tests/spring-service/src/main/resources/application.yml"),
               "${DB_PASSWORD:poolchaos}", "hunter2");
  EXPECT_EQ(poolchaos({"audit", write("application.yml", text), "--gate", "gate", "--property",
                       "spring.datasource.hikari.maximum-pool-size=4"}),
            1);
  EXPECT_NEAR(longest_hang("lost-request", "before"), 957, 33);
  EXPECT_GT(longest_hang("dead-connections", "before"), 7200);
  EXPECT_THAT(output, AllOf(HasSubstr("With the proposal, 0 of 9 scenarios exceed a budget."),
                            Not(HasSubstr("hunter2")), Not(HasSubstr("serverTimezone"))));
  EXPECT_THAT(output, AllOf(HasSubstr("40 s means 90 reconnects an hour"), HasSubstr("these are assumed")));
  EXPECT_THAT(output, HasSubstr("read-only-failover: settings.maxLifetime"));
  EXPECT_THAT(read_file(folder / "poolchaos-out/proposed.yml"), Not(HasSubstr("validation-timeout")))
      << "nothing needs it";
  EXPECT_LT(longest_hang("lost-request", "after"), 60);
  EXPECT_LT(longest_hang("dead-connections", "after"), 60);
  EXPECT_THAT(read_file(folder / "poolchaos-out/proposed.yml"),
              AllOf(HasSubstr("data-source-properties:\n"), HasSubstr("socketTimeout: ")));
  EXPECT_THAT(read_file(folder / "poolchaos-out/proposed.patch"),
              AllOf(HasSubstr("+        socketTimeout: "), Not(HasSubstr("hunter2"))));
  EXPECT_EQ(read_file(folder / "application.yml"), text);

  Browser browser(folder);
  expect_reads_well(browser, folder / "poolchaos-out/report.html");
  EXPECT_THAT(browser.evaluate("return texts('.lead .code pre').join()"),
              HasSubstr("+        socketTimeout: "));
  EXPECT_EQ(browser.evaluate("return texts('.matrix th').slice(1, 3)"), Json({"before", "after"}));
  EXPECT_GT(browser.evaluate("return all('.experiment .timeline').length"), 0);
}

TEST_F(Audits, APoolWithinItsBudgetsNeedsNoProposal) {
  EXPECT_EQ(poolchaos({"audit", "reference"}), 0);
  EXPECT_THAT(output, HasSubstr("As it is, 0 of 13 scenarios exceed a budget."));
  EXPECT_FALSE(exists(folder / "poolchaos-out/proposed.json"));
}

TEST_F(Audits, LeaveAnEarlierProposalAloneWhenThatIsWhatTheyAudit) {
  const std::string pool = R"({"version": 1, "driver": "command", "command": ["false"]})";
  const Path proposal = write("poolchaos-out/proposed.json", pool);
  EXPECT_EQ(poolchaos({"audit", proposal, "--jobs", "1"}), 2);
  EXPECT_THAT(output, HasSubstr("before its hello"));
  EXPECT_EQ(read_file(proposal), pool);
}

TEST_F(Audits, RefuseWhatTheyCannotJudge) {
  EXPECT_EQ(poolchaos({"audit", "reference", "--hang-budget", "1h"}), 2);
  EXPECT_THAT(output, HasSubstr("--hang-budget: the gate can judge"));
  EXPECT_EQ(poolchaos({"audit", "missing.yml"}), 2);
  EXPECT_THAT(output, HasSubstr("missing.yml"));
}

TEST_F(Audits, CountADataSourceThatTheyLeftOutInTheirLastLine) {
  write("application.yml", R"(spring.datasource:
  type: com.alibaba.druid.pool.DruidDataSource
  druid:
    master: {url: "jdbc:mariadb://a/d"}
    reports: {url: "jdbc:oracle:thin:@c"}
)");
  Running running(command({"audit", "application.yml"}));
  ASSERT_TRUE(running.wait_for("on the warp clock"));
  running.process->signal(SIGINT);
  running.wait();
  EXPECT_THAT(running.output,
              testing::ContainsRegex("\nNot tested: 1 of 2 data sources \\(reports\\)[^\n]*\n$"));
  EXPECT_EQ(poolchaos({"check", "application.yml"}), 0);
}

}  // namespace
}  // namespace poolchaos
