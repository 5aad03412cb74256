#include "tests/support/programs.hpp"

namespace poolchaos {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class LoginFaults : public OnEachEngine {
 protected:
  /// One call keeps its session through the fault, and the others must log in.
  int run_with(const std::string& fault, const std::string& server = "") {
    return run_on_engine(
        fmt::format(
            R"("workload": [{{"name": "old", "steps": [{{"wait": "1500ms"}}, "write", {{"wait": "2s"}}]}},
                       {{"name": "new", "at": "1500ms", "steps": ["write"]}}, {{"name": "later", "at": "3s", "steps": ["write"]}}],
          "faults": [{{"kind": "{}", "at": "1s", "for": "1500ms", "must_hit": true}}],
          "checks": [{{"kind": "succeeds"}}, {{"kind": "writes_intact"}}])",
            fault),
        "", server);
  }

  std::string diagnosis() const { return result().at("checks").at(0).value("diagnosis", ""); }
};

TEST_P(LoginFaults, ARotatedPasswordRefusesNewLoginsUntilItHeals) {
  ASSERT_EQ(run_with("rotate_password"), 1) << output;
  EXPECT_EQ(outcomes("old") + outcomes("new") + outcomes("later"), "oeo");
  EXPECT_THAT(diagnosis(), HasSubstr("Fault rotate_password had changed the password at 1 s"));
}

TEST_P(LoginFaults, AFullServerRefusesNewLoginsUntilItHeals) {
  ASSERT_EQ(run_with("server_full"), 1) << output;
  EXPECT_EQ(outcomes("old") + outcomes("new") + outcomes("later"), "oeo");
  EXPECT_THAT(diagnosis(), HasSubstr(engine() == "postgresql" ? "too many connections (error 53300)"
                                                              : "too many connections (error 1040)"));
}

TEST_P(LoginFaults, AreToldFromTheFaultUnderTls) {
  ASSERT_EQ(run_with("rotate_password", R"("tls": true)"), 1) << output;
  EXPECT_THAT(diagnosis(), HasSubstr("because the password was wrong."));
}

TEST_P(LoginFaults, AStalledConnectIsToldByItsPhase) {
  for (const auto& [fault, phase] :
       {std::pair{R"("kind": "drop")", "in its TCP handshake"},
        {R"("kind": "stall", "phase": "tls")", "in its TLS handshake"},
        {R"("kind": "stall", "phase": "login")", "in its login"},
        {R"("kind": "stall", "phase": "greeting")",
         engine() == "postgresql" ? "in its TLS handshake" : "before the server's greeting"}}) {
    EXPECT_EQ(
        run_on_engine(
            fmt::format(R"("workload": [{{"name": "w", "steps": ["read"]}}], "faults": [{{{}, "at": "0s"}}],
                                           "checks": [{{"kind": "succeeds"}}])",
                        fault),
            R"("timeouts": {"connect": "1500ms"})", R"("tls": true)"),
        1);
    EXPECT_THAT(diagnosis(), HasSubstr(std::string("Connection 1 stopped ") + phase)) << fault;
  }
}

INSTANTIATE_TEST_SUITE_P(On, LoginFaults, testing::Values("mariadb", "mysql", "postgresql"), kNamedByValue);

class LoginFaultsOfPrograms : public Programs {
 protected:
  /// A service that runs a client for each request.
  int exec_with(const std::string& server, const std::string& fault, const std::string& client) {
    write("serve.py", R"(import http.server, subprocess, sys
class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        done = subprocess.run(sys.argv[1], shell=True, capture_output=True, timeout=20)
        self.send_response(500 if done.returncode else 200)
        self.end_headers()
        self.wfile.write(done.stderr)
http.server.HTTPServer(("127.0.0.1", 8080), Handler).serve_forever()
)");
    return exec(
        fmt::format(
            R"("servers": {{"a": {{{}}}}}, "faults": [{{{}, "at": "1s", "for": "1500ms"}}], "checks": [{{"kind": "succeeds"}}],
        "workload": [{{"name": "w", "every": "1500ms", "until": "4s", "steps": [{{"http": "http://localhost:8080/"}}]}}])",
            server, fault),
        {"--", "python3", "serve.py", client});
  }

  std::string diagnosis() const { return result_of("python3").at("checks").at(0).value("diagnosis", ""); }
  int errors() const { return result_of("python3").at("workloads").at("w").at("errors"); }
};

