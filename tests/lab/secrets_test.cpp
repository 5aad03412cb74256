#include "tests/support/workspace.hpp"

namespace poolchaos {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class SecretsInOutputs : public Workspace {
 protected:
  /// Looks in the terminal, and in the name and contents of every file.
  void expect_nowhere(const Names& secrets) const {
    std::map<Path, std::string> texts{{"the terminal", output}};
    for (const Path& path : std::filesystem::recursive_directory_iterator(folder / "poolchaos-out"))
      texts[path] = path.string() + (is_directory(path) ? "" : read_file(path));
    for (const auto& [place, text] : texts) {
      for (const std::string& secret : secrets)
        EXPECT_EQ(text.find(secret), std::string::npos) << secret << " in " << place;
    }
  }
};

TEST_F(SecretsInOutputs, AParameterIsHiddenWhereverItLands) {
  write("s.json", R"({"version": 1, "params": {"db_password": "example-one", "token_of_app": "unused"},
    "name": "s-${db_password}", "description": "${db_password}", "pools": {"p": {"name": "p-${token_of_app}"}},
    "servers": {"a": {"setup": "CREATE USER u IDENTIFIED BY 'ab''example-two'"}},
    "workload": [{"name": "w-${db_password}", "steps": [{"query": "SELECT `${token_of_app}`"}]}],
    "checks": [{"kind": "succeeds", "name": "${db_password}", "workload": "w-${db_password}"}]})");
  const Names secrets{"example-one", "example-two", "open-sesame"};
  EXPECT_EQ(
      poolchaos({"run", "s.json", "--set", "token_of_app=open-sesame", "--junit", "poolchaos-out/j.xml"}), 1);
  EXPECT_THAT(output, HasSubstr("Unknown column '***'"));
  expect_nowhere(secrets);
  EXPECT_EQ(poolchaos({"report", "poolchaos-out"}), 1);
  expect_nowhere(secrets);
  EXPECT_EQ(poolchaos({"run", "s.json", "--set", "db_pasword=open-sesame"}), 2);
  expect_nowhere(secrets);
}

TEST_F(SecretsInOutputs, AServerThatRefusesAStatementDoesNotGiveItAway) {
  for (const auto& [engine, sql] : std::map<std::string, std::string>{
           {"mariadb", R"("CREATE USER u IDENTIFIED BY 'ab'example_two'")"},
           {"postgresql", R"("CREATE ROLE u PASSWORD\n'ab' 'example_two'")"}}) {
    for (const bool is_setup : {true, false}) {
      write_scenario(fmt::format(R"("servers": {{"a": {{"engine": "{}", "setup": {}}}}},
          "workload": [{{"name": "w", "steps": [{{"query": {}}}]}}], "checks": [{{"kind": "succeeds"}}])",
                                 engine, is_setup ? sql : "[]", is_setup ? "\"SELECT 1\"" : sql));
      EXPECT_EQ(poolchaos({"run", "s.json", "--junit", "poolchaos-out/j.xml"}), is_setup ? 2 : 1);
      EXPECT_THAT(output, HasSubstr("syntax"));
      expect_nowhere({"example"});
    }
  }
}

TEST_F(SecretsInOutputs, AProgramCannotPrintOneInPiecesOrEncoded) {
  write("s.json", R"({"version": 1, "params": {"password": "sesame/\"open\""},
                      "checks": [{"kind": "bounded", "within": "10s"}]})");
  write("program", R"(#!/bin/sh
mariadb -u poolchaos -e 'DO 1'
printf 'one ses'; sleep 0.3; echo 'ame/"open"'
echo 'two sesame%2F%22open%22'; printf %s 'three sesame\/\"open\"'
echo 'lab sesame/"open"' >/proc/1/fd/2)",
        true);
  for (const std::string clock : {"real", "warp"}) {
    EXPECT_EQ(poolchaos({"exec", "s.json", "--clock", clock, "--", "./program"}), 0);
    const Path run = folder / "poolchaos-out/s/program";
    EXPECT_THAT(read_file(run / "program.log"), HasSubstr("one ***\ntwo ***\nthree ***"));
    EXPECT_THAT(read_file(run / (clock == "real" ? "lab.log" : "console.log")), HasSubstr("lab ***"));
    expect_nowhere({"sesame"});
  }
}

TEST_F(SecretsInOutputs, AShellsPromptIsNotHeldBack) {
  write("s.json", R"({"version": 1, "params": {"password": "sesame"}, "checks": [{"kind": "succeeds"}]})");
  variables["SHELL"] = write("shell", R"(#!/bin/sh
printf 'sesame ready> '; for _ in $(seq 200); do [ -e seen ] && exit; sleep 0.1; done; echo unseen)",
                             true);
  Running running(command({"shell", "s.json"}));
  EXPECT_TRUE(running.wait_for("*** ready> "));
  write("seen", "");
  EXPECT_EQ(running.wait(), "exited with status 0");
  EXPECT_THAT(running.output, Not(HasSubstr("unseen")));
}

TEST_F(SecretsInOutputs, ASweptPasswordNamesNoPool) {
  write("driver.sh", R"(#!/bin/sh
echo '{"event":"hello","protocol":1,"name":"toy","engines":[]}' >&4; read -r _ <&3)",
        true);
  write_scenario(R"("checks": [{"kind": "succeeds"}])", R"("driver": "command", "command": ["./driver.sh"])");
  EXPECT_EQ(poolchaos({"run", "s.json", "--sweep", "connection.password=sesame,hunter2"}), 3);
  EXPECT_THAT(output, HasSubstr("p,password-2"));
  expect_nowhere({"sesame", "hunter2"});
}

