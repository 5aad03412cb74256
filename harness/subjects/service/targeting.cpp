#include "harness/subjects/service/targeting.hpp"

#include <algorithm>

#include "harness/lab/wire/sql_text.hpp"
#include "harness/scenario/service/steps.hpp"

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

/// Outside SQL, any request for work counts as one.
bool is_a_read(const Statement& statement) {
  return !statement.is_sql || reads_rows(statement.text);
}

/// The same for statements that differ only in their values.
std::string shape_of(const Statement& statement) {
  return statement.is_sql ? without_values(statement.text) : statement.text;
}

/// A function that is called for its effect looks like a read.
bool may_call_a_function(const Statement& statement) {
  return begins_with(statement.text, "select") && statement.text.find('(') != std::string::npos &&
         !has_name(statement.text, "where");
}

}  // namespace

Targeting::Targeting(const Scenario& scenario, const Rehearsal& rehearsal)
    : scenario_(scenario), rehearsal_(rehearsal) {
  if (!scenario.app) return;
  own_work_[&rehearsal.slow] = find_own_work(rehearsal.slow);
  for (const HealthyRequest& each : rehearsal.requests | std::views::values)
    own_work_[&each] = find_own_work(each);
  const auto syntax = wire_protocol_of(scenario.engine()).syntax();
  for (const AppRequest& request : scenario.app->requests) {
    const auto written = request.written.find(scenario.target().name);
    if (syntax && written != request.written.end())
      written_ += join(statements_in(written->second, *syntax), ";") + ";";
  }
  for (const AppRequest& request : scenario.app->requests) {
    const HealthyRequest& healthy = rehearsal.of(request.http.name);
    if (request.is_write && syntax) learn_from_write(healthy);
    // The first time has what only a first request does.
    if (healthy.transcripts.empty() || (!request.is_write && !scenario.app->has_named_requests)) continue;
    for (const Statement& each : healthy.transcripts.back()) {
      if (is_a_read(each) && !contains(shapes_, shape_of(each))) shapes_.push_back(shape_of(each));
    }
  }
}

void Targeting::learn_from_write(const HealthyRequest& write) {
  bool sees_the_tag = true;
  for (size_t i = 0; i < write.transcripts.size(); ++i) {
    sees_the_tag = sees_the_tag && std::ranges::any_of(write.transcripts[i], [&](const Statement& each) {
                     return changes_written_table(each) && carries_any(each, {write.tags[i]});
                   });
    std::ranges::copy(write.transcripts[i], std::back_inserter(write_rounds_[i].first));
    write_rounds_[i].second.insert(write.tags[i]);
  }
  for (size_t i = 0; i < write.transcripts.size(); ++i) {
    for (const Statement& each : write.transcripts[i]) {
      const bool has_tag = carries_any(each, {write.tags[i]});
      // Where the tag is seen, a later change to that table may still be what makes it count as written.
      const bool may_be_it = sees_the_tag ? !written_.empty() && changes_written_table(each) && !has_tag
                                          : has_tag || changes_rows(each.text) || may_call_a_function(each);
      if (may_be_it) others_.insert(without_values(each.text));
    }
  }
}

bool Targeting::aims_by_shape(const Trigger& trigger) const {
  if (!scenario_.engine_kind().protocol().speaks_sql) return true;
  if (!scenario_.app->has_named_requests || trigger.request == "slow" || trigger.before != "query" ||
      trigger.is_mid_transaction)
    return false;
  return trigger.request == "read" ||
         (!shapes_.empty() &&
          std::ranges::none_of(write_rounds_ | std::views::values, [&](const auto& round) {
            return std::ranges::any_of(round.first, candidates_for(trigger, round.second));
          }));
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
  if (aims_by_shape(trigger)) return std::max<long long>(std::ssize(shapes_), 1);
  long long most = 1;
  for (const auto& [statements, tags] : write_rounds_ | std::views::values) {
    if (trigger.request == "write")
      most = std::max<long long>(most, std::ranges::count_if(statements, candidates_for(trigger, tags)));
  }
  return most;
}

