// What a program's run may be said to show.

#include "tests/support/programs.hpp"

namespace poolchaos {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

/// MariaDB's client library. `connect` takes whether to use TLS, and the client's flags.
const std::string kMysqlClient = R"(
import ctypes, time
lib = ctypes.CDLL("libmariadb.so.3")
lib.mysql_init.restype = lib.mysql_stmt_init.restype = lib.mysql_real_connect.restype = ctypes.c_void_p
def connect(tls=False, flags=0):
    db = ctypes.c_void_p(lib.mysql_init(None))
    if tls: lib.mysql_ssl_set(db, None, None, None, None, None)
    assert lib.mysql_real_connect(db, b"db.test", b"poolchaos", b"poolchaos", None, 3306, None, ctypes.c_ulong(flags))
    return db
def prepare(db):
    statement = ctypes.c_void_p(lib.mysql_stmt_init(db))
    assert lib.mysql_stmt_prepare(statement, b"DO 1", ctypes.c_ulong(4)) == 0
    return statement
)";

const std::string kOneSecond = R"("checks": [{"kind": "bounded", "within": "1s"}])";
const std::string kLateDrop = R"("faults": [{"kind": "drop", "at": "1500ms", "for": "3s"}], )";

class ProgramEvidence : public Programs {
 protected:
  int exec_python(const std::string& members, const std::string& code) {
    return exec(members, {"--", "/usr/bin/python3", "-c", kMysqlClient + code});
  }
};

TEST_F(ProgramEvidence, AHungPingOrCommitFailsUnderTls) {
  EXPECT_EQ(exec_python(R"("servers": {"a": {"tls": true}}, )" + kLateDrop + kOneSecond,
                        "db = connect(True); time.sleep(2); lib.mysql_ping(db)"),
            1);
  EXPECT_GT(result_of("python3").at("waits").at(0).at("duration_s"), 1.5);

  EXPECT_EQ(exec(R"("servers": {"a": {"engine": "postgresql", "tls": true}}, )" + kLateDrop + kOneSecond,
                 {"--", "psql", "-c", "BEGIN", "-c", "\\! sleep 2", "-c", "COMMIT"}),
            1);
  EXPECT_GT(result_of("psql").at("waits").at(0).at("duration_s"), 1.5);
}

TEST_F(ProgramEvidence, AnErrorInALaterPacketOfAnAnswerCounts) {
  EXPECT_EQ(exec(R"("servers": {"a": {"engine": "postgresql"}}, "checks": [{"kind": "succeeds"}])",
                 {"--", "psql", "-c",
                  "DO $$ BEGIN RAISE NOTICE 'first'; PERFORM pg_sleep(0.02); PERFORM 1 / 0; END $$", "-c",
                  "SELECT 1"}),
            1);
  EXPECT_THAT(output, HasSubstr("with error 22012"));
}

TEST_F(ProgramEvidence, AStatementCloseOrAGoodbyeIsNoHang) {
  for (const auto& [tls, options] :
       {std::pair{"false", "False"}, {"false", "False, 32"}, {"true", "True"}, {"true", "True, 32"}}) {
    EXPECT_EQ(
        exec_python(
            fmt::format(
                R"("servers": {{"a": {{"tls": {}}}}}, "checks": [{{"kind": "bounded", "within": "1s"}}, {{"kind": "succeeds"}}])",
                tls),
            fmt::format(R"(
db = connect({})
for statement in [prepare(db) for _ in range(3)]: lib.mysql_stmt_close(statement)
time.sleep(1.2); lib.mysql_close(db); time.sleep(0.2))",
                        options)),
        0)
        << options << output;
  }
}

TEST_F(ProgramEvidence, ALostMessageThatMayNeedNoAnswerIsUndecided) {
  EXPECT_EQ(exec_python(R"("servers": {"a": {"tls": true}}, )" + kLateDrop + kOneSecond,
                        "statement = prepare(connect(True)); time.sleep(2); lib.mysql_stmt_close(statement); "
                        "time.sleep(1.5)"),
            3);
  EXPECT_THAT(output, HasSubstr("cannot know whether that message has an answer"));
}

TEST_F(ProgramEvidence, APostgresqlCancelIsNoFailedCall) {
  EXPECT_EQ(exec(R"("checks": [{"kind": "succeeds", "max_errors": 1}])",
                 {"--engine", "postgresql", "--", "sh", "-c",
                  "timeout -s INT 2 psql -c 'SELECT pg_sleep(9)'; true"}),
            0);
  EXPECT_THAT(output, HasSubstr("canceling statement"));
  EXPECT_EQ(result_of("sh").at("workloads").at("wire").at("errors"), 1)
      << "the statement, and not its cancel";
}

TEST_F(ProgramEvidence, ASlowConnectIsACallOnlyForAProgramWithOneConnection) {
  const std::string members =
      R"("faults": [{"kind": "drop", "at": "1500ms", "for": "3s", "flows": "new"}], )" + kOneSecond;
  EXPECT_EQ(exec_python(members, "lib.mysql_close(connect()); time.sleep(2); connect()"), 1);
  EXPECT_EQ(exec_python(members, "kept = connect(); time.sleep(2); connect()"), 3);
  EXPECT_THAT(output, AllOf(HasSubstr("cannot know whether a caller was waiting"), Not(HasSubstr("hung"))));
}

