#include <fcntl.h>
#include <sys/stat.h>

#include <csignal>

#include "tests/support/workspace.hpp"

namespace poolchaos {
namespace {

using testing::HasSubstr;
using testing::Not;

const std::string kOneGoodRead =
    R"("workload": [{"name": "w", "steps": ["read"]}], "checks": [{"kind": "succeeds"}])";

using Housekeeping = Workspace;

TEST_F(Housekeeping, ASignalEndsACommandThatIsBlockedOnAFile) {
  ASSERT_EQ(::mkfifo((folder / "f.json").c_str(), 0600), 0);
  for (const char* name : {"check", "run", "audit", "shell"}) {
    for (const int signal : {SIGINT, SIGTERM}) {
      Running running(command({name, "f.json"}));
      // Opening the other end succeeds only once the command has opened its own.
      Fd writer;
      for (int tries = 0; tries < 500 && writer.get() < 0; ++tries) {
        running.pause(20ms);
        writer = Fd(::open((folder / "f.json").c_str(), O_WRONLY | O_NONBLOCK | O_CLOEXEC));
      }
      running.process->signal(signal);
      ASSERT_TRUE(running.loop.run_until([&] { return !running.process->running(); }, 4s)) << name;
      EXPECT_EQ(running.wait(), fmt::format("exited with status {}", 128 + signal)) << name;
    }
  }
}

TEST_F(Housekeeping, ADamagedDataDirectoryIsRebuiltOnce) {
  variables["POOLCHAOS_CACHE"] = folder / "cache";
  ASSERT_EQ(run(kOneGoodRead), 0);
  for (const Path& entry : std::filesystem::directory_iterator(folder / "cache/mariadb")) {
    if (is_directory(entry)) write_file(entry / "ibdata1", "damaged");
  }
  EXPECT_EQ(run(kOneGoodRead), 0);
  EXPECT_THAT(output, HasSubstr("is damaged"));
  EXPECT_EQ(run(kOneGoodRead), 0);
  EXPECT_THAT(output, Not(HasSubstr("is damaged")));
}

TEST_F(Housekeeping, ARunThatDoesNotStartSetsTheEarlierResultAside) {
  const std::string own_sql =
      R"("workload": [{"name": "w", "steps": [{"query": "DO 1"}]}], "checks": [{"kind": "succeeds"}])";
  const auto expect_set_aside = [&](const Json& earlier) {
    EXPECT_FALSE(exists(run_folder() / "result.json"));
    EXPECT_FALSE(exists(run_folder() / "history.jsonl"));
    EXPECT_EQ(Json::parse(read_file(run_folder() / "earlier.run/result.json")), earlier);
  };
  ASSERT_EQ(run(own_sql), 0);
  Json earlier = result();
  for (int skips = 0; skips < 2; ++skips) {
    EXPECT_EQ(run(own_sql, "", {"--engine", "postgresql"}), 3);
    expect_set_aside(earlier);
  }

  ASSERT_EQ(run(own_sql), 0);
  earlier = result();
  ASSERT_EQ(run(own_sql, R"("driver": "command", "command": ["false"])"), 2);
  variables["POOLCHAOS_MARIADBD"] = folder / "missing";
  EXPECT_EQ(run(own_sql), 2);
  expect_set_aside(earlier);
  EXPECT_THAT(read_file(run_folder() / "unfinished.run/history.jsonl"), HasSubstr("before its hello"));
}

TEST_F(Housekeeping, AStoredScenarioWithTextLikeAParameterRunsByItself) {
  ASSERT_EQ(run(R"("params": {"text": ""}, "description": "${text}", )" + kOneGoodRead, "",
                {"--set", "text=${HOME}"}),
            0);
  EXPECT_EQ(poolchaos({"run", run_folder() / "scenario.json", "--out", "again"}), 0);
  EXPECT_EQ(read_file(folder / "again/s/p/scenario.json"), read_file(run_folder() / "scenario.json"));
  EXPECT_EQ(poolchaos({"report", "again"}), 0);
}

TEST_F(Housekeeping, JUnitHoldsNoCharacterThatXmlForbids) {
  EXPECT_EQ(run(R"("workload": [{"name": "w\uffff", "steps": [{"query": "SELECT `a\ufffe\u0001\u000b`"}]}],
                   "checks": [{"kind": "succeeds", "name": "\ufffe"}])",
                "", {"--junit", "junit.xml"}),
            1);
  EXPECT_NO_THROW(run_to_end({{find_program("xmllint").value(), "--noout", folder / "junit.xml"}}, 1min));
}

TEST_F(Housekeeping, AHugeNumberFromADriverBreaksTheProtocol) {
  const std::string opened = R"({"id":1,"ok":true})"
                             "\n";
  for (const auto& [lines, key] : std::vector<std::pair<std::string, std::string>>{
           {R"({"id":1,"ok":true,"effective":{"timeouts":{"socket":1e300}}})", "socket"},
           {R"({"id":1,"ok":true,"effective":{"max_size":4294967297}})", "max_size"},
           {opened + R"({"id":2,"ok":true,"port":65537})", "port"},
           {opened + R"({"id":2,"ok":false,"error":{"message":"","code":18446744073709551615}})", "code"},
           {opened + R"({"event":"timeout","worker":4294967296,"layer":"socket"})", "worker"},
           {opened + R"({"event":"pool","total":9000000000000000000})", "total"}}) {
    write("replies", lines + "\n");
    write("driver.sh", R"(#!/bin/sh
echo '{"event":"hello","protocol":1,"name":"toy","engines":["mariadb"]}' >&4
while read -r reply; do read -r _ <&3; echo "$reply" >&4; done <replies; sleep 5)",
          true);
    EXPECT_EQ(run(kOneGoodRead, R"("driver": "command", "command": ["./driver.sh"])"), 2) << lines;
    EXPECT_THAT(output, HasSubstr("breaks the protocol (\"" + key + "\": "));
  }
}

}  // namespace
}  // namespace poolchaos
