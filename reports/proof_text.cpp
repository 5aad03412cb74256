#include "reports/proof_text.hpp"

#include <fmt/format.h>

#include "harness/base/time.hpp"
#include "reports/summary.hpp"

namespace poolchaos {
namespace {

/// Where there is a fix, the rest is only in result.json.
constexpr size_t kRemediesToldBesideAFix = 3;

std::string remedy_in_words(const Json& remedy) {
  return remedy.value("words", changes_in_words(remedy.at("changes"))) +
         (remedy.contains("why") ? ". With that, " + remedy.value("why", "") : "");
}

std::string causes_in_words(const Json& check) {
  const Names causes = check.at("causes");
  const Names undecided = check.value("undecided_causes", Names());
  std::string words = !causes.empty()     ? fmt::format("needs the fault{} {}", causes.size() > 1 ? "s" : "",
                                                        join(causes, " and "))
                      : undecided.empty() ? "needs no fault"
                                          : "may need a fault";
  if (!undecided.empty())
    words += fmt::format("; without {} it could not be judged", join(undecided, " or "));
  return fmt::format("cause: the failure of {} {}", check.value("name", ""), words);
}

/// "failed 4 of 10 before, 0 of 25 after"
std::string counts_in_words(const Json& proof) {
  const auto count = [&](const char* when) {
    return fmt::format("{} of {}", proof.at(when).value("failed", 0), proof.at(when).value("runs", 0));
  };
  return proof.contains("after")
             ? fmt::format("runs: failed {} before, {} after", count("before"), count("after"))
             : fmt::format("runs: failed {} as it is", count("before"));
}

std::string where_it_held(const Json& proof) {
  constexpr size_t kTimesTold = 3;
  if (proof.at("repeats").size() > kTimesTold)
    return "held: in every repeat in which the pool as it is failed; and on healthy traffic";
  Names times;
  for (const Json& repeat : proof.at("repeats")) {
    const Duration later = from_seconds(repeat.at("later_s"));
    if (later != 0s)
      times.push_back(describe(std::chrono::abs(later)) + (later > 0s ? " later" : " earlier"));
  }
  return times.empty() ? "held: in repeats, and at other fault times, though only this one made the pool "
                         "fail; and on healthy traffic"
                       : fmt::format(
                             "held: with the faults {}, at other seeds, where the pool as it is failed too; "
                             "and on healthy traffic",
                             join(times, " and "));
}

/// Of a fix or a trade-off.
void add_costs(const Json& cure, Names& lines) {
  lines.push_back("cost: " + costs_in_words(cure.at("costs")));
  for (const std::string& caveat : cure.value("caveats", Names())) lines.push_back("note: " + caveat);
}

void add_remedies(const Json& result, const std::string& status, size_t most, Names& lines) {
  Names told;
  for (const Json& check : result.at("checks")) {
    for (const Json& remedy : check.value("remedies", Json())) {
      const std::string line = fmt::format("{}: {}", replaced(status, "_", "-"), remedy_in_words(remedy));
      if (remedy.at("status") == status && !contains(told, line)) told.push_back(line);
    }
  }
  if (const size_t all = told.size(); all > most) {
    told.resize(most);
    told.push_back(
        fmt::format("{}: {}{}, in result.json", status, all - most, most > 0 ? " more" : " other changes"));
  }
  lines.insert(lines.end(), told.begin(), told.end());
}

const RunReport* proving_run(const RunReport& report) {
  for (const Json& check : report.result.at("checks")) {
    for (const Json& remedy : check.value("remedies", Json())) {
      const auto run = std::ranges::find(report.experiments, Path(remedy.value("run", "")).filename(),
                                         [](const RunReport& each) { return each.folder.filename(); });
      if (remedy.at("status") == "proved" && run != report.experiments.end()) return &*run;
    }
  }
  return nullptr;
}

Names fault_names_of(const RunReport& run) {
  Names names;
  for (const Json& fault : run.inputs.value("faults", Json()))
    names.push_back(fault.value("name", fault.value("kind", "")));
  return names;
}

}  // namespace

std::string changes_in_words(const Json& changes) {
  Names parts;
  for (const Json& change : changes) {
    const auto value = [&](const char* key) {
      const Json& given = change.at(key);
      if (!given.is_string()) return to_text(given);
      return change.value(key, "").find(' ') == std::string::npos
                 ? change.value(key, "")
                 : fmt::format("\"{}\"", change.value(key, ""));
    };
    const std::string key = change.at("key");
    const std::string name = change.value("setting", key);
    if (!change.at("to").is_null()) {
      parts.push_back(fmt::format("set {} to {}{}", name, value("to"),
                                  change.at("from").is_null() ? "" : " from " + value("from")));
    } else if (key.starts_with("libraries.")) {
      parts.push_back(fmt::format("use the default version of {} in place of {}",
                                  key.substr(key.find('.') + 1), value("from")));
    } else {
      // A limit that moves to another place may keep its name.
      const bool moves = std::any_of(changes.begin(), changes.end(), [&](const Json& other) {
        return other.value("setting", "") == name && !other.at("to").is_null();
      });
      parts.push_back(fmt::format("remove {} ({})", moves ? key : name, value("from")));
    }
  }
  return join(parts, ", and ");
}

std::string costs_in_words(const Json& costs) {
  if (costs.contains("not_measured")) return "not measured: " + costs.value("not_measured", "");
  const auto both = [&](const std::function<std::string(const Json&)>& words) {
    const std::string before = words(costs.at("before"));
    const std::string after = words(costs.at("after"));
    return fmt::format("{} ({})", after, before == after ? "as before" : "before: " + before);
  };
  const auto count = [&](const char* key) {
    return both([&](const Json& each) { return to_text(each.at(key)); });
  };
  Names figures{"connections opened " + count("connections_per_hour")};
  if (costs.at("after").contains("round_trips")) figures.push_back("round trips " + count("round_trips"));
  if (costs.at("before").at("failed_reads") > 0 || costs.at("after").at("failed_reads") > 0)
    figures.push_back("failed reads " + count("failed_reads"));
  return fmt::format("in a healthy hour of {} reads, {}. The longest statement allowed is {}",
                     costs.at("after").value("reads", 60), join(figures), both([](const Json& each) {
                       const Duration length = std::chrono::round<std::chrono::duration<long, std::deci>>(
                           from_seconds(each.at("longest_statement_s")));
                       return each.at("statement_was_cut") == true
                                  ? describe(length)
                                  : describe(std::chrono::round<std::chrono::minutes>(length)) + " or more";
                     }));
}

Table before_and_after(const RunReport& report) {
  const RunReport* after = proving_run(report);
  if (after == nullptr) return {};
  Table table{{"figure", "before", "after"}, {"verdict"}, {"longest call"}, {"recovery"}};
  for (const RunReport* run : {&report, after}) {
    const auto [seconds, is_hung] = longest_call(run->result);
    const auto recovery = member<double>(run->result, "recovery_s");
    table[1].push_back(run->result.at("verdict"));
    table[2].push_back((is_hung ? "over " : "") + describe(from_seconds(seconds)));
    table[3].push_back(recovery                          ? describe(from_seconds(*recovery))
                       : run->result.contains("escaped") ? "escaped the fault"
                                                         : "not recovered");
  }
  if (table.back().back() == "not recovered") table.pop_back();
  return table;
}

std::string experiment_in_words(const RunReport& report, const RunReport& experiment) {
  Names parts;
  auto before = report.pool_settings();
  for (const auto& [name, value] : experiment.pool_settings()) {
    if (before[name] != value) parts.push_back(fmt::format("{} {}", name, value));
    before.erase(name);
  }
  for (const auto& setting : before) parts.push_back("no " + setting.first);
  if (parts.empty()) parts.emplace_back("the pool as it is");
  const Names kept = fault_names_of(experiment);
  Names missing = fault_names_of(report);
  std::erase_if(missing, [&](const std::string& name) { return contains(kept, name); });
  if (!missing.empty())
    parts.push_back(kept.empty() ? "with no fault" : "without the fault " + join(missing, " or "));
  if (keys_of(experiment.result.at("workloads")) != keys_of(report.result.at("workloads"))) {
    parts.emplace_back(kept.empty() ? "on healthy work that shows its cost" : "under busy traffic");
  } else if (experiment.result.at("seed") != report.result.at("seed")) {
    parts.push_back("at seed " + to_text(experiment.result.at("seed")));
  }
  return join(parts);
}

Names proof_lines(const Json& result) {
  if (!result.contains("proof")) return {};
  const Json& proof = result.at("proof");
  const std::string runs = counted(proof.at("runs"), "run");
  Names lines;
  if (proof.at("outcome") == "not_repeated") {
    lines.push_back(fmt::format("nothing proved: the failure did not come again in {}", runs));
  } else {
    for (const Json& check : result.at("checks")) {
      if (check.contains("causes")) lines.push_back(causes_in_words(check));
    }
  }
  const bool is_fixed = proof.at("outcome") == "fixed";
  const bool has_trade_off = proof.contains("trade_off");
  if (has_trade_off) {
    lines.emplace_back(
        "no fix: only a change that does harm held, so the cure lies in the code or the network");
  } else if (proof.at("outcome") == "no_fix") {
    lines.push_back(result.contains("judged_by_wire")
                        ? "no fix was tried, since a program's settings are not known"
                        : fmt::format("no fix: none held, in {}", runs));
  }
  add_remedies(result, "proved", SIZE_MAX, lines);
  // A proof from before there were counts has none.
  if (proof.contains("before") && proof.at("outcome") != "not_repeated")
    lines.push_back(counts_in_words(proof));
  if (is_fixed) {
    lines.push_back(where_it_held(proof));
    add_costs(proof, lines);
  }
  add_remedies(result, "trade_off", SIZE_MAX, lines);
  if (has_trade_off) add_costs(proof.at("trade_off"), lines);
  add_remedies(result, "refuted", is_fixed || has_trade_off ? kRemediesToldBesideAFix : SIZE_MAX, lines);
  add_remedies(result, "untried", is_fixed || has_trade_off ? 0 : SIZE_MAX, lines);
  return lines;
}

}  // namespace poolchaos