TEST_F(SecretsInOutputs, InheritedVariablesAreRecordedWithoutThem) {
  variables = {{"JAVA_TOOL_OPTIONS", "-Xss1m -Ddb.password=sesame"},
               {"PGCONNECT_TIMEOUT", "3"},
               {"PGPASSWORD", "hunter2"}};
  write_scenario(R"("workload": [{"name": "w", "steps": ["read"]}], "checks": [{"kind": "succeeds"}])");
  for (const char* clock : {"real", "warp"}) {
    ASSERT_EQ(poolchaos({"run", "s.json", "--clock", clock}), 0);
    const Json recorded = result().at("environment");
    EXPECT_EQ(recorded, events("start").at(0).at("environment"));
    EXPECT_EQ(recorded.at("JAVA_TOOL_OPTIONS"), "-Xss1m -Ddb.password=***");
    EXPECT_EQ(recorded.at("PGCONNECT_TIMEOUT"), "3");
    EXPECT_EQ(recorded.at("PGPASSWORD"), "***");
    EXPECT_THAT(output, AllOf(HasSubstr("warning: the environment sets"), HasSubstr("PGCONNECT_TIMEOUT"),
                              Not(HasSubstr("JAVA_TOOL_OPTIONS"))));
    expect_nowhere({"sesame", "hunter2"});
  }
}

TEST_F(SecretsInOutputs, NoneThatIsPlantedAnywhereIsInAnyByte) {
  variables.insert({{"DB_PASSWORD", "planted one/+"},
                    {"AWS_SECRET_ACCESS_KEY", "planted-two"},
                    {"MYSQL_ROOT_PWD", "zq"},
                    {"CACHE_URL", "redis://app:planted-three@cache"}});
  write("s.json", R"({"version": 1, "params": {"api_token": "planted-four"}, "duration": "20s",
    "workload": [{"name": "w", "steps": [{"http": {"url": "http://localhost:8080/?k=${api_token}", "headers":
      {"Cookie": "lang=en; id=planted-five", "Authorization": "Basic dXNlcjpwbGFudGVkLXNpeA==", "X-Api-Key": "planted-seven"}}}]},
      {"name": "last", "at": "2s", "steps": [{"http": "http://localhost:8080/die"}]}],
    "on_hang": {"after": "300ms", "command": ["sh", "-c", "echo $DB_PASSWORD"]},
    "checks": [{"kind": "succeeds"}]})");
  write("service.py", R"(import base64, http.server, os, socket, subprocess, time, urllib.parse
one, two = os.environ["DB_PASSWORD"], os.environ["AWS_SECRET_ACCESS_KEY"]
class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path == "/die":
            print("dying of", two, flush=True)
            os._exit(1)
        parts = [self.headers["Cookie"].split("=")[-1], base64.b64decode(self.headers["Authorization"][6:]).decode(),
                 self.headers["X-Api-Key"], self.path, one, two, os.environ["CACHE_URL"].split(":")[2]]
        print(*parts, urllib.parse.quote_plus(one), os.environ, self.headers, "Set-Cookie: sid=planted-eight", sep="\n")
        print(*(base64.b64encode((start + two + "!").encode()) for start in ("", "a", "a:")), flush=True)
        subprocess.run(["env"])
        subprocess.run(["mariadb", "-u", "poolchaos", "-e", f"SELECT `{two}`, '{parts[0]}'"])
        subprocess.run(["getent", "hosts", two + ".example"])
        time.sleep(0.8)
        self.send_response(500)
        self.end_headers()
        self.wfile.write(" ".join(parts).encode())
http.server.HTTPServer(("", 8080), Handler).serve_forever()
)");
  EXPECT_EQ(poolchaos({"exec", "s.json", "--pcap", "--junit", "poolchaos-out/j.xml", "--", "python3",
                       "service.py"}),
            1);
  const Path run = folder / "poolchaos-out/s/python3";
  EXPECT_THAT(read_file(run / "program.log"),
              AllOf(HasSubstr("Unknown column '***'"), HasSubstr("dying of ***")));
  EXPECT_GT(file_size(run / "capture.pcap"), 1000U);
  // The last three are the second's spellings in Base64.
  expect_nowhere({"planted", "=zq", "dXNlcjpwbGFudGVk", "cGxhbnRlZC10d2", "sYW50ZWQtdHdv", "bGFudGVkLXR3b"});

  poolchaos({"exec", "s.json", "--pcap-payload", "--", "python3", "service.py"});
  EXPECT_THAT(read_file(run / "capture.pcap"), HasSubstr("planted-two")) << "it was on the wire";
}

TEST_F(SecretsInOutputs, NoneOfTheEnvironmentsGetsOutThroughAnAudit) {
  variables.insert({{"DB_PASSWORD", "planted-one"}, {"NPM_TOKEN", "planted-two"}});
  write("application.properties", R"(spring.datasource.url=jdbc:postgresql://h/d?ApplicationName=${NPM_TOKEN}
spring.datasource.hikari.pool-name=${DB_PASSWORD}
spring.profiles.active=${NPM_TOKEN}
)");
  EXPECT_EQ(poolchaos({"audit", "application.properties", "--dry-run", "--verbose"}), 0);
  expect_nowhere({"planted"});
  EXPECT_EQ(poolchaos({"audit", "application.properties", "--dry-run", "--property",
                       "spring.datasource.url=jdbc:${DB_PASSWORD}:x"}),
            2);
  expect_nowhere({"planted"});
}

}  // namespace
}  // namespace poolchaos