/// A request that uses several connections may draw on several pools, each with timeouts of its own.
long long Targeting::count_logins() const {
  size_t most = 1;
  for (const auto& [name, healthy] : rehearsal_.requests) {
    for (const std::vector<Statement>& transcript : healthy.transcripts) {
      std::set<int> connections;
      for (const Statement& each : transcript) {
        if (each.is_sql && (changes_rows(each.text) || reads_rows(each.text)))
          connections.insert(each.connection);
      }
      if (scenario_.app->has_named_requests || has_request(scenario_, name))
        most = std::max(most, connections.size());
    }
  }
  return static_cast<long long>(most);
}

std::pair<long long, std::string> Targeting::turns() const {
  std::pair<long long, std::string> most{1, ""};
  for (const FaultSpec& fault : scenario_.faults) {
    if (fault.on && !fault.on->request.empty())
      most = std::max(most, {count_candidates(*fault.on), aims_by_shape(*fault.on) ? "call" : "write"});
    if (contains(names_of(fault.kind->keys), "count")) most = std::max(most, {count_logins(), "login"});
  }
  return most;
}

StatementFilter Targeting::filter_for(const Trigger& trigger) {
  const long long in_a_request = count_candidates(trigger);
  const long long turn = std::min(scenario_.turn, in_a_request);
  StatementFilter is_candidate;
  long long left = trigger.nth;
  if (aims_by_shape(trigger)) {
    is_candidate = [shape = shapes_.empty() ? "" : shapes_[turn - 1]](const Statement& each) {
      return shape.empty() || shape_of(each) == shape;
    };
  } else if (trigger.request == "write") {
    is_candidate = candidates_for(trigger, tags_[trigger.workload]);
    left = (trigger.nth - 1) * in_a_request + turn;
  } else {
    is_candidate =
        own_statement_of(trigger.request == "slow" ? rehearsal_.slow : rehearsal_.of(trigger.request));
  }
  return [this, is_candidate, left](const Statement& each) mutable {
    return is_for_target(each) && is_candidate(each) && --left == 0;
  };
}

Targeting::OwnWork Targeting::find_own_work(const HealthyRequest& request) const {
  if (request.transcripts.empty()) return {};
  std::map<std::string, std::set<size_t>> times_of;
  for (size_t time = 0; time + 1 < request.transcripts.size(); ++time) {
    for (const Statement& each : request.transcripts[time]) times_of[shape_of(each)].insert(time);
  }
  OwnWork work;
  std::string last_change;
  for (const Statement& each : request.transcripts.back()) {
    const bool reads = is_a_read(each);
    work.has_read = work.has_read || reads;
    const std::string shape = shape_of(each);
    // One that came only once was a first request's, or background work.
    if (times_of[shape].size() + 1 < request.transcripts.size()) continue;
    if (reads) work.shape = shape;
    if (scenario_.app->has_named_requests && changes_rows(each.text)) last_change = shape;
  }
  if (work.shape.empty()) work.shape = last_change;
  return work;
}

Targeting::OwnWork Targeting::own_work_of(const HealthyRequest& request) const {
  return own_work_.contains(&request) ? own_work_.at(&request) : OwnWork();
}

StatementFilter Targeting::own_statement_of(const HealthyRequest& request) const {
  return [this, shape = own_work_of(request).shape](const Statement& each) {
    return is_for_target(each) && (shape.empty() ? is_a_read(each) : shape_of(each) == shape);
  };
}

const HttpRequest* Targeting::request_to_hold(const std::vector<HttpRequest>& requests) const {
  const HttpRequest* best = nullptr;
  int best_rank = 0;
  for (const HttpRequest& request : requests) {
    const OwnWork work = own_work_of(rehearsal_.of(request.name));
    const int rank = work.shape.empty()                              ? (work.has_read ? 1 : 0)
                     : scenario_.app->request(request.name).is_write ? 2
                                                                     : 3;
    if (rank > best_rank) std::tie(best, best_rank) = std::pair(&request, rank);
  }
  return best;
}

}  // namespace poolchaos
