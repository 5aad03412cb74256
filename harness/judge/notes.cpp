#include <fmt/format.h>

#include "harness/base/pattern.hpp"
#include "harness/judge/fault_hits.hpp"

namespace poolchaos {
namespace {

void add_note_on_skipping(const Scenario& scenario, Names& notes) {
  if (scenario.skipped == 0s) return;
  notes.push_back("the real clock leaves out " + describe(scenario.skipped) + " of this scenario's waiting");
  for (const FaultSpec& fault : scenario.faults) {
    if (fault.heal_after > 0s && fault.heal_after < fault.source.duration_at("for"))
      notes.back() += fmt::format(R"(, so fault "{}" lasted {})", fault.name, describe(*fault.heal_after));
  }
}

void add_notes_on_versions(const Scenario& scenario, const History& history, Names& notes) {
  static const Pattern kNumber(R"(\d+(\.\d+)*)");
  for (const Dependency& dependency : scenario.dependencies) {
    const ServerSpec& server = named(scenario.servers, dependency.servers.front());
    const auto pointer = Json::json_pointer("/servers") / server.name / "version";
    if (server.version.empty() || !history.start.contains(pointer)) continue;
    const Match ran = kNumber.find(history.start.at(pointer).get<std::string>());
    if (ran && !(ran[0] + ".").starts_with(server.version + "."))
      notes.push_back(fmt::format(R"(dependency "{0}" asks for {1} {2}, and {1} {3} stood in)",
                                  dependency.name, dependency.engine_kind().title, server.version, ran[0]));
  }
}

void add_notes_on_opening(const History& history, Names& notes) {
  constexpr Duration kWorthANote = 1s;
  if (!history.opening) return;
  const Opening& opening = *history.opening;
  const Duration length = opening.ended.value_or(history.elapsed) - opening.began;
  if (!opening.ended) {
    notes.push_back(fmt::format("the pool was still opening after {}, when the run ended", describe(length)));
  } else if (opening.failed) {
    notes.push_back(fmt::format("the pool failed to open, after {}", describe(length)));
  } else if (length > kWorthANote && std::ranges::any_of(history.connections, [&](const auto& each) {
               return history.hit_during(each.second, opening.began, *opening.ended) != nullptr;
             })) {
    notes.push_back(fmt::format("the pool met a fault while it opened, and took {}", describe(length)));
  }
}

}  // namespace

Names notes_on(const Scenario& scenario, const History& history, const std::vector<Impact>& impacts) {
  Names notes = history.missing;
  add_notes_on_versions(scenario, history, notes);
  // A run that broke off may not have counted what its faults hit.
  if (history.was_cut_short()) return notes;
  for (const Impact& impact : impacts) {
    if (!impact.remark.empty()) notes.push_back(impact.remark);
  }
  add_notes_on_opening(history, notes);
  add_note_on_skipping(scenario, notes);
  if (history.kernel_hurried)
    notes.push_back(fmt::format(
        "a write was still hung at {}, so the kernel was told to give up on it then, to show whether "
        "it is stored twice. Left alone, the hang is longer; --follow always measures it",
        describe(*history.kernel_hurried)));
  return notes;
}

}  // namespace poolchaos
