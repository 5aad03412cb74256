#include "harness/job/job.hpp"

#include <gmock/gmock.h>

namespace poolchaos {
namespace {

std::string key_with(const char* patch, const LabOptions& options = {}) {
  Json source = Json::parse(
      R"({"version": 1, "clock": "warp", "workload": [{"name": "w", "steps": ["read"]}], "checks": [{"kind": "succeeds"}]})");
  source.merge_patch(Json::parse(patch));
  return Job{read_resolved(source, "s.json"), options}.saved_inputs();
}

TEST(SavedInputs, LeaveOutWhatActsAfterTheSave) {
  for (const char* patch :
       {R"({"seed": 7, "name": "other", "duration": "9m"})", R"({"faults": [{"kind": "drop", "at": "1s"}]})",
        R"({"servers": {"a": {"engine": "mariadb", "setup": "DO 1"}}})", R"({"dns": {"ttl": "5s"}})",
        R"({"pools": {"p": {"max_size": 3}}})"})
    EXPECT_EQ(key_with(patch), key_with("{}")) << patch;
  EXPECT_EQ(key_with("{}", {.wants_files = true}), key_with("{}"));
}

TEST(SavedInputs, HaveAllTheRest) {
  const std::set<std::string> keys{
      key_with("{}"),
      key_with("{}", {.pcap = true}),
      key_with(R"({"servers": {"a": {"tls": true}}})"),
      key_with(R"({"servers": {"a": {"settings": {"wait_timeout": 5}}}})"),
      key_with(R"({"servers": {"a": {}, "b": {}}})"),
      key_with(R"({"servers": {"b": {}, "a": {}}})"),
      key_with(R"({"faults": [{"kind": "freeze", "at": "1s"}]})"),
      key_with(R"({"pools": {"p": {"driver": "program", "command": ["/bin/true"]}}})"),
      key_with(R"({"pools": {"p": {"driver": "program", "command": ["/bin/true"]}}, "dns": {"ttl": "5s"}})")};
  EXPECT_EQ(keys.size(), 9);
}

}  // namespace

}  // namespace poolchaos
