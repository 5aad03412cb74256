#include "tests/support/workspace.hpp"

namespace poolchaos {
namespace {

using testing::HasSubstr;

class CheckCommand : public Workspace {};

TEST_F(CheckCommand, TakesEveryKindOfFile) {
  write("known.json",
        R"({"version": 1, "expect_fail": {"freeze": [{"check": "bounded", "at_most": "6m"}]}})");
  const Path stored = kSource / "tests/stored/version-1";
  EXPECT_EQ(poolchaos({"check", kSource / "examples/application/app.json", "known.json", stored / "pool.json",
                       stored / "scenario.json", stored / "result.json", stored / "history.jsonl"}),
            0);
}

TEST_F(CheckCommand, FindsTheOneGateUnderBothItsNames) {
  ASSERT_EQ(poolchaos({"check", "gate"}), 0);
  const std::string of_the_gate = output;
  ASSERT_EQ(poolchaos({"check", "gate-2"}), 0);
  EXPECT_EQ(replaced(output, "gate-2", "gate"), of_the_gate);
  EXPECT_EQ(poolchaos({"check", "gate-2/promotion", "gate/promotion", "promotion"}), 0);
}

TEST_F(CheckCommand, NamesThePlaceInEach) {
  using namespace std::string_literals;
  for (const auto& [text, words] : std::map<std::string, std::string>{
           {R"({"version": 1, "reed": "http://localhost/", "written": "SELECT 1"})",
            R"(did you mean "read")"},
           {R"({"version": 1, "expect_fail": {"freeze": [{"check": "bounded"}]}})", "expect_fail.freeze[0]"},
           {"{\"version\": 1, \"checks\": [{\"kind\": \"succeeds\"}]}\n\0 and more"s,
            "f.json:2: not valid UTF-8 JSON: there is a NUL"}}) {
    EXPECT_EQ(poolchaos({"check", write("f.json", text)}), 2);
    EXPECT_THAT(output, HasSubstr(words));
  }
}

}  // namespace
}  // namespace poolchaos
