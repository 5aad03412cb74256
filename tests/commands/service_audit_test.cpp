#include "harness/os/tools.hpp"
#include "tests/commands/service_audits.hpp"

// What the audit of a service finds.

namespace poolchaos {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

class AuditedServices : public ServiceAudits {
 protected:
  void hold_the_only_connection_while_mailing() const {
    std::string code = replaced(read_file(folder / "office/tickets.py"), R"(psycopg:", 1)))",
                                R"(psycopg:", 1), pool_size=1, max_overflow=0))");
    write("office/tickets.py", replaced(code, "            sent = mail",
                                        "            with database.connect():\n                sent = mail"));
  }

  /// A service with one request, which uses the dependency "far", and has "// waits" on the line that does.
  void expect_line_of(const std::string& file, const std::string& code, const Names& command,
                      const char* engine, const char* statement) {
    make_directories((folder / "office" / file).parent_path());
    write("office/" + file, code);
    Json far{{"engine", engine}};
    if (far["engine"] == "http") far["routes"]["GET /rates"] = Json::object();
    write("office/poolchaos.json", to_text({{"command", command},
                                            {"dependencies", {{"far", far}}},
                                            {"requests", {{"price", "http://localhost:8080/"}}}}));
    EXPECT_EQ(audit({"--scenario", "silence"}), 1) << output;
    EXPECT_EQ(finding_on("far").value("lines", Names()), Names{line_with(file, "// waits")});
    EXPECT_EQ(finding_on("far").value("statements", Names()), Names{statement});
  }
};

TEST_F(AuditedServices, NameTheLineThatWaitsAndWhoSuffers) {
  copy_example();
  hold_the_only_connection_while_mailing();
  variables["GITHUB_ACTIONS"] = "true";
  EXPECT_EQ(audit({"--dependency", "mail", "--dependency", "cache"}), 1) << output;
  EXPECT_THAT(output, AllOf(HasSubstr("Only what --dependency names"),
                            HasSubstr("No setting was tried, and one may be enough"),
                            HasSubstr("holds for that run only")));
  EXPECT_EQ(written().at("uses"),
            Json::parse(R"({"book": ["db", "mail"], "bookings": ["db"], "visits": ["cache"]})"));
  EXPECT_EQ(written().at("findings").size(), 2);

  const Json mail = finding_on("mail");
  EXPECT_EQ(mail.at("lines"), Json({line_with("tickets.py", "sent = mail")}));
  EXPECT_EQ(mail.at("pool_lines"), Json({line_with("tickets.py", "database.begin()")}));
  EXPECT_EQ(mail.at("requests"), Json(Names{"book", "bookings"}));
  EXPECT_EQ(mail.at("bystanders"), Json({"bookings"}));
  EXPECT_EQ(mail.at("statements"), Json::array()) << "TLS hides them";
  const Json cache = finding_on("cache");
  EXPECT_EQ(cache.at("where"), line_with("tickets.py", "cache.incr"));
  EXPECT_EQ(cache.at("optional_for"), Json({"visits"}));
  EXPECT_THAT(
      output,
      AllOf(ContainsRegex(R"(mail +silence +HANGS +HANGS \* +ok)"),
            ContainsRegex("mail +outage +errors +ok +ok"),
            HasSubstr("--no-fixes --hang-budget 5s --gate short --dependency mail --scenario silence"),
            HasSubstr("\n::error file=" + replaced(line_with("tickets.py", "cache.incr"), ":", ",line=") +
                      ",")));
  EXPECT_EQ(written("code-quality.json").at(0).at("location").at("path"), "tickets.py");
}

TEST_F(AuditedServices, FailOnlyForWhatIsNotKnown) {
  copy_example();
  EXPECT_EQ(audit({"--scenario", "silence", "--dependency", "cache"}), 1) << output;
  EXPECT_EQ(written("silence/cache/scenario.json").at("description"), "2m") << "its own budget stands";
  copy_file(folder / "poolchaos-out/known.json", folder / "known.json");
  EXPECT_EQ(audit({"--scenario", "silence", "--dependency", "cache", "--dependency", "db", "--expect",
                   "known.json"}),
            1);
  EXPECT_EQ(finding_on("cache").at("known"), true);
  EXPECT_EQ(finding_on("db").at("known"), false);
  EXPECT_EQ(finding_on("db").at("statements").at(0), "begin");

  const std::string file = read_file(folder / "office/poolchaos.json");
  write("office/poolchaos.json",
        replaced(file, "redis://cache", "redis://cache?socket_timeout=0.1&socket_connect_timeout=0.1"));
  EXPECT_EQ(audit({"--scenario", "silence", "--dependency", "cache", "--expect", "known.json"}), 0) << output;
  EXPECT_THAT(output, AllOf(HasSubstr("Known failures that now pass"), HasSubstr("0 findings in 1 run")));
}