TEST_F(ProgramEvidence, AProgramThatSleptThroughTheFaultPassesNothingButTheTimeBefore) {
  const std::string members = R"("faults": [{"kind": "drop", "at": "1500ms", "for": "300ms"}],
      "checks": [{"kind": "bounded", "within": "1s"}, {"kind": "succeeds", "until": "1400ms"}])";
  EXPECT_EQ(exec_python(members, "db = connect(); time.sleep(2); prepare(db)"), 3);
  EXPECT_EQ(result_of("python3").at("checks").at(0).at("message"),
            R"(the program never used the database while fault "drop" was in force)");
  EXPECT_EQ(result_of("python3").at("checks").at(1).at("verdict"), "pass");
  EXPECT_EQ(exec_python(members, "db = connect()\nfor _ in range(40): time.sleep(0.05); prepare(db)"), 0);
}

TEST_F(ProgramEvidence, APoolThatOnlyPingsHasNotBeenTested) {
  EXPECT_EQ(
      exec_python(
          R"("faults": [{"kind": "drop", "at": "1500ms", "for": "300ms"}], )" + kOneSecond,
          "pool = [connect(), connect()]\nfor _ in range(60): time.sleep(0.05); lib.mysql_ping(pool[0])"),
      3);
  EXPECT_THAT(output, HasSubstr("only pings"));
}

TEST_F(ProgramEvidence, AScenarioWhosePointIsAStepIsNotPassedWithoutIt) {
  EXPECT_EQ(poolchaos({"exec", "gate/runaway-statement", "--clock", "real", "--engine", "postgresql", "--",
                       "psql", "-c", "SELECT 1"}),
            3);
  EXPECT_THAT(output, HasSubstr(R"(the "slow" step of workload "report")"));
}

TEST_F(ProgramEvidence, TheExitStatusIsShownRecordedAndJudged) {
  EXPECT_EQ(
      exec(
          R"("checks": [{"kind": "exits", "status": 7}, {"kind": "exits"}, {"kind": "exits", "status": 7, "within": "100ms"}])",
          {"--junit", "junit.xml", "--", "sh", "-c", "mariadb -u poolchaos -e 'DO SLEEP(0.5)'; exit 7"}),
      1);
  const Json stored = result_of("sh");
  EXPECT_EQ(stored.at("exit").at("status"), 7);
  Names verdicts;
  for (const Json& check : stored.at("checks")) verdicts.push_back(check.at("verdict"));
  EXPECT_EQ(join(verdicts), "pass, fail, fail");
  for (const std::string& text :
       {output, read_file(folder / "junit.xml"), read_file(folder / "poolchaos-out/report.html")})
    EXPECT_THAT(text, HasSubstr("ote: the program exited with status 7"));

  EXPECT_EQ(exec_python(R"("duration": "2s", "checks": [{"kind": "exits"}])", "connect(); time.sleep(60)"),
            1);
  EXPECT_THAT(output, HasSubstr("still running after"));
}

/// It answers each request with the statement's success, if the path is /db.
const std::string kWebService = R"(
import http.server
db = connect()
class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path == "/db": prepare(db)
        self.send_response(200); self.end_headers()
http.server.HTTPServer(("127.0.0.1", 8080), Handler).serve_forever()
)";

TEST_F(ProgramEvidence, AServiceIsTestedOnlyByRequestsThatReachTheDatabaseAndGetsNoAdvice) {
  const auto requests_to = [](const std::string& path) {
    return R"("duration": "3s", "faults": [{"kind": "drop", "at": "500ms"}], )" + kOneSecond +
           R"(, "workload": [{"name": "w", "every": "200ms", "until": "1s", "steps": [{"http": "http://localhost:8080)" +
           path + "\"}]}]";
  };
  EXPECT_EQ(exec_python(requests_to("/health"), kWebService), 3);
  EXPECT_THAT(output, HasSubstr("never used the database"));
  EXPECT_EQ(exec_python(requests_to("/db"), kWebService), 1);
  const Json findings = result_of("python3").at("checks").at(0).at("findings");
  EXPECT_THAT(to_text(findings), AllOf(HasSubstr("dropped"), Not(HasSubstr("advice"))));
}

TEST_F(ProgramEvidence, ACallStartsAgainAfterARequestThatFails) {
  const std::string service = R"(
import http.server
class Handler(http.server.BaseHTTPRequestHandler):
    paths = []
    def do_GET(self):
        self.paths.append(self.path)
        print("asked:", *self.paths, flush=True)
        self.send_response(503 if len(self.paths) == 2 else 200)
        self.end_headers()
http.server.HTTPServer(("127.0.0.1", 8080), Handler).serve_forever()
)";
  EXPECT_EQ(
      exec_python(
          R"("checks": [{"kind": "succeeds"}], "workload": [{"name": "w", "retry": {"attempts": 2}, "steps": [
    {"http": "http://localhost:8080/a"}, {"http": "http://localhost:8080/b"}, {"http": "http://localhost:8080/c"}]}])",
          service),
      0);
  EXPECT_THAT(output, HasSubstr("asked: /a /b /a /b /c\n"));
}

}  // namespace
}  // namespace poolchaos
