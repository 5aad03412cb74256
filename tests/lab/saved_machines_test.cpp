#include <fcntl.h>

#include <csignal>

#include "harness/host/toolchains/jdk.hpp"
#include "harness/job/guest_contract.hpp"
#include "harness/os/cache.hpp"
#include "tests/support/programs.hpp"

namespace poolchaos {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

const std::string kOneWarpWrite = R"("clock": "warp", "workload": [{"name": "w", "steps": ["write"]}])";

class SavedWarp : public Programs {
 protected:
  SavedWarp() { save_machines(); }

  /// A cache whose saved machines are this test's alone.
  void use_own_machines() {
    start_of(kOneWarpWrite, "", {"--cold"});
    make_directories(folder / "cache");
    for (const char* kind : {"kernel", "snapshot", "mariadb"})
      create_symlink(cache_folder().value() / kind, folder / "cache" / kind);
    variables["POOLCHAOS_CACHE"] = folder / "cache";
  }

  std::vector<Path> machines() const {
    std::vector<Path> found;
    for (const std::string& name : names_in(folder / "cache/machines")) {
      if (!name.ends_with(".seal")) found.push_back(folder / "cache/machines" / name);
    }
    return found;
  }

  /// How a run that must come out as expected started.
  std::string start_of(const std::string& members, const std::string& pool = "", const Names& options = {}) {
    EXPECT_EQ(run(members, pool, options), 0) << output;
    return result().at("start");
  }
};

TEST_F(SavedWarp, AnAuditReusesARunUntilAFileThatItReadChanges) {
  write("gate/one.json",
        R"({"version": 1, "clock": "warp", "params": {"hang_budget": "1m", "recovery_budget": "1m"},
    
    "on_hang": {"after": "1s", "command": ["/bin/cat", "late.txt"]},
    "workload": [{"name": "w", "steps": [{"slow": "2s"}]}], "checks": [{"kind": "bounded", "within": "${hang_budget}"}]})");
  write("p.json", R"({"version": 1, "max_size": 2})");
  const auto audited = [&](const Names& options = {}) {
    EXPECT_EQ(poolchaos(joined({"audit", "p.json", "--gate", "gate"}, options)), 0);
    const Json stored = Json::parse(read_file(folder / "poolchaos-out/one/before/result.json"));
    return (stored.value("reused", false) ? "reused " : "new ") + stored.at("on_hang").value("output", "");
  };
  write("late.txt", "first");
  EXPECT_EQ(audited(), "new first");
  EXPECT_EQ(audited(), "reused first");
  EXPECT_THAT(output, HasSubstr("1 of 1 run was reused"));
  EXPECT_EQ(audited({"--seed", "2"}), "new first");
  EXPECT_EQ(audited({"--cold"}), "new first");
  // The guest reads this only after its machine is saved.
  write("late.txt", "second");
  EXPECT_EQ(audited(), "new second");
  write("p.json", R"({"version": 1, "max_size": 3})");
  EXPECT_EQ(audited(), "new second");
}

TEST_F(SavedWarp, OneMachineServesEveryScenarioAndTheyShareNothing) {
  const std::string server = R"sql("servers": {"a": {"setup": "CREATE TABLE once (n INT)"}, "b": {}}, )sql";
  EXPECT_EQ(start_of(server + kOneWarpWrite + R"(, "dns": {"to": ["b"], "ttl": "1h"},
                     "checks": [{"kind": "served_by", "server": "b"}])"),
            "cold");
  const std::string other = server + R"("clock": "warp", "seed": 9, "duration": "5m",
      "client": {"sysctl": {"net.ipv4.tcp_retries2": 3}},
      "workload": [{"name": "w", "steps": ["write"]}, {"name": "lost", "at": "2s", "steps": ["read"]}],
      "faults": [{"kind": "shape", "at": "0s", "delay": "1ms"}, {"kind": "drop", "at": "1s"}],
      "checks": [{"kind": "served_by", "workload": "w", "server": "a"}, {"kind": "writes_intact"},
                 {"kind": "server_connections", "max": 1}, {"kind": "outcome", "workload": "lost", "at_most": "20s"}])";
  for (int again = 0; again < 2; ++again) {
    EXPECT_EQ(start_of(other, R"("max_size": 3)"), "saved");
    EXPECT_EQ(result().at("seed"), 9);
    EXPECT_EQ(result().at("effective").at("max_size"), 3);
  }
  EXPECT_THAT(read_file(run_folder() / "server-a.log"), HasSubstr("ready for connections"));
  EXPECT_GT(packets("mysql"), 0U);
  EXPECT_EQ(start_of(other, "", {"--cold"}), "cold");

  EXPECT_EQ(start_of(R"("servers": {"a": {"settings": {"read_only": true}}, "b": {}}, )" + kOneWarpWrite +
                     R"(, "checks": [{"kind": "outcome", "error": 1290}])"),
            "cold");
}

