#include <gmock/gmock.h>

#include "harness/base/error.hpp"
#include "harness/base/pattern.hpp"
#include "harness/base/text.hpp"
#include "harness/base/time.hpp"
#include "harness/job/outbox.hpp"
#include "harness/os/namespaces.hpp"

namespace poolchaos {
namespace {

using testing::HasSubstr;

TEST(Patterns, TakeAnyBytesAndAnyLength) {
  const std::string text = "caf\xe9=" + std::string(5'000'000, 'a') + ";b=";
  const auto pairs = Pattern("([^=;]+)=((?:a|aa)+)?").find_all(text);
  ASSERT_EQ(pairs.size(), 2);
  EXPECT_EQ(pairs[0][1], "caf\xe9");
  EXPECT_EQ(pairs[0][2].size(), 5'000'000);
  EXPECT_FALSE(pairs[1].has(2));
}

TEST(Durations, ParseWithUnits) {
  EXPECT_EQ(parse_duration("250ms"), 250ms);
  EXPECT_EQ(parse_duration("1.5s"), 1500ms);
  EXPECT_EQ(parse_duration("1m30s"), 90s);
  EXPECT_EQ(parse_duration("2h"), 2h);
  EXPECT_EQ(parse_duration("0s"), 0s);
}

TEST(Durations, RefuseAnythingElse) {
  for (const char* text :
       {"", "5", "s", "-1s", "1s1m", "1s1s", "1 s", "1m30", "1..2s", "5sec", "1e3s", "999999h"}) {
    EXPECT_THROW(parse_duration(text), Error) << text;
  }
}

TEST(Durations, ReadWellAtEveryScale) {
  EXPECT_EQ(describe(420us), "0.4 ms");
  EXPECT_EQ(describe(502ms), "502 ms");
  EXPECT_EQ(describe(2002ms), "2.002 s");
  EXPECT_EQ(describe(13440ms), "13.4 s");
  EXPECT_EQ(describe(938s), "15 min 38 s");
  EXPECT_EQ(describe(7875s), "2 h 11 min 15 s");
}

TEST(Suggestions, NameTheNearMissOrElseTheChoices) {
  EXPECT_EQ(suggest("sokcet", {"acquire", "socket"}), "did you mean \"socket\"?");
  EXPECT_EQ(suggest("maxSize", {"max_size", "min_idle"}), "did you mean \"max_size\"?");
  EXPECT_EQ(suggest("c", {"a", "b"}), "the choices are a, b");
}

TEST(Inbox, ReassemblesFilesHoweverTheBytesAreCut) {
  std::map<std::string, std::string> files;
  Inbox inbox([&](const std::string& file, std::string_view bytes) { files[file] += bytes; });
  for (const char each : std::string("3 a b.log\nx\ny2 c\n121 a b.log\nz")) inbox.feed({&each, 1});
  EXPECT_EQ(files, (std::map<std::string, std::string>{{"a b.log", "x\nyz"}, {"c", "12"}}));
  EXPECT_THROW(inbox.feed("1 ../x\ny"), Error);
}

TEST(Remedies, FitTheRestriction) {
  EXPECT_THAT(namespace_remedy({.apparmor_restricts = true}),
              HasSubstr("apparmor_restrict_unprivileged_userns=0"));
  EXPECT_THAT(explain_refusal({.apparmor_restricts = true}, "no"), testing::StartsWith("AppArmor forbids"));
  EXPECT_THAT(namespace_remedy({.in_container = true}), HasSubstr("--security-opt seccomp=unconfined"));
  EXPECT_THAT(namespace_remedy({.unprivileged_clone_off = true}), HasSubstr("unprivileged_userns_clone=1"));
}

}  // namespace
}  // namespace poolchaos
