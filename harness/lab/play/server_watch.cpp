#include "harness/lab/play/server_watch.hpp"

#include "harness/lab/play/statements.hpp"

namespace poolchaos {
namespace {

/// InnoDB refreshes its table of transactions only when nobody has read it for 100 ms.
constexpr Duration kLeastGap = 110ms;

}  // namespace

void ServerWatch::start() {
  // Counts are for the report, unless a check needs them; they must not hold back a sample that a check does
  // need.
  if (!needs_.whole_duration && !needs_.follow_abandoned_work.empty()) return;
  if (!lab_.observer.flows().open().empty()) count_soon();
  lab_.observer.flows().on_count_changed([this] { count_soon(); });
}

void ServerWatch::follow() {
  for (const Duration limit : needs_.follow_abandoned_work) follow_until(now() + limit);
}

void ServerWatch::follow_exit(Instant shutdown_began) {
  driver_exited_ = true;
  for (const Duration limit : needs_.follow_shutdown) follow_until(shutdown_began + limit);
}

void ServerWatch::follow_until(Instant deadline) {
  if (finishing_) return;
  last_followed_ = now();
  for (Duration delay = 0s; delay == 0s || last_followed_ + delay + kLeastGap * 2 < deadline;
       delay = delay * 2 + kLeastGap) {
    following_.insert(last_followed_ + delay);
  }
  following_.insert(deadline);
  arm();
}

/// A login or a goodbye may take a while to show.
void ServerWatch::count_soon() {
  if (finishing_) return;
  for (const Duration delay : {100ms, 1000ms, 10000ms}) counting_.insert(now() + delay);
  arm();
}

void ServerWatch::look(OnSessions on_sessions) {
  next_onlookers_.push_back(std::move(on_sessions));
  arm();
}

void ServerWatch::tell_onlookers() {
  const auto sessions = std::exchange(sessions_, {});
  for (const OnSessions& onlooker : std::exchange(onlookers_, {})) onlooker(sessions);
}

void ServerWatch::finish() {
  finishing_ = true;
  following_.clear();
  counting_.clear();
  timer_.reset();
  last_answered_ = {};
  following_.insert(now());
  arm();
}

void ServerWatch::arm() {
  // Following counts too, and an extra sample could push the one at a deadline back.
  const std::set<Instant>& due = following_.empty() ? counting_ : following_;
  if ((due.empty() && next_onlookers_.empty()) || unanswered_ > 0) return;
  const Instant next = next_onlookers_.empty() ? *due.begin() : now();
  timer_ = lab_.loop.at(std::max(next, last_answered_ + kLeastGap), [this] { sample(); });
}

void ServerWatch::sample() {
  const Instant asked = now();
  for (auto* times : {&following_, &counting_}) times->erase(times->begin(), times->upper_bound(asked));

  found_work_ = false;
  onlookers_ = std::exchange(next_onlookers_, {});
  for (size_t server = 0; server < lab_.servers.size(); ++server) {
    if (!lab_.servers[server].is_own() && !(needs_.whole_duration && lab_.servers[server].is_command()))
      continue;
    ++unanswered_;
    lab_.servers[server].ask_sessions([this, server, asked](const Rows& rows, const std::string& problem) {
      on_answer(server, asked, rows, problem);
    });
  }
  if (unanswered_ > 0) return;
  following_.clear();
  tell_onlookers();
}

void ServerWatch::on_answer(size_t server, Instant asked, const Rows& rows, const std::string& problem) {
  const std::string& name = lab_.servers[server].name();
  const Json busy = describe_busy(server, rows);
  // A server that a fault has stopped has no sessions, and one that is starting or stopping cannot say.
  const bool is_known = problem.empty() || lab_.servers[server].stopped();
  found_work_ = found_work_ || !is_known || !busy.empty() || (driver_exited_ && !rows.empty());
  if (is_known) {
    if (!onlookers_.empty()) sessions_[server] = rows;
    lab_.recorder.record("server_sample", {{"server", name},
                                           {"asked_s", lab_.recorder.seconds(asked)},
                                           {"sessions", rows.size()},
                                           {"busy", busy}});
  } else if (lab_.servers[server].ready()) {
    lab_.recorder.record("server_unreachable", {{"server", name}, {"message", problem}});
  }
  if (--unanswered_ > 0) return;
  last_answered_ = now();
  tell_onlookers();
  if (!found_work_ && last_followed_ <= asked && !finishing_ && (driver_exited_ || faults_.empty()))
    following_.clear();
  arm();
}

Json ServerWatch::describe_busy(size_t server, const Rows& sessions) {
  Json busy = Json::array();
  for (const Row& session : sessions) {
    const std::optional<std::string>& sql = session.at(1);
    const bool in_transaction = session.at(2) == "1";
    if (!sql && !in_transaction) continue;
    Json entry{{"running", sql.has_value()}, {"in_transaction", in_transaction}};
    if (const auto* connection = lab_.connection_of(server, session)) entry["connection"] = connection->id;
    if (const auto operation = operation_in(sql.value_or(""))) entry["operation"] = *operation;
    busy.push_back(std::move(entry));
  }
  return busy;
}

}  // namespace poolchaos