TEST_F(SavedWarp, AProgramGoesOnFromWhereItListensUntilWhatItReadChanges) {
  write("App.java", R"java(import com.sun.net.httpserver.HttpServer;
import java.nio.file.*;
public class App {
  static int requests;
  public static void main(String[] arguments) throws Exception {
    String read = String.join(" ", new String(App.class.getResourceAsStream("built").readAllBytes()),
        Files.readString(Path.of("config")), System.getenv("MODE"), "" + Files.exists(Path.of("override")),
        "" + new java.io.File("plugins").list().length);
    HttpServer server = HttpServer.create(new java.net.InetSocketAddress(8080), 0);
    server.createContext("/", exchange -> {
      long random = new java.io.DataInputStream(new java.io.FileInputStream("/dev/urandom")).readLong();
      System.out.println(read + " request " + ++requests + " " + Files.readString(Path.of("late")) + " " + random);
      exchange.sendResponseHeaders(200, -1);
    });
    System.out.println("listening");
    server.start();
  }
})java");
  const Jdk jdk;
  const auto build_jar = [&](const char* resource) {
    write("built", resource);
    run_to_end(
        {.arguments = {jdk.program("jar"), "cfe", "app.jar", "App", "App.class", "built"}, .folder = folder},
        2min);
  };
  run_to_end({.arguments = {jdk.program("javac"), "-XDstringConcat=inline", "App.java"}, .folder = folder},
             2min);
  build_jar("jar1");
  write("config", "file1");
  write("late", "late1");
  make_directories(folder / "plugins");
  variables["MODE"] = "mode1";
  int seed = 0;
  const auto expect_run = [&](const char* start, const char* said) {
    exec(R"("clock": "warp", "workload": [{"name": "w", "steps": [{"http": "http://localhost:8080/"}]}],
            "checks": [{"kind": "succeeds"}])",
         {"--seed", std::to_string(++seed), "--", jdk.program("java"), "-Xint", "-XX:+UseSerialGC", "-jar",
          "app.jar"});
    EXPECT_EQ(result_of("java").at("start"), start) << said;
    std::string log = read_file(folder / "poolchaos-out/s/java/program.log");
    EXPECT_THAT(log, HasSubstr(fmt::format("listening\n{} ", said)));
    return log;
  };

  expect_run("cold", "jar1 file1 mode1 false 0 request 1 late1");
  write("late", "late2");
  const char* same = "jar1 file1 mode1 false 0 request 1 late2";
  EXPECT_NE(expect_run("saved", same), expect_run("saved", same)) << "another seed draws other numbers";
  build_jar("jar2");
  expect_run("cold", "jar2 file1 mode1 false 0");
  // As a copy that keeps times leaves it.
  const auto written = last_write_time(folder / "config");
  last_write_time(write("config", "file2"), written);
  expect_run("cold", "jar2 file2 mode1 false 0");
  variables["MODE"] = "mode2";
  expect_run("cold", "jar2 file2 mode2 false 0");
  write("override", "");
  expect_run("cold", "jar2 file2 mode2 true 0");
  write("plugins/one", "");
  expect_run("cold", "jar2 file2 mode2 true 1");
}

TEST_F(SavedWarp, TheSeedDecidesHikarisLifetimes) {
  const auto lifetime = [&](const char* seed, const char* start) {
    EXPECT_EQ(
        start_of(
            R"("clock": "warp", "duration": "5m", "workload": [{"name": "w", "at": "4m", "steps": ["read"]}])",
            R"("driver": "hikaricp", "max_size": 1, "settings": {"maxLifetime": 200000})", {"--seed", seed}),
        start);
    return time_of("connection_closed", {{"connection", 1}});
  };
  const double first = lifetime("1", "cold");
  EXPECT_GT(std::abs(lifetime("2", "saved") - first), 0.5);
  EXPECT_NEAR(lifetime("1", "saved"), first, 0.05);
}

TEST_F(SavedWarp, AKilledSaveAndADamagedMachineAreReplaced) {
  use_own_machines();
  write_scenario(kOneWarpWrite);
  Running killed(command({"run", "s.json", "--pcap"}));
  for (int tries = 0; tries < 20'000 && (machines().empty() || !exists(machines()[0] / "state.partial"));
       ++tries)
    killed.pause(10ms);
  const std::vector<pid_t> tree = process_tree(killed.process->id());
  killed.process->signal(SIGKILL);
  EXPECT_EQ(killed.wait(), "was killed by SIGKILL");
  EXPECT_TRUE(all_end(tree));
  ASSERT_THAT(machines(), SizeIs(1));
  last_write_time(machines()[0], last_write_time(machines()[0]) - 1min);

  EXPECT_EQ(start_of(kOneWarpWrite), "cold");
  ASSERT_THAT(machines(), SizeIs(1));
  EXPECT_EQ(status(machines()[0]).permissions(), std::filesystem::perms::owner_all);
  EXPECT_EQ(start_of(kOneWarpWrite), "saved");

  const Fd state = open_file(machines()[0] / "state", O_WRONLY);
  ASSERT_EQ(::pwrite(state.get(), "damaged!", 8, 50'000'000), 8);
  EXPECT_EQ(start_of(kOneWarpWrite), "cold");
  EXPECT_THAT(output, testing::HasSubstr("is damaged"));
  EXPECT_THAT(machines(), SizeIs(1));
}

TEST_F(SavedWarp, TheCacheKeepsToItsLimitAndColdSavesNothing) {
  use_own_machines();
  variables["POOLCHAOS_SAVED_LIMIT"] = "0";
  EXPECT_EQ(start_of(kOneWarpWrite), "cold");
  variables["POOLCHAOS_SAVED_LIMIT"] = "300MB";
  EXPECT_EQ(start_of(kOneWarpWrite, "", {"--cold"}), "cold");
  EXPECT_THAT(machines(), IsEmpty());
  for (const char* value : {"first", "second"}) {
    variables["ANY"] = value;
    EXPECT_EQ(start_of(kOneWarpWrite), "cold");
    EXPECT_THAT(machines(), SizeIs(1));
  }
  EXPECT_EQ(start_of(kOneWarpWrite), "saved");
  poolchaos({"doctor"});
  EXPECT_THAT(output, testing::ContainsRegex("saved machines: 1 in .* MB of at most 300 MB"));
  variables["POOLCHAOS_SAVED_LIMIT"] = "much";
  EXPECT_EQ(run(kOneWarpWrite), 2);
  EXPECT_THAT(output, HasSubstr("POOLCHAOS_SAVED_LIMIT: expected a size"));
}

}  // namespace
}  // namespace poolchaos
