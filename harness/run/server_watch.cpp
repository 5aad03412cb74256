#include "harness/run/server_watch.hpp"

#include <cstdlib>

namespace poolchaos {
namespace {

/// InnoDB refreshes its table of transactions only when nobody has read it for 100 ms.
constexpr Duration kLeastGap = 110ms;
constexpr std::string_view kMark = "/* poolchaos operation ";

}  // namespace

std::string ServerWatch::marked(const std::string& sql, long long operation) {
  return fmt::format("{} {}{} */", sql, kMark, operation);
}

void ServerWatch::follow() {
  last_followed_ = now();
  for (const Duration limit : needs_.follow_abandoned_work) {
    for (Duration delay = 0s; delay == 0s || delay + kLeastGap * 2 < limit; delay = delay * 2 + kLeastGap) {
      due_.insert(last_followed_ + delay);
    }
    due_.insert(last_followed_ + limit);
  }
  arm();
}

void ServerWatch::arm() {
  if (due_.empty() || unanswered_ > 0) return;
  timer_ = lab_.loop.at(std::max(*due_.begin(), last_answered_ + kLeastGap), [this] { sample(); });
}

void ServerWatch::sample() {
  const Instant asked = now();
  due_.erase(due_.begin(), due_.upper_bound(asked));
  unanswered_ = lab_.servers.size();
  found_work_ = false;
  for (size_t server = 0; server < lab_.servers.size(); ++server) {
    lab_.servers[server].ask(
        lab_.engine.sessions_sql(), [this, server, asked](const Rows& rows, const std::string& problem) {
          const std::string& name = lab_.servers[server].name();
          const Json busy = describe_busy(server, rows);
          found_work_ = found_work_ || !problem.empty() || !busy.empty();
          if (problem.empty()) {
            lab_.recorder.record("server_sample", {{"server", name},
                                                   {"asked_s", lab_.recorder.seconds(asked)},
                                                   {"sessions", rows.size()},
                                                   {"busy", busy}});
          } else {
            lab_.recorder.record("server_unreachable", {{"server", name}, {"message", problem}});
          }
          if (--unanswered_ > 0) return;
          last_answered_ = now();
          if (!found_work_ && last_followed_ <= asked) due_.clear();
          arm();
        });
  }
}

Json ServerWatch::describe_busy(size_t server, const Rows& sessions) {
  Json busy = Json::array();
  for (const Row& session : sessions) {
    const std::optional<std::string>& sql = session.at(1);
    const bool in_transaction = session.at(2) == "1";
    if (!sql && !in_transaction) continue;
    Json entry{{"running", sql.has_value()}, {"in_transaction", in_transaction}};
    const auto port = static_cast<uint16_t>(std::strtol(session.at(0).value_or("").c_str(), nullptr, 10));
    if (const auto* connection = lab_.observer.flows().find(port, server))
      entry["connection"] = connection->id;
    if (const size_t mark = sql ? sql->rfind(kMark) : std::string::npos; mark != std::string::npos) {
      entry["operation"] = std::strtoll(sql->c_str() + mark + kMark.size(), nullptr, 10);
    }
    busy.push_back(std::move(entry));
  }
  return busy;
}

}  // namespace poolchaos
