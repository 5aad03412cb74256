#include <set>

#include "harness/history/history.hpp"
#include "tests/support/programs.hpp"

// A whole service, with its dependencies, its login and its named requests.

namespace poolchaos {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

/// A copy of examples/service, in a folder other than the one that poolchaos runs in.
class Services : public Programs {
 protected:
  Services() {
    use_python_examples();
    copy(kSource / "examples/service", folder / "office");
  }

  int drive(const std::string& members, const Names& options = {}) {
    write("office/poolchaos.json", to_text(service, 2));
    return exec(members, joined({"--app", "office/poolchaos.json"}, options));
  }

  /// Requests at 0 s and 2 s, under that fault from 1 s on.
  static std::string under(const std::string& fault,
                           const std::string& check = R"("kind": "bounded", "within": "2500ms")") {
    return fmt::format(R"("workload": [{{"name": "w", "every": "2s", "until": "3s", "steps": ["write"]}}],
      "faults": [{{{}, "at": "1s"}}], "checks": [{{{}}}], "duration": "20s")",
                       fault, check);
  }

  std::string all_output() const {
    std::string text = output;
    for (const auto& file : std::filesystem::recursive_directory_iterator(folder / "poolchaos-out"))
      text += file.is_regular_file() ? read_file(file) : "";
    return text;
  }

  const std::string healthy =
      R"("workload": [{"name": "w", "steps": ["write"]}], "checks": [{"kind": "succeeds"}, {"kind": "writes_intact"}])";
  Json service = Json::parse(read_file(kSource / "examples/service/poolchaos.json"));
};

TEST_F(Services, ArePreparedLoggedInAndSentEveryRequest) {
  EXPECT_EQ(drive(healthy, {"--dependency", "db"}), 0) << output;
  EXPECT_THAT(output, AllOf(HasSubstr("all 3 calls succeeded"), HasSubstr("agree with 1 write")));
  EXPECT_EQ(result_of("db").at("uses"),
            Json::parse(R"({"book": ["db", "mail"], "bookings": ["db"], "visits": ["cache"]})"));
  EXPECT_EQ(poolchaos({"report", "poolchaos-out"}), 0) << output;
}

TEST_F(Services, HaveEachDependencyBrokenInTurnAndTheOthersLeftAlone) {
  EXPECT_EQ(drive(under(R"("kind": "drop", "for": "6s")"), {"--jobs", "3"}), 1);
  for (const auto& [dependency, hung] : std::map<std::string, Names>{
           {"db", {"book", "bookings"}}, {"cache", {"visits"}}, {"mail", {"book"}}}) {
    const History history = load_history(folder / "poolchaos-out/s" / dependency / "history.jsonl");
    std::set<std::string> slow;
    for (const Call& call : history.calls.all()) {
      if (history.duration_of(call) > 1500ms) slow.insert(call.request.text());
    }
    EXPECT_THAT(slow, testing::ElementsAreArray(hung)) << dependency;
    EXPECT_THAT(to_text(result_of(dependency).at("checks")), HasSubstr("server " + dependency));
  }
}

TEST_F(Services, RunAScenarioOnceForTheDependencyThatItNames) {
  EXPECT_EQ(drive(under(R"("kind": "crash", "server": "cache")", R"("kind": "succeeds")")), 0) << output;
  EXPECT_THAT(output, HasSubstr("1 run"));
  EXPECT_EQ(result_of("cache").at("faults").at(0).at("hit"), true);
}

TEST_F(Services, KeepTheirSessionsOnTheStandby) {
  EXPECT_EQ(
      drive(R"("servers": {"primary": {}, "standby": {}}, "checks": [{"kind": "succeeds", "from": "3s"}],
    "workload": [{"name": "w", "every": "1500ms", "until": "5s", "steps": ["write"]}],
    "faults": [{"kind": "crash", "server": "primary", "at": "1s"}, {"kind": "dns_flip", "at": "1s", "to": ["standby"]}])",
            {"--dependency", "db"}),
      0)
      << output;
}