TEST_F(AuditedServices, FailWhenAKnownHangBreaksAnotherRequest) {
  copy_example();
  const Names options{"--scenario", "silence", "--dependency", "mail", "--expect", "known.json"};
  audit({"--scenario", "silence", "--dependency", "mail"});
  copy_file(folder / "poolchaos-out/known.json", folder / "known.json");
  EXPECT_EQ(poolchaos({"check", "known.json"}), 0) << output;
  EXPECT_EQ(audit(options), 0) << output;
  hold_the_only_connection_while_mailing();
  EXPECT_EQ(audit(options), 1) << output;
  EXPECT_EQ(finding_on("mail").at("newly_broken"), Json({"bookings"}));
}

TEST_F(AuditedServices, GiveNoVerdictOnADependencyThatNoRequestReaches) {
  write_client({});
  Json file = Json::parse(read_file(folder / "office/poolchaos.json"));
  file["dependencies"]["unused"] = {{"engine", "redis"}};
  write("office/poolchaos.json", to_text(file));
  EXPECT_EQ(audit({"--scenario", "outage"}), 3) << output;
  EXPECT_THAT(output, HasSubstr("unused was not tested: no request reaches"));
}

TEST_F(AuditedServices, DoNotCallADependencyOptionalForARequestThatWaitsForIt) {
  write("short/outage.json", replaced(read_file(folder / "short/outage.json"), R"("at": "500ms")",
                                      R"("at": "500ms", "for": "3s")"));
  write_client({{"ATTEMPTS", "100"}, {"PAUSE", "0.2"}});
  EXPECT_EQ(audit(), 1) << output;
  EXPECT_THAT(output, ContainsRegex("far +outage +ok"));
  EXPECT_EQ(finding_on("far").at("optional_for"), Json::array());
}

TEST_F(AuditedServices, FindRetriesThatFloodOrRepeat) {
  const Names options{"audit",      "office",       "--no-fixes", "--clock",   "real",
                      "--scenario", "short-outage", "--scenario", "lost-reply"};
  write_client({{"TIMEOUT", "1"}, {"ATTEMPTS", "40"}});
  EXPECT_EQ(poolchaos(options), 1) << output;
  EXPECT_THAT(output, AllOf(HasSubstr("While far fails, the service floods it with retries"),
                            HasSubstr("A request to far is sent twice"),
                            HasSubstr("POST /charges reached far at 10")));
  write_client({{"TIMEOUT", "1"}, {"ATTEMPTS", "4"}, {"KEYED", "1"}});
  EXPECT_EQ(poolchaos(options), 0) << output;
}

TEST_F(AuditedServices, FindAStartThatAnOutageSpoilsForGood) {
  const Names options{"audit", "office",     "--no-fixes",     "--recovery-budget",
                      "3s",    "--scenario", "start-in-outage"};
  write_client({{"AT_START", "give up"}});
  EXPECT_EQ(poolchaos(options), 1) << output;
  EXPECT_THAT(output, AllOf(HasSubstr("If the service starts while far is down"), HasSubstr("HTTP 500")));
  write_client({{"AT_START", "exit"}});
  EXPECT_EQ(poolchaos(options), 0) << output;
  EXPECT_THAT(written("start-in-outage/far/result.json").at("checks").at(0).at("message").get<std::string>(),
              HasSubstr("served after a restart"));
}

TEST_F(AuditedServices, OfNodeAreFoundBehindAShell) {
  make_directories(folder / "office/node_modules/client");
  write("office/node_modules/client/index.js", R"(exports.get = async () => {
  const socket = require("net").connect(6379, "far");
  await require("events").once(socket, "connect");
  exports.get = async () => {
    await null;
    socket.write("*2\r\n$3\r\nGET\r\n$1\r\nk\r\n");
    await require("events").once(socket, "data");
  };
};)");
  expect_line_of("src/main.js", R"(const client = require("client");
client.get().then(() => require("http").createServer(async (_, answer) => {
  await client.get(); // waits
  answer.end();
}).listen(8080));)",
                 {"sh", "-c", "node src/main.js; exit"}, "redis", "GET");
}

