#include "tests/property/generator.hpp"
#include "tests/property/oracle.hpp"
#include "tests/support/workspace.hpp"

namespace poolchaos::property {
namespace {

constexpr uint64_t kBatch = 40;

uint64_t number_from(const char* variable, uint64_t otherwise) {
  const auto text = environment(variable);
  return text ? std::stoull(*text) : otherwise;
}

/// scripts/soak sets POOLCHAOS_PROPERTY_COUNT, _SEED and _OUT.
class RandomScenarios : public Workspace {
 protected:
  /// Runs the scenarios of the seeds from `first` up to `beyond`, and puts each before the oracle.
  void run_seeds(uint64_t first, uint64_t beyond) {
    for (uint64_t seed = first; seed < beyond; ++seed)
      write(fmt::format("batch/in/seed-{}.json", seed), random_scenario(seed).dump(2));
    const int status = poolchaos({"run", "batch/in", "--out", "batch/out", "--jobs", "3"});
    EXPECT_THAT(status, testing::AnyOf(0, 1, 3)) << "seeds from " << first << ":\n" << output;
    output.clear();
    for (uint64_t seed = first; seed < beyond; ++seed) examine(seed);
    remove_all(folder / "batch");
  }

  void examine(uint64_t seed) {
    const std::string name = fmt::format("seed-{}", seed);
    const Path run = folder / "batch/out" / name;
    Opinion opinion;
    try {
      opinion = second_opinion(Record(run / "p"));
    } catch (const std::exception& problem) {
      opinion.disagreements.push_back(fmt::format("the run cannot be read: {}", problem.what()));
    }
    for (const auto& [topic, count] : opinion.compared) compared[topic] += count;
    if (opinion.disagreements.empty()) return;
    const Path kept = absolute(Path(environment("POOLCHAOS_PROPERTY_OUT").value_or("out/property")) / name);
    remove_all(kept);
    make_directories(kept);
    if (exists(run)) copy(run, kept, std::filesystem::copy_options::recursive);
    ADD_FAILURE() << "seed " << seed << ", kept in " << kept.string() << ":\n"
                  << join(opinion.disagreements, "\n");
  }

  /// Agreement means little if the scenarios decide nothing, or the oracle allows everything.
  void expect_enough_compared(int runs) {
    const int passes = compared["verdicts decided pass"];
    const int failures = compared["verdicts decided fail"];
    const int open = compared["verdicts open"];
    const int judged = passes + failures + compared["verdicts decided unknown"] + open;
    EXPECT_GT(judged, compared["verdicts spoilt"]);
    EXPECT_GT(passes, judged / 7);
    EXPECT_GT(failures, judged / 7);
    EXPECT_LT(open, judged / 5);
    EXPECT_GT(compared["faults"], runs);
    EXPECT_GT(compared["findings decided"], 2 * runs);
    EXPECT_GT(compared["findings decided"], 3 * compared["findings open"]);
  }

  std::map<std::string, int> compared;
};

TEST_F(RandomScenarios, ComeOutAsTheOracleSays) {
  const uint64_t first = number_from("POOLCHAOS_PROPERTY_SEED", 1);
  const uint64_t count = number_from("POOLCHAOS_PROPERTY_COUNT", kBatch);
  for (uint64_t done = 0; done < count; done += kBatch)
    run_seeds(first + done, first + std::min(count, done + kBatch));
  for (const auto& [topic, times] : compared) fmt::print("{:>8} {}\n", times, topic);
  EXPECT_GT(count, 0U);
  EXPECT_EQ(compared["runs"], count);
  if (count >= kBatch) {
    expect_enough_compared(compared["runs"]);
  } else {
    fmt::print("These are too few runs to judge the shares by.\n");
  }
}

/// A run with a pass, a failure and its diagnosis, a fault that hit and one that did not.
class TamperedResults : public Workspace {
 protected:
  void SetUp() override {
    // A stall would leave verdicts open.
    for (int attempt = 0; attempt < 10; ++attempt) {
      ASSERT_THAT(run(R"("duration": "5s",
          "workload": [{"name": "w", "steps": ["read"]}],
          "faults": [{"kind": "drop", "on": {"workload": "w", "before": "query"}},
                     {"kind": "mtu", "at": "0s", "bytes": 1500, "must_hit": false}],
          "checks": [{"kind": "bounded", "within": "4s"}, {"kind": "succeeds"}])",
                      R"("max_size": 1, "timeouts": {"socket": "500ms"}, "settings": {})"),
                  testing::AnyOf(1, 3));
      if (result().at("longest_stall_s") < 0.02) return;
    }
    FAIL() << "the machine stalled in every attempt";
  }

  /// The disagreements once the result has that value in that place.
  Names with(const std::string& place, const json& value) const {
    Record record(run_folder());
    record.result[json::json_pointer(place)] = value;
    return second_opinion(record).disagreements;
  }
};

TEST_F(TamperedResults, AreCaught) {
  ASSERT_THAT(second_opinion(Record(run_folder())).disagreements, testing::IsEmpty());
  const std::string findings = "/checks/1/findings/";
  const std::vector<std::tuple<std::string, json, std::string>> lies{
      {"/checks/0/verdict", "fail", "verdicts"},
      {"/checks/0/verdict", "unknown", "verdicts"},
      {"/checks/1/verdict", "pass", "verdicts"},
      {"/verdict", "pass", "messages"},
      {"/checks/1/diagnosis", "the diagnosis broke down", "messages"},
      {"/not_judged", "for no reason", "runs"},
      {"/faults/0/hit", false, "faults"},
      {"/faults/1/hit", true, "faults"},
      {"/notes", json::array(), "notes"},
      {"/workloads/w/errors", 0, "figures"},
      {"/workloads/w/max_s", 0.1, "figures"},
      {"/workloads/w/cut_off", 1, "figures"},
      {findings + "0/length_s", 0.25, "findings"},
      {findings + "0/subject", "connect", "findings"},
      {findings + "-", {{"kind", "network_healthy"}, {"call", 1}}, "findings"},
      {findings + "-", {{"kind", "connection_untouched"}, {"connection", 1}}, "findings"},
      {findings + "-", {{"kind", "dropped"}, {"connection", 1}, {"fault", 0}, {"at_s", 3}}, "findings"},
      {findings + "-", {{"kind", "none_fired"}, {"call", 1}}, "findings"},
      {findings + "-", {{"kind", "no_timeout"}, {"subject", "socket"}}, "findings"},
      {findings + "-", {{"kind", "set"}, {"subject", "timeouts.socket"}}, "findings"},
      {findings + "-", {{"kind", "goodbye_lost"}, {"fault", 1}}, "blame"}};
  for (const auto& [place, value, topic] : lies)
    EXPECT_THAT(with(place, value), testing::Contains(testing::StartsWith(topic))) << place << " " << value;
}

}  // namespace
}  // namespace poolchaos::property
