#include "tests/support/programs.hpp"

namespace poolchaos {
namespace {

using testing::HasSubstr;

class AnswersOfPools : public OnEachEngine {
 protected:
  /// That of the check that nobody asked for; empty if it is not in the result.
  std::string complaint() const {
    const Json last = result().at("checks").back();
    return last.at("kind") == "own_answers" ? last.at("message") : "";
  }
};

TEST_P(AnswersOfPools, AReplyThatIsLeftUnreadFailsUnasked) {
  const std::string members =
      R"("workload": [{"name": "w", "every": "700ms", "until": "3s", "steps": ["read"]}],
      "faults": [{"kind": "freeze", "at": "600ms", "for": "500ms"}])";
  const std::string pool = R"("max_size": 1, "timeouts": {"socket": "200ms"})";
  EXPECT_EQ(run_on_engine(members, pool + R"(, "defects": ["stale_reply"])"), 1) << output;
  EXPECT_THAT(complaint(),
              testing::MatchesRegex(
                  "a read sent [0-9]+ ms after the fault had ended got the answer of a read sent "
                  "[0-9]+ ms after the server stopped answering \\(the first of 3 such answers\\)"));
  EXPECT_EQ(run_on_engine(members + R"(, "expect_fail": {"p": ["own_answers"]})",
                          pool + R"(, "defects": ["stale_reply"])"),
            0);
  EXPECT_EQ(run_on_engine(members, pool), 0);
  EXPECT_EQ(complaint(), "");
}

TEST_P(AnswersOfPools, AnEmptyReplyFailsEvenIfNoCallHasHadItsOwn) {
  // The ping at each borrow takes the reply before its own, and leaves its own, which is empty, to the write.
  const std::string members = R"("workload": [{"name": "first", "steps": ["read"]},
                   {"name": "w", "at": "1500ms", "every": "500ms", "until": "2200ms", "steps": ["write"]}],
      "faults": [{"kind": "freeze", "on": {"workload": "first", "before": "query"}, "for": "500ms"}])";
  const std::string pool =
      R"("max_size": 1, "timeouts": {"socket": "200ms"}, "settings": {"validate_after_idle": "100ms"})";
  EXPECT_EQ(run_on_engine(members, pool + R"(, "defects": ["stale_reply"])"), 1) << output;
  EXPECT_THAT(complaint(), HasSubstr("got the answer of another call"));
  EXPECT_EQ(run_on_engine(members, pool), 0) << output;
}

TEST_P(AnswersOfPools, SettingsThatAFailedCallLeftFailUnlessItMeantToLeaveThem) {
  const std::string set =
      engine() == "postgresql" ? "SET TimeZone = 'Etc/GMT-9'" : "SET time_zone = '+09:00'";
  const auto run_with = [&](const std::string& second_step) {
    return run_on_engine(
        fmt::format(R"("workload": [{{"name": "w", "every": "1s", "until": "2s", "steps": ["read"]}},
        {{"name": "tenant", "at": "300ms", "steps": [{{"query": "{}"}}, {}]}}])",
                    set, second_step),
        R"("max_size": 1)");
  };
  EXPECT_EQ(run_with(R"({"slow": "5s", "timeout": "200ms"})"), 1) << output;
  EXPECT_THAT(complaint(), testing::ContainsRegex("a read sent at 1 s ran with the settings that a slow "
                                                  "statement sent at 300 ms had left: [tT]ime_?[zZ]one = "));
  EXPECT_EQ(run_with(R"("read")"), 0) << output;
}

INSTANTIATE_TEST_SUITE_P(On, AnswersOfPools, testing::Values("mariadb", "mysql", "postgresql"),
                         kNamedByValue);

class TransactionsOfPools : public AnswersOfPools {};

TEST_P(TransactionsOfPools, OneThatIsLeftOpenFailsTheNextReadOrWrite) {
  for (const char* step : {"read", "write"}) {
    for (const char* failing : {R"({"slow": "5s", "timeout": "200ms"})", R"({"wait": "400ms"}, "read")"}) {
      const std::string members =
          fmt::format(R"("workload": [{{"name": "first", "steps": [{{"transaction": ["write", {}]}}]}},
          {{"name": "next", "at": "800ms", "steps": ["{}"]}}])",
                      failing, step);
      const std::string pool = R"("max_size": 1, "timeouts": {"transaction": "300ms"})";
      EXPECT_EQ(run_on_engine(members, pool + R"(, "defects": ["skip_rollback"])"), 1) << output;
      EXPECT_EQ(complaint(), fmt::format("a {} sent at 800 ms ran inside the open transaction of another "
                                         "call, a transaction sent at 0 s",
                                         step));
      EXPECT_EQ(run_on_engine(members, pool), 0) << output;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(On, TransactionsOfPools, testing::Values("mariadb", "postgresql"), kNamedByValue);

class AnswersOfServices : public Programs {
 protected:
  /// From its sixth request on, it gives the answer in `wrong`, a Python expression.
  int exec_with(const std::string& wrong, const std::string& requests) {
    write("serve.py", fmt::format(R"(import http.server, os, socket
asked = []
class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        with socket.create_connection(("db.test", 6379)) as server:
            server.sendall(b"*2\r\n$3\r\nGET\r\n$1\r\nk\r\n")
            server.recv(100)
        asked.append(self.path.split("/")[-1])
        self.send_response(200)
        self.end_headers()
        self.wfile.write((asked[-1] if len(asked) < 6 else {}).encode())
http.server.HTTPServer(("127.0.0.1", 8080), Handler).serve_forever()
)",
                                  wrong));
    return exec(
        fmt::format(
            R"("servers": {{"a": {{"engine": "redis"}}}}, "checks": [{{"kind": "bounded", "within": "5s"}}],
        "workload": [{{"name": "w", "every": "200ms", "until": "1500ms", "steps": [{}]}}])",
            requests),
        {"--", "python3", "serve.py"});
  }
};

TEST_F(AnswersOfServices, AnotherCallsValueIsAMixUpAndAnyOtherWrongAnswerIsNot) {
  const std::string unique =
      R"({"http": {"url": "http://localhost:8080/echo/{unique}", "expect": {"contains": "{unique}"}}})";
  EXPECT_EQ(exec_with("asked[-2]", unique), 1) << output;
  EXPECT_THAT(output,
              HasSubstr(R"(sent at 1 s got the answer of a request of the workload "w" sent at 800 ms)"));
  EXPECT_EQ(exec_with("'try later'", unique), 0) << output;
}

TEST_F(AnswersOfServices, TheAnswerOfASiblingIsAMixUpWithOrWithoutAnExpectation) {
  for (const char* requests :
       {R"({"http": "http://localhost:8080/user/ada"}, {"http": "http://localhost:8080/user/grace"})",
        R"({"http": {"url": "http://localhost:8080/user/ada", "expect": {"contains": "ada"}}},
                                  {"http": {"url": "http://localhost:8080/user/grace", "expect": {"contains": "grace"}}})"}) {
    EXPECT_EQ(exec_with("asked[-2]", requests), 1) << output;
    EXPECT_THAT(output, HasSubstr("got the answer of another call: \"ada\""));
    EXPECT_EQ(exec_with("'try later'", requests), 0) << output;
  }
  EXPECT_EQ(exec_with("'login'",
                      R"({"http": "http://localhost:8080/orders"}, {"http": "http://localhost:8080/login"})"),
            0)
      << "a login page may stand in for any other";
}

}  // namespace
}  // namespace poolchaos