// With one idle connection, probes that overlapped would make the pool open another, and so pass.
TEST_F(Services, StayOnAReadOnlyPrimaryUnderTheWarpClock) {
  write("office/poolchaos.json", to_text(service));
  EXPECT_EQ(poolchaos({"exec", "gate/read-only-failover", "--app", "office/poolchaos.json", "--dependency",
                       "db", "--clock", "warp"}),
            1);
  EXPECT_THAT(output, AllOf(ContainsRegex(R"(FAIL +calls must succeed again .*: the request "book" )"),
                            HasSubstr("(read-only)")));
}

// As an ORM does that loads each row of a list by itself.
TEST_F(Services, GetAVerdictThoughEachRequestMakesHundredsOfStatements) {
  write("office/tickets.py", replaced(read_file(folder / "office/tickets.py"), "        if not token:\n",
                                      R"(        with database.connect() as connection:
            for row in range(600):
                connection.exec_driver_sql(f"SELECT id, token FROM sessions LIMIT 1 OFFSET {row}")
        if not token:
)"));
  const std::string scenario = R"("duration": "1m", "checks": [{"kind": "bounded", "within": "30s"}],
    "workload": [{"name": "burst", "workers": 3, "steps": [{"slow": "1s"}], "without_slow": "read"},
                 {"name": "w", "at": "5s", "steps": ["write"]}],
    "faults": [{"kind": "drop", "for": "1s", "on": {"workload": "w", "before": "query"}}])";
  EXPECT_EQ(drive(scenario, {"--dependency", "db"}), 0) << output;
}

TEST_F(Services, LoseARequestToEachKindOfDependency) {
  const std::string lost =
      R"("workload": [{"name": "w", "steps": ["write"]}], "duration": "6s", "checks": [{"kind": "bounded", "within": "2s"}],
    "faults": [{"kind": "drop", "on": {"workload": "w", "before": "query"}, "flows": "existing", "must_hit": true}])";
  EXPECT_EQ(drive(lost, {"--jobs", "3"}), 1);
  for (const auto& [dependency, request] :
       std::map<std::string, std::string>{{"db", "book"}, {"cache", "visits"}, {"mail", "book"}})
    EXPECT_THAT(result_of(dependency).at("checks").at(0).at("message"),
                testing::StartsWith(fmt::format("the request \"{}\" ", request)))
        << dependency;
}

TEST_F(Services, SkipWhatMeansNothingForADependency) {
  write("office/poolchaos.json", to_text(service));
  EXPECT_EQ(poolchaos({"exec", "gate/promotion", "gate/read-only-failover", "gate/mid-transaction", "--app",
                       "office/poolchaos.json", "--dependency", "mail"}),
            3);
  EXPECT_THAT(output,
              AllOf(HasSubstr("it needs a replica"), HasSubstr(R"("read_only" has no meaning on http)"),
                    HasSubstr("needs a transaction")));
  EXPECT_EQ(poolchaos({"exec", "http", "--app", "office/poolchaos.json", "--dependency", "db"}), 3);
  EXPECT_THAT(output, HasSubstr(R"(it is made for http, and dependency "db" is postgresql)"));

  service["requests"].erase("visits");
  EXPECT_EQ(drive(under(R"("kind": "drop")"), {"--dependency", "cache"}), 3);
  EXPECT_THAT(output, HasSubstr(R"(no request reaches dependency "cache")"));
}

