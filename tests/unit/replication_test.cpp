#include "tests/support/story.hpp"
#include "tests/support/workspace.hpp"

namespace poolchaos {
namespace {

TEST(Topologies, AreRefusedByPlaceAndCause) {
  const std::string pair = R"("servers": {"a": {}, "b": {"replica_of": "a"}}, )";
  for (
      const auto& [members, words] : std::map<std::string, std::string>{
          {R"("servers": {"a": {"replica_of": "b"}, "b": {"replica_of": "a"}})",
           "servers.a.replica_of: replicas form a cycle, with no primary: a follows b follows a"},
          {R"("servers": {"c": {"replica_of": "a"}, "a": {"replica_of": "a"}})", "a follows a"},
          {R"("servers": {"a": {}, "b": {"replica_of": "a", "engine": "mysql"}})",
           R"(servers.b.replica_of: "a" has another "engine")"},
          {R"("servers": {"a": {"replica_of": "z"}})", "servers.a.replica_of: "},
          {R"("servers": {"a": {"replication": "sync"}})", R"(goes with "replica_of")"},
          {pair + R"("faults": [{"kind": "promote", "at": "1s", "server": "a"}])",
           R"(faults[0].server: "a" is a primary already)"},
          {pair +
               R"("faults": [{"kind": "promote", "at": "1s", "server": "b"}, {"kind": "promote", "at": "2s", "server": "b"}])",
           "faults[1].server: a server is promoted only once"},
          {pair + R"("faults": [{"kind": "drop", "at": "1s", "between": ["a", "z"]}])",
           "faults[0].between[1]: "},
          {pair + R"("faults": [{"kind": "drop", "at": "1s", "between": ["a"]}])", "the two ends"}}) {
    const std::string text =
        fmt::format(R"({{"version": 1, {}, "checks": [{{"kind": "succeeds"}}]}})", members);
    EXPECT_THAT([&] { scenario_from(text); }, testing::ThrowsMessage<Error>(testing::HasSubstr(words)));
  }
}

/// A write each second from 1 s on, answered by those servers.
Story writes_to(const std::string& servers) {
  Story story;
  for (int call = 1; const char server : servers) {
    story.call(call).op(call, "query", {{"step", "write"}, {"tag", fmt::format("{}.1", call)}});
    story.reply(call + 0.1, {{"server", std::string(1, server)}}).done(call + 0.1);
    ++call;
  }
  return story;
}

TEST(SingleWriters, MayHandOverButNotAlternate) {
  const std::string check = R"({"kind": "single_writer"})";
  EXPECT_EQ(writes_to("aabb").end(9).judge(check).verdict, Verdict::pass);
  EXPECT_EQ(writes_to("abab").end(9).judge(check).verdict, Verdict::fail);
  EXPECT_EQ(writes_to("").end(9).judge(check).verdict, Verdict::unknown);
  Story there_and_back = writes_to("aba");
  there_and_back.event(1.5, "fault_installed", {{"fault", 0}})
      .event(2.5, "fault_healed", {{"fault", 0}})
      .end(9);
  EXPECT_EQ(there_and_back
                .judge(check, R"("faults": [{"kind": "dns_flip", "at": "1500ms", "for": "1s", "to": ["b"]}])")
                .verdict,
            Verdict::pass);
}

}  // namespace
}  // namespace poolchaos
