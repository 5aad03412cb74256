#include "harness/subjects/service/targeting.hpp"

#include <algorithm>

#include "harness/lab/wire/sql_text.hpp"
#include "harness/scenario/app.hpp"

namespace poolchaos {
namespace {

/// A tag is digits, a full stop and digits, with no digit on either side.
bool carries_any(const Statement& statement, const std::set<std::string, std::less<>>& tags) {
  constexpr std::string_view kDigits = "0123456789";
  const std::string_view bytes = statement.message;
  for (size_t stop = bytes.find('.', 1); stop != std::string_view::npos; stop = bytes.find('.', stop + 1)) {
    const size_t first = bytes.find_last_not_of(kDigits, stop - 1) + 1;
    if (tags.contains(bytes.substr(first, bytes.find_first_not_of(kDigits, stop + 1) - first))) return true;
  }
  return false;
}

/// A function that is called for its effect looks like a read.
bool may_call_a_function(const Statement& statement) {
  return begins_with(statement.text, "select") && statement.text.find('(') != std::string::npos &&
         !has_name(statement.text, "where");
}

}  // namespace

Targeting::Targeting(const Scenario& scenario, const Rehearsal& rehearsal)
    : scenario_(scenario),
      rehearsal_(rehearsal),
      written_(join(statements_in(scenario.source.json().value(Json::json_pointer("/app/written"), ""),
                                  wire_protocol_of(scenario.engine()).syntax()),
                    ";")) {
  const auto& transcripts = rehearsal.requests.at("write").transcripts;
  for (size_t i = 0; i < transcripts.size(); ++i) {
    sees_the_tag_ = sees_the_tag_ && std::ranges::any_of(transcripts[i], [&](const Statement& each) {
                      return changes_written_table(each) && carries_any(each, {rehearsal_tag(i)});
                    });
  }
  for (size_t i = 0; i < transcripts.size(); ++i) {
    for (const Statement& each : transcripts[i]) {
      const bool has_tag = carries_any(each, {rehearsal_tag(i)});
      // Where the tag is seen, a later change to that table may still be what makes it count as written.
      const bool may_be_it = sees_the_tag_ ? !written_.empty() && changes_written_table(each) && !has_tag
                                           : has_tag || changes_rows(each.text) || may_call_a_function(each);
      if (may_be_it) others_.insert(without_values(each.text));
    }
  }
}

bool Targeting::changes_written_table(const Statement& statement) const {
  return changes_rows(statement.text) &&
         (written_.empty() || has_name(written_, table_changed_by(statement.text)));
}

StatementFilter Targeting::candidates_for(const Trigger& trigger, const Tags& tags) const {
  // What a transaction will do does not show when it begins.
  if (trigger.before == "begin") return &Statement::begins_transaction;
  // By connection whose open transaction has such a write: how many statements have followed that.
  return [this, trigger, &tags, followers = std::map<int, int>()](const Statement& statement) mutable {
    const bool is_first = !followers.contains(statement.connection);
    if (is_first && !(changes_written_table(statement) && carries_any(statement, tags)) &&
        !others_.contains(without_values(statement.text)))
      return false;
    const int position = followers[statement.connection]++;
    if (!statement.in_transaction) followers.erase(statement.connection);
    const bool commits = statement.commits || (is_first && !statement.in_transaction);
    if (trigger.before == "commit") return commits;
    return position == (trigger.is_mid_transaction ? 1 : 0) && (commits || statement.in_transaction);
  };
}

long long Targeting::count_candidates(const Trigger& trigger) const {
  const auto& transcripts = rehearsal_.requests.at("write").transcripts;
  long long most = 1;
  for (size_t i = 0; trigger.request == "write" && i < transcripts.size(); ++i) {
    const Tags tags{rehearsal_tag(i)};
    most = std::max<long long>(most, std::ranges::count_if(transcripts[i], candidates_for(trigger, tags)));
  }
  return most;
}

/// A request that uses several connections may draw on several pools, each with timeouts of its own.
long long Targeting::count_logins() const {
  size_t most = 1;
  for (const auto& [step, healthy] : rehearsal_.requests) {
    for (const std::vector<Statement>& transcript : healthy.transcripts) {
      std::set<int> connections;
      for (const Statement& each : transcript) {
        if (changes_rows(each.text) || reads_rows(each.text)) connections.insert(each.connection);
      }
      if (has_request(scenario_, step)) most = std::max(most, connections.size());
    }
  }
  return static_cast<long long>(most);
}

std::pair<long long, std::string> Targeting::turns() const {
  std::pair<long long, std::string> most{1, ""};
  for (const FaultSpec& fault : scenario_.faults) {
    if (fault.on) most = std::max(most, {count_candidates(*fault.on), "write"});
    if (contains(names_of(fault.kind->keys), "count")) most = std::max(most, {count_logins(), "login"});
  }
  return most;
}

StatementFilter Targeting::filter_for(const Trigger& trigger) {
  const long long in_a_request = count_candidates(trigger);
  return [is_candidate = trigger.request == "write" ? candidates_for(trigger, tags_[trigger.workload])
                                                    : own_statement_of(trigger.request),
          left = (trigger.nth - 1) * in_a_request + std::min(scenario_.turn, in_a_request)](
             const Statement& statement) mutable { return is_candidate(statement) && --left == 0; };
}

StatementFilter Targeting::own_statement_of(const std::string& step) const {
  const auto& transcripts = rehearsal_.requests.at(step).transcripts;
  // One that came only once was a first request's, or background work.
  const auto came_each_time = [&](const std::string& shape) {
    return std::ranges::all_of(transcripts, [&](const std::vector<Statement>& transcript) {
      return std::ranges::any_of(transcript,
                                 [&](const Statement& each) { return without_values(each.text) == shape; });
    });
  };
  std::string last;
  for (const Statement& each : transcripts.empty() ? std::vector<Statement>() : transcripts.back()) {
    if (reads_rows(each.text) && came_each_time(without_values(each.text))) last = without_values(each.text);
  }
  return [last](const Statement& statement) {
    return reads_rows(statement.text) && (last.empty() || without_values(statement.text) == last);
  };
}

}  // namespace poolchaos