TEST_F(AuditedServices, TellADeathFromAHangAndShowItsOwnError) {
  write("office/main.js", R"(const ask = () => fetch("http://far/rates", {signal: AbortSignal.timeout(300)});
require("http").createServer((_, answer) => ask().then(() => answer.end(), () => {
  console.error("handled\n".repeat(9));
  throw Object.assign(new Error("unhandled"), {a: [..."abcdefghijklmnop"].map((key) => ({[key]: key}))});
})).listen(8080);)");
  write("office/poolchaos.json",
        R"({"command": ["node", "main.js"], "requests": {"price": "http://localhost:8080/"},
    "dependencies": {"far": {"engine": "http", "routes": {"GET /rates": {}}}}})");
  EXPECT_EQ(audit(), 1) << output;
  EXPECT_EQ(written().at("findings").size(), 1);
  EXPECT_EQ(finding_on("far").at("scenarios"), Json(Names{"outage", "silence"}));
  EXPECT_THAT(output, AllOf(HasSubstr("The service dies when far fails"),
                            ContainsRegex("far +outage, silence +DIES"), HasSubstr("Error: unhandled"),
                            Not(HasSubstr(" handled")), Not(HasSubstr("hang budget, and"))));
}

TEST_F(AuditedServices, OfJavaAreFoundByTheirPackage) {
  expect_line_of("src/shop/Main.java", R"(package shop;
public class Main {
  public static void main(String[] words) throws Exception {
    var server = com.sun.net.httpserver.HttpServer.create(new java.net.InetSocketAddress(8080), 0);
    server.createContext("/", exchange -> {
      new java.net.URL("http://far/rates?key=1").openStream().close(); // waits
      exchange.sendResponseHeaders(204, -1);
    });
    server.start();
  }
})",
                 {"java", "src/shop/Main.java"}, "http", "GET /rates");
}

TEST_F(AuditedServices, OfGoAreFoundByTheirModule) {
  const std::string code = R"(package main
import "net/http"
func main() {
	http.ListenAndServe(":8080", http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		if answer, err := http.Get("http://far/rates"); err == nil { // waits
			answer.Body.Close()
		}
	}))
})";
  write("office/go.mod", "module shop.example/v2\n");
  write("office/main.go", code);
  const Path go = require_tool({"go", "POOLCHAOS_GO", "go", {"/usr/local/go/bin"}});
  run_to_end(
      {.arguments = {go, "build", "-trimpath", "-buildvcs=false", "-o", "shop"}, .folder = folder / "office"},
      5min);
  expect_line_of("main.go", code, {"./shop"}, "http", "GET /rates");
}

TEST_F(AuditedServices, MayHaveAFileOfAnyName) {
  write_client({});
  rename(folder / "office/poolchaos.json", folder / "office/billing.json");
  EXPECT_EQ(poolchaos({"audit", "office/billing.json", "--gate", "short", "--scenario", "silence",
                       "--hang-budget", "5s", "--no-fixes"}),
            1);
  EXPECT_THAT(output, HasSubstr("poolchaos audit office/billing.json --no-fixes"));
}

TEST_F(AuditedServices, RefuseWhatTheyCannotUse) {
  copy_example();
  EXPECT_EQ(audit({"--scenario", "silense"}), 2);
  EXPECT_THAT(output, HasSubstr(R"(did you mean "silence")"));
  EXPECT_EQ(audit({"--profile", "prod"}), 2);
  EXPECT_THAT(output, HasSubstr("--profile is for an audit of a configuration"));
  EXPECT_EQ(poolchaos({"audit", "reference", "--dependency", "db"}), 2);
  EXPECT_THAT(output, HasSubstr("--dependency is for a folder with a poolchaos.json"));
  make_directories(folder / "poolchaos-out");
  write("poolchaos-out/known.json", "mine");
  EXPECT_EQ(audit(), 2);
  EXPECT_THAT(output, AllOf(HasSubstr("known.json"), Not(HasSubstr("Auditing"))));
}

}  // namespace
}  // namespace poolchaos
