#include "harness/subjects/pool/answer_check.hpp"

#include <fmt/format.h>

#include "harness/base/pattern.hpp"
#include "harness/base/text.hpp"

namespace poolchaos {
namespace {

/// The server's number, the tag with its call, and the state.
const Pattern& tagged_answer() {
  static const Pattern pattern(R"(^(\d+)/((\d{1,9})\.\d+)(?:\|(.*))?$)");
  return pattern;
}

Json wrong(const char* what, const Json& owner, const std::string& detail = "") {
  return {{"wrong", what}, {"owner", owner}, {"detail", detail}};
}

}  // namespace

Json AnswerCheck::of_answer(const LoanUse& use, const std::string& tag,
                            const std::optional<std::string>& value) {
  constexpr size_t kShown = 40;
  gives_values_ = gives_values_ || value;
  if (!gives_values_) return {{"no_value", true}};
  if (value == "QUEUED") return use.has_run_own_sql ? Json() : of_transaction(use, {{"in_transaction", "1"}});
  const std::string text = value.value_or("");
  const Match answer = tagged_answer().find(text);
  if (!answer) return wrong("reply", nullptr, text.substr(0, kShown));
  if (answer[2] != tag) return wrong("reply", std::stoi(answer[3]));
  Settings state;
  for (const std::string& part : split(answer[4], '|')) {
    if (const size_t sign = part.find('='); sign != std::string::npos)
      state[part.substr(0, sign)] = part.substr(sign + 1);
  }
  if (state.empty()) return {};
  if (Json found = of_transaction(use, state); !found.is_null()) return found;
  state.erase("in_transaction");
  state.erase("transaction_ms");
  return use.in_transaction || use.has_run_own_sql || !use.connection ? Json()
                                                                      : of_settings(use, answer[1], state);
}

Json AnswerCheck::of_other_answer(const LoanUse& use, const std::optional<std::string>& value) {
  const Match answer = tagged_answer().find(value.value_or(""));
  return answer && std::stoi(answer[3]) != use.call ? wrong("reply", std::stoi(answer[3])) : Json();
}

Json AnswerCheck::of_error(const LoanUse& use, const Json& error) {
  // PostgreSQL says so to each statement in a transaction that has failed.
  const bool is_in_failed_one = member<std::string>(error, "sqlstate") == "25P02" && !use.has_run_statement;
  const auto& suspect = sessions_[use.connection.value_or(0)].of_transaction;
  return is_in_failed_one && suspect ? wrong("transaction", suspect->call) : Json();
}

Json AnswerCheck::of_transaction(const LoanUse& use, const Settings& state) {
  std::optional<Suspect>& suspect = sessions_[use.connection.value_or(0)].of_transaction;
  if (!suspect || suspect->call == use.call) return {};
  bool is_anothers = false;
  if (state.contains("transaction_ms")) {
    // The answer took a moment to come, so it began no later than this. A later one is the pool's own.
    const Instant began =
        now() - std::chrono::milliseconds(std::strtoll(state.at("transaction_ms").c_str(), nullptr, 10));
    is_anothers = began < suspect->returned && (use.connection || began < use.call_began);
  } else if (use.in_transaction || use.has_run_statement) {
    return {};
  } else {
    is_anothers = state.contains("in_transaction") && state.at("in_transaction") == "1";
  }
  if (is_anothers) return wrong("transaction", suspect->call);
  if (use.connection) suspect.reset();
  return {};
}

Json AnswerCheck::of_settings(const LoanUse& use, const std::string& server, const Settings& settings) {
  Session& session = sessions_[*use.connection];
  if (!session.of_settings && !session.was_set_up && !session.settings) usual_.try_emplace(server, settings);
  if (!session.settings && usual_.contains(server)) session.settings = usual_.at(server);
  if (session.of_settings && !session.was_set_up && session.settings) {
    Names changes;
    for (const auto& [name, value] : settings) {
      const auto before = session.settings->find(name);
      if (before == session.settings->end() || before->second != value)
        changes.push_back(fmt::format("{} = {}", name, value));
    }
    if (!changes.empty()) return wrong("session", session.of_settings->call, join(changes));
  }
  session = {.settings = settings, .of_transaction = session.of_transaction};
  return {};
}

void AnswerCheck::note_return(const LoanUse& use, bool has_failed) {
  if (!use.is_uncommitted && !use.has_run_own_sql) return;
  Session& session = sessions_[use.connection.value_or(0)];
  session.of_transaction = {use.call, now()};
  if (has_failed) session.of_settings = session.of_transaction;
  if (!has_failed && use.has_run_own_sql) session.was_set_up = true;
}

}  // namespace poolchaos