TEST_F(Services, SkipAReadOnlyServerOnlyIfTheyNeverWriteToIt) {
  const std::string read_only = under(R"("kind": "read_only")");
  EXPECT_EQ(drive(read_only, {"--dependency", "cache"}), 0) << "its write is refused, and it gets over that";
  write("office/tickets.py", replaced(read_file(folder / "office/tickets.py"), "cache.incr(", "cache.get("));
  EXPECT_EQ(drive(read_only, {"--dependency", "cache", "--dependency", "db"}), 0);
  EXPECT_THAT(output, HasSubstr(R"(skipped: the requests only read from dependency "cache")"));
  EXPECT_EQ(result_of("db").at("faults").at(0).at("hit"), true);
  const std::string never =
      replaced(replaced(read_only, R"(["write"])", R"([{"http": "http://localhost:8080/visits"}])"),
               R"("at": "1s")", R"("on": {"workload": "w", "before": "http", "nth": 99})");
  EXPECT_EQ(drive(never, {"--dependency", "cache"}), 3);
  EXPECT_THAT(output, AllOf(HasSubstr("was never triggered"), Not(HasSubstr("only read from"))));
}

TEST_F(Services, WaitForRepliesThatStallOrTrickle) {
  for (const std::string kind : {"stall_reply", "trickle_reply"}) {
    EXPECT_EQ(drive(under(fmt::format(R"("kind": "{}", "for": "5s")", kind)), {"--dependency", "mail"}), 1)
        << output;
    const Json result = result_of("mail");
    EXPECT_NEAR(result.at("waits").at(0).at("duration_s"), 4, 0.7) << kind;
    EXPECT_EQ(result.at("workloads").at("w").at("ok"), 6) << "the reply is whole once the fault heals";
    EXPECT_THAT(output, HasSubstr("Under fault " + kind + ", server mail sent"));
  }
}

TEST_F(Services, NeverRunOutOfBytesToTrickle) {
  const std::string code = read_file(folder / "office/tickets.py");
  write("office/tickets.py",
        replaced(replaced(code, "retries=False", "retries=False, timeout=1.5"), "== 202", "< 300"));
  for (const char* route : {R"({"body": "k"})", R"({"status": 204})"}) {
    service["dependencies"]["mail"]["routes"]["POST /v1/messages"] = Json::parse(route);
    EXPECT_EQ(
        drive(under(R"("kind": "trickle_reply", "every": "300ms", "for": "5s")"), {"--dependency", "mail"}),
        1)
        << output;
  }
}

TEST_F(Services, HaveNoVerdictOnWritesThatCannotBeLookedUp) {
  service["requests"]["rebook"] = service["requests"]["book"];
  service["requests"]["rebook"].erase("written");
  EXPECT_EQ(drive(healthy, {"--dependency", "db"}), 3);
  EXPECT_THAT(output, HasSubstr(R"(but request "rebook" has no "written" for "db")"));
}

TEST_F(Services, ThatAreSentToALoginFormAreNotJudged) {
  // This one answers a wrong password with its form, at a path of no usual name.
  const std::string code = read_file(folder / "office/tickets.py");
  for (const std::string form : {"/login", "/", "/visits"}) {
    write("office/tickets.py",
          replaced(replaced(code, "401", "200"), R"("Location": "/login")", R"("Location": ")" + form + '"'));
    service["login"] = Json::parse(
        R"(["http://localhost:8080/visits", {"url": "http://localhost:8080/login", "form": {"password": "wrong"}}])");
    service["requests"].erase("book");
    EXPECT_EQ(drive(healthy, {"--dependency", "db"}), 2);
    EXPECT_THAT(
        output,
        HasSubstr(R"(the login did not take: the "bookings" request is answered with HTTP 303 to )" + form));
  }
}

TEST_F(Services, AreNotFailedForASessionThatTheLabLost) {
  service["dependencies"]["cache"] =
      Json::parse(R"({"command": ["redis-server", "--protected-mode", "no", "--save", ""], "port": 6379})");
  const std::string restart = under(R"("kind": "crash", "for": "200ms")", R"("kind": "succeeds")");
  EXPECT_EQ(drive(restart, {"--dependency", "cache"}), 0) << output;
  service["login"].push_back("http://localhost:8080/visits");
  EXPECT_EQ(drive(restart, {"--dependency", "cache"}), 3);
  EXPECT_THAT(output, HasSubstr(R"(the login may be kept in dependency "cache")"));
}

TEST_F(Services, AreNotKeptWaitingByAHungReadForTheSakeOfTheirWrites) {
  const std::string scenario =
      under(R"("kind": "freeze")", R"("kind": "bounded", "within": "2500ms"}, {"kind": "writes_intact")");
  EXPECT_EQ(drive(replaced(scenario, "20s", "90s"), {"--dependency", "cache"}), 1);
  EXPECT_LT(result_of("cache").at("elapsed_s"), 20);
  EXPECT_EQ(result_of("cache").at("checks").at(1).at("verdict"), "pass");
}

TEST_F(Services, MeetErrorStatusesAndClosedKeepAlives) {
  const std::string succeeds = R"("kind": "succeeds")";
  EXPECT_EQ(drive(under(R"("kind": "http_error", "status": 429, "retry_after": "3s")", succeeds),
                  {"--dependency", "mail"}),
            1);
  EXPECT_THAT(output, ContainsRegex(R"(FAIL +calls must succeed .*: the request "book" .* error 502)"));
  EXPECT_EQ(drive(under(R"("kind": "close_on_reuse")", succeeds), {"--dependency", "mail"}), 1);
  EXPECT_THAT(output, AllOf(ContainsRegex(R"(FAIL +calls must succeed .*: the request "book" .* error 503)"),
                            HasSubstr("just as it was used again")));
}

TEST_F(Services, AreToldWhatTheLabLacks) {
  service["dependencies"]["mail"]["routes"] = Json::object();
  EXPECT_EQ(drive(healthy, {"--dependency", "db"}), 2);
  EXPECT_THAT(output,
              AllOf(HasSubstr(R"("book" request fails even with no fault: HTTP 502)"),
                    HasSubstr(R"(add to its "routes": "POST /v1/messages": {"status": 200, "body": {}})")));
  service["dependencies"].erase("mail");
  EXPECT_EQ(drive(healthy, {"--dependency", "db"}), 2);
  EXPECT_THAT(
      output,
      HasSubstr(
          R"(looked up "api.mail.test", which the lab lacks; add it to the service file's "dependencies")"));
}

TEST_F(Services, ThatCannotStartOrLogInSayWhyAtOnce) {
  const Json sound = service;
  for (
      const auto& [patch, words] : std::map<std::string, std::string>{
          {R"({"prepare": [["sh", "-c", "echo no such table; exit 3"]]})",
           "exited with status 3; .*program.log ends:\n +no such table"},
          {R"({"env": {"CACHE_URL": null}, "prepare": []})",
           "exited with status 1 before it answered its \"ready\" request.*KeyError: 'CACHE_URL'"},
          {R"({"env": {"OFFICE_PASSWORD": "another-one"}})",
           "login request 1, POST /login, failed: HTTP 401: wrong password"},
          {R"({"login": [{"url": "http://localhost:8080/login", "form": {"password": "open-sesame"}, "save": {"form_token": {"input": "tokn"}}}]})",
           R"(cannot save "form_token": its answer has no input "tokn"; did you mean "token")"},
          {R"({"requests": {"book": {"written": {"db": "SELECT 'seat ' || seat FROM bookings"}}}})",
           R"(the "written" of request "book" did not list its tag)"}}) {
    service = sound;
    service.merge_patch(Json::parse(patch));
    EXPECT_EQ(drive(healthy, {"--dependency", "db"}), 2) << patch;
    EXPECT_THAT(output, ContainsRegex(words));
  }
}

TEST_F(Services, GetTheirSecretsByReferenceAndShowThemNowhere) {
  write("office/.env",
        "\xEF\xBB\xBF"
        "DATABASE_PASSWORD=\"it's-s3cr3t\"\r\nCACHE_KEY=k3y-of-the-cache # for Redis\r\n");
  service["dependencies"]["db"]["password"] = "${DATABASE_PASSWORD}";
  service["dependencies"]["cache"]["password"] = "${CACHE_KEY}";
  service["env"].update({{"DATABASE_URL", "postgresql://tickets:${DATABASE_PASSWORD}@db/tickets"},
                         {"CACHE_URL", "redis://:${CACHE_KEY}@cache"}});
  service["prepare"].push_back(
      {"sh", "-c",
       R"(env; redis-cli -h cache -a "${CACHE_KEY}" ping | grep PONG && redis-cli -h cache ping | grep NOAUTH)"});

  EXPECT_EQ(drive(healthy, {"--dependency", "cache"}), 0) << output;
  EXPECT_THAT(all_output(), AllOf(HasSubstr("CACHE_URL=redis://:***@cache"), Not(HasSubstr("s3cr3t")),
                                  Not(HasSubstr("k3y-of"))));
}

TEST_F(Services, AreToldOfAWebhookWithoutItsKey) {
  write("office/.env", "MAIL_WEBHOOK=https://api.mail.test/hooks/s3cr3tOfTheWebhook\n");
  service["env"]["MAIL_URL"] = "${MAIL_WEBHOOK}";
  EXPECT_EQ(drive(healthy, {"--dependency", "db"}), 2);
  EXPECT_THAT(all_output(), AllOf(HasSubstr(R"("POST /hooks/***/v1/messages")"), Not(HasSubstr("s3cr3t"))));
}

TEST_F(Services, HaveTheirSysctlsAndHangCommandInEveryScenario) {
  service["sysctl"] = {{"net.ipv4.tcp_retries2", 3}};
  service["on_hang"] = {{"after", "1s"}, {"command", {"echo", "stuck"}}};
  EXPECT_EQ(
      drive(under(R"("kind": "drop")", R"("kind": "bounded", "within": "12s")"), {"--dependency", "cache"}),
      0)
      << output;
  EXPECT_EQ(result_of("cache").at("on_hang").at("output"), "stuck\n");
}

TEST_F(Services, GetTheVersionThatTheyAskForOrAreToldWhatStoodIn) {
  service["dependencies"]["db"]["version"] = "17";
  service["dependencies"]["cache"]["version"] = 4;
  EXPECT_EQ(drive(healthy, {"--dependency", "db"}), 0) << output;
  EXPECT_THAT(result_of("db").at("servers").at("db").at("version"), testing::StartsWith("PostgreSQL 17."));
  EXPECT_THAT(output,
              ContainsRegex(R"(note: dependency "cache" asks for Redis 4, and Redis [0-9.]+ stood in)"));
}

TEST_F(Services, AreRefusedWithThePlace) {
  const Json sound = service;
  for (const auto& [patch, words] : std::map<std::string, std::string>{
           {R"({"dependencies": {"db": {"engine": "postgres"}}})",
            R"(dependencies.db.engine: no such engine "postgres"; did you mean "postgresql")"},
           {R"({"dependencies": {"cache": {"routes": {}}}})",
            R"(dependencies.cache.routes: engine "redis" takes no "routes")"},
           {R"({"dependencies": {"cache": {"names": ["db"]}}})", R"(dependency "db" goes by "db" too)"},
           {R"({"dependencies": {"queue": {"command": ["true"]}}})",
            R"(dependencies.queue: say which "port" it listens on)"},
           {R"({"dependencies": {"mail": {"routes": {"/v1": {}}}}})", "expected a method and a path"},
           {R"({"requests": {"book": {"form": {"token": "{form_tokn}"}}}})",
            R"(requests.book: no earlier "login" request saves "form_tokn"; did you mean "form_token")"},
           {R"({"requests": {"book": {"written": {"mail": "x"}}}})",
            "requests.book.written.mail: only a database"},
           {R"({"env": {"KEY": "${NO_SUCH_KEY}"}})",
            "env.KEY: NO_SUCH_KEY is not set, in the environment or in .env"},
           {R"({"command": ["./serve"], "prepare": null})", "command: no such program"},
           {R"({"command": null})", R"(give it a "command" or an "image")"},
           {R"({"sysctl": {"vm.swappiness": 1}})", "sysctl.vm.swappiness: only net.* settings"}}) {
    service = sound;
    service.merge_patch(Json::parse(patch));
    EXPECT_EQ(drive(healthy), 2) << patch;
    EXPECT_THAT(output, AllOf(HasSubstr("office/poolchaos.json:"), HasSubstr(words)));
  }
  service = sound;
  EXPECT_EQ(drive(healthy, {"--dependency", "cahce"}), 2);
  EXPECT_THAT(output, HasSubstr(R"(did you mean "cache")"));
}

}  // namespace

}  // namespace poolchaos