TEST_F(LoginFaultsOfPrograms, ABadCertificateFailsOnlyAClientThatVerifiesIt) {
  const std::string server = R"("engine": "postgresql", "tls": true)";
  const std::string verifies = "PGSSLMODE=verify-full PGSSLROOTCERT=$POOLCHAOS_CA psql -c 'SELECT 1'";
  for (const auto& [flaw, words] : {std::pair{"expired", "had been expired"},
                                    {"untrusted", "unknown authority"},
                                    {"wrong_name", "another name"}}) {
    EXPECT_EQ(exec_with(server, fmt::format(R"("kind": "certificate", "becomes": "{}")", flaw), verifies), 1)
        << output;
    EXPECT_EQ(errors(), 1);
    EXPECT_THAT(diagnosis(), HasSubstr(words));
  }
  EXPECT_EQ(exec_with(server, R"("kind": "certificate", "becomes": "renewed")", verifies), 0) << output;
  EXPECT_EQ(exec_with(server, R"("kind": "certificate")", "PGSSLMODE=require psql -c 'SELECT 1'"), 0)
      << output;
  EXPECT_THAT(output, HasSubstr("it does not verify the server's certificate"));
}

TEST_F(LoginFaultsOfPrograms, EachOtherServerTakesItsNewCertificateAtOnce) {
  for (const auto& [server, client] :
       {std::pair{R"("engine": "mariadb", "tls": true)",
                  "mariadb -u $POOLCHAOS_USER --ssl-ca=$POOLCHAOS_CA --ssl-verify-server-cert -e 'SELECT 1'"},
        {R"("engine": "redis", "tls": true)", "redis-cli -e -h db.test --tls --cacert $POOLCHAOS_CA PING"},
        {R"("engine": "http", "tls": true, "routes": {"GET /": {}})", "curl -sSf https://db.test/"}}) {
    EXPECT_EQ(exec_with(server, R"("kind": "certificate")", client), 1) << output;
    EXPECT_EQ(errors(), 1) << server;
    EXPECT_THAT(diagnosis(), HasSubstr("had been expired"));
  }
}

TEST_F(LoginFaultsOfPrograms, OneThatReadsThePasswordAgainGetsThroughARotation) {
  const std::string server = R"("engine": "postgresql")";
  EXPECT_EQ(exec_with(server, R"("kind": "rotate_password")",
                      "PGPASSWORD=$(cat $POOLCHAOS_PASSWORD_FILE) psql -c 'SELECT 1'"),
            0)
      << output;
  EXPECT_EQ(exec_with(server, R"("kind": "rotate_password")", "psql -c 'SELECT 1'"), 1);
  EXPECT_THAT(diagnosis(), AllOf(HasSubstr("(error 28P01)"), HasSubstr("Read the password again")));
}

TEST_F(LoginFaultsOfPrograms, RedisRefusesLoginsAndTakesThemAgain) {
  const std::string client =
      "redis-cli -u $REDIS_URL GET k 2>&1 | grep -c -e WRONGPASS -e 'max number' -e Error | grep -qx 0";
  for (const auto& [kind, words] :
       {std::pair{"rotate_password", "WRONGPASS"}, {"server_full", "too many connections"}}) {
    EXPECT_EQ(exec_with(R"("engine": "redis")", fmt::format(R"("kind": "{}")", kind), client), 1) << output;
    EXPECT_EQ(errors(), 1);
    EXPECT_THAT(diagnosis(), HasSubstr(words));
  }
}

TEST_F(LoginFaultsOfPrograms, ABundledPoolIsNotSaidToPassACertificateThatItNeverChecks) {
  EXPECT_NE(
      run(R"("servers": {"a": {"tls": true}}, "workload": [{"name": "w", "steps": ["read"]}], "faults": [{"kind": "certificate", "at": "0s"}])"),
      0);
  EXPECT_THAT(output, HasSubstr("the bundled drivers verify no certificate"));
}

}  // namespace
}  // namespace poolchaos
