#include "harness/lab/play/stored_writes.hpp"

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

}  // namespace poolchaos
