#include "harness/judge/checks/check.hpp"
#include "harness/judge/diagnosis/call_story.hpp"

namespace poolchaos {
namespace {

/// After the workload, the pool can still lend all its connections at once.
class Capacity : public Check {
 public:
  Capacity(const CheckSpec& spec, const Scenario& scenario) : Check(spec, scenario) {
    if (scenario.first_fault(Effect::stops_application) != nullptr)
      source_.fail("a pool that has shut down has no capacity");
    for (const CheckSpec& other : scenario.checks) {
      if (other.kind == spec.kind &&
          other.source.json().value("within", Json()) != source_.json().value("within", Json())) {
        other.source.fail(R"(capacity is tried once, so all such checks need the same "within")");
      }
    }
  }

  void add_needs(Needs& needs) const override { needs.probe_capacity = within_; }

  Sight sight() const override { return Sight::capacity; }

  Finding judge(const History& history) const override {
    if (!history.capacity)
      return {Verdict::unknown,
              "it was not tried: the driver gave no max_size up to 10,000, or the run had no such check"};
    const CapacityProbe& probe = *history.capacity;
    if (probe.borrowed == probe.wanted && probe.answered - probe.asked > within_ + kLeastTolerance) {
      return {Verdict::unknown, fmt::format("it was tried for {}, which is longer than this check allows",
                                            describe(probe.answered - probe.asked))};
    }
    if (probe.borrowed == probe.wanted)
      return {Verdict::pass,
              fmt::format("{} could be borrowed at once", counted(probe.wanted, "connection"))};
    const std::string story =
        fmt::format("only {} of {} could be borrowed {}", probe.borrowed, counted(probe.wanted, "connection"),
                    probe.error.empty() ? "within " + describe(within_) : "(" + probe.error + ")");
    if (probe.borrowed + probe.in_use >= probe.wanted) {
      return {Verdict::unknown,
              fmt::format("{}, but calls that the end of the run cut short held {}", story, probe.in_use)};
    }
    const bool stalled =
        history.stalled(probe.asked, probe.answered) > default_tolerance(probe.answered - probe.asked);
    return timing(stalled ? Verdict::unknown : Verdict::fail, story);
  }

  Facts explain(const Inquiry& inquiry, const Finding& /*finding*/) const override {
    const CapacityProbe& probe = inquiry.history.capacity.value();
    Facts facts{{.kind = &says::kShortOfPlaces, .count = probe.wanted - probe.borrowed, .of = probe.wanted}};

    const auto is_stuck = [](const Operation& exchange) { return exchange.op == "query" && !exchange.end; };
    if (const long long stuck = std::ranges::count_if(inquiry.history.exchanges.all(), is_stuck); stuck > 0)
      facts.push_back({.kind = &says::kOthersWaited, .count = stuck});
    return facts;
  }

  Facts explain_pool(const Inquiry& inquiry, const Finding& finding) const override {
    Facts facts = explain(inquiry, finding);
    append(facts, explain_missing_places(inquiry, facts.front().count.value()));
    return facts;
  }

 private:
  Duration within_ = source_.at("within").duration();
};

const KnownCheck kCapacity("capacity", construct_check<Capacity>);

}  // namespace
}  // namespace poolchaos
