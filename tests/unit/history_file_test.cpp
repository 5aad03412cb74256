#include "harness/history/history.hpp"
#include "tests/support/workspace.hpp"

namespace poolchaos {
namespace {

class HistoryFiles : public Workspace {
 protected:
  /// Two lines for each call, which fill several of the reader's blocks.
  static std::string calls(int first, int last) {
    std::string lines;
    for (int id = first; id <= last; ++id) {
      lines += fmt::format(R"({{"t":{0},"event":"call_start","call":{0},"workload":"w{1}"}})"
                           "\n"
                           R"({{"t":{0}.5,"event":"call_end","call":{0}}})"
                           "\r\n",
                           id, id % 700);
    }
    return lines;
  }

  History load(const std::string& text) const { return load_history(write("history.jsonl", text)); }
};

TEST_F(HistoryFiles, AreReadWholeAndInOrderButForALineThatWasCutOff) {
  const std::string long_message(700'000, 'x');
  const History history = load(calls(1, 9000) + R"({"t":9000,"event":"spoilt","message":")" + long_message +
                               "\"}\n" + calls(9001, 20000) + R"({"t":20001,"eve)");
  ASSERT_EQ(history.calls.size(), 20000U);
  for (const Call& call : history.calls.all()) {
    ASSERT_EQ(call.end, from_seconds(call.id + 0.5));
    ASSERT_EQ(call.workload.text(), fmt::format("w{}", call.id % 700));
  }
  EXPECT_TRUE(history.spoilt == long_message);
}

TEST_F(HistoryFiles, NameTheLineThatIsBadWhereverItIs) {
  for (const char* bad : {"", "7", R"({"t":1,"event":"dn)", R"({"t":1},{"t":2})", R"({"event":"end"})",
                          R"({"t":1,"event":"call_end","call":99999})"}) {
    EXPECT_THAT([&] { load(calls(1, 9000) + bad + "\n" + calls(9001, 20000)); },
                testing::ThrowsMessage<Error>(testing::HasSubstr("history.jsonl:18001: ")))
        << bad;
  }
}

}  // namespace
}  // namespace poolchaos
