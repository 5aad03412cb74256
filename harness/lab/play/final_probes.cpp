#include "harness/lab/play/final_probes.hpp"

#include "harness/base/pattern.hpp"

namespace poolchaos {

void audit_writes(const Scenario& scenario, Lab& lab, Duration start_limit) {
  if (lab.dialect == nullptr) return;
  const std::string usual = lab.dialect->writes_sql();
  const std::string sql = scenario.source.json().value(Json::json_pointer("/app/written"), usual);
  const auto unanswered = std::make_shared<size_t>(std::ranges::count_if(lab.servers, &Server::is_own));
  const auto unlisted = std::make_shared<size_t>(*unanswered);
  for (Server& server : lab.servers) {
    if (!server.is_own()) continue;
    const auto on_answer = [&lab, &server, unanswered, unlisted, has_counts = sql == usual](
                               const Rows& rows, const std::string& problem) {
      --*unanswered;
      if (problem.empty()) --*unlisted;
      if (!problem.empty())
        return lab.recorder.record("server_unreachable", {{"server", server.name()}, {"message", problem}});
      Json tags = Json::array();
      for (const Row& row : rows) {
        static const Pattern kTag(R"(\d{1,9}\.\d{1,9})");
        // An application's table has rows of its own too.
        if (!kTag.matches(row.at(0).value_or(""))) continue;
        constexpr size_t kTagsInALine = 10000;
        if (tags.size() == kTagsInALine) {
          lab.recorder.record(
              "server_writes",
              {{"server", server.name()}, {"tags", std::exchange(tags, Json::array())}, {"more", true}});
        }
        tags.push_back({row.at(0).value_or(""), has_counts ? std::stoll(row.at(1).value()) : 1});
      }
      lab.recorder.record("server_writes", {{"server", server.name()}, {"tags", std::move(tags)}});
    };
    server.bring_up_regardless();
    server.when_ready([&server, sql, on_answer] { server.ask(sql, on_answer); });
  }
  lab.loop.run_until([&] { return *unanswered == 0; }, start_limit + 1min);
  if (*unlisted == 0) lab.recorder.record("writes_listed", {});
}

void LastBorrower::borrow() {
  driver_.request({{"op", "acquire"}, {"worker", application_.workers_used() + asked_++}, {"slot", 0}},
                  [this, keep = shared_from_this()](const Json& reply) {
                    ++answered_;
                    if (reply.at("ok")) {
                      ++borrowed_;
                      if (const TrackedConnection* connection = lab_.connection_in(reply))
                        lent_.insert(connection->id);
                    } else if (!error_) {
                      error_ = reply.at("error").at("message");
                    }
                  });
}

void LastBorrower::probe_capacity(int wanted, Duration limit) {
  while (asked_ < wanted) borrow();
  lab_.loop.run_until([this] { return answered_ == asked_; }, limit);
  lab_.recorder.record("capacity_probe", {{"asked_s", lab_.recorder.seconds(began_)},
                                          {"wanted", wanted},
                                          {"borrowed", borrowed_},
                                          {"in_use", application_.connections_in_use()},
                                          {"error", or_null(error_)}});
}

std::set<int> LastBorrower::withheld() const {
  lab_.observer.catch_up();
  std::set<int> found;
  for (const auto& [id, connection] : lab_.observer.flows().open()) {
    if (application_.given_back().contains(id) && !lent_.contains(id) && connection->last_packet < began_)
      found.insert(id);
  }
  return found;
}

void LastBorrower::probe_reuse(int max_size) {
  constexpr Duration kTimeToLendAnIdleOne = 2s;
  // A pool that keeps topping up its idle connections may lend those first, until it is full.
  constexpr int kMostNewOnes = 100;
  const int most =
      std::min(max_size > 0 ? max_size : INT_MAX, static_cast<int>(withheld().size()) + kMostNewOnes);
  while (asked_ < most && borrowed_ == asked_ && !withheld().empty()) {
    borrow();
    lab_.loop.run_until([this] { return answered_ == asked_; }, kTimeToLendAnIdleOne);
  }
  lab_.recorder.record("reuse_probe", {{"borrowed", borrowed_}, {"withheld", withheld()}});
}

}  // namespace poolchaos
