#include "harness/lab/play/stored_writes.hpp"

#include "harness/base/pattern.hpp"
#include "harness/scenario/service/steps.hpp"

namespace poolchaos {
namespace {

struct TagQuery {
  std::string sql;
  /// The app's named request whose tags it lists, if any.
  std::string request;
  /// Whether each row has a count beside its tag.
  bool has_counts = false;
};

std::vector<TagQuery> tag_queries(const Scenario& scenario, const Dependency& dependency) {
  if (!scenario.app || !scenario.app->has_written())
    return {{dialect_of(dependency.engine).writes_sql(), "", true}};
  std::vector<TagQuery> queries;
  for (const AppRequest& each : scenario.app->requests) {
    if (each.written.contains(dependency.name))
      queries.push_back(
          {each.written.at(dependency.name), scenario.app->has_named_requests ? each.http.name : ""});
  }
  return queries;
}

/// `event` has all but the tags.
void record_tags(Recorder& recorder, Json event, const Rows& rows, bool has_counts, bool is_last) {
  static const Pattern kTag(R"(\d{1,9}\.\d{1,9})");
  constexpr size_t kTagsInALine = 10000;
  event.update({{"tags", Json::array()}, {"more", true}});
  for (const Row& row : rows) {
    // An application's table has rows of its own too.
    if (row.empty() || !kTag.matches(row[0].value_or(""))) continue;
    if (event.at("tags").size() == kTagsInALine) {
      recorder.record("server_writes", event);
      event["tags"] = Json::array();
    }
    event["tags"].push_back({*row[0], has_counts ? std::stoll(row.at(1).value()) : 1});
  }
  if (is_last) event.erase("more");
  recorder.record("server_writes", std::move(event));
}

}  // namespace

void audit_writes(const Scenario& scenario, Lab& lab, Duration start_limit) {
  const Names servers = servers_with_writes(scenario);
  if (servers.empty()) return;
  // By server, how many of its queries have had no answer, and how many no rows.
  const auto left = std::make_shared<std::map<size_t, std::pair<size_t, size_t>>>();
  for (const size_t position : scenario.server_positions(servers)) {
    Server& server = lab.servers[position];
    const Dependency& dependency = scenario.dependency_of(server.name());
    const std::vector<TagQuery> queries = tag_queries(scenario, dependency);
    (*left)[position] = {queries.size(), queries.size()};
    server.bring_up_regardless();
    for (const TagQuery& query : queries) {
      Json event{{"server", server.name()}};
      if (!query.request.empty()) event.update({{"request", query.request}, {"dependency", dependency.name}});
      const auto on_answer = [&lab, left, position, event, query](const Rows& rows,
                                                                  const std::string& problem) {
        auto& [unanswered, unlisted] = left->at(position);
        --unanswered;
        if (!problem.empty())
          return lab.recorder.record("server_unreachable",
                                     {{"server", event.at("server")}, {"message", problem}});
        record_tags(lab.recorder, event, rows, query.has_counts, --unlisted == 0);
      };
      server.when_ready([&server, query, on_answer] { server.ask_data(query.sql, on_answer); });
    }
  }
  lab.loop.run_until(
      [&] { return std::ranges::all_of(*left, [](const auto& each) { return each.second.first == 0; }); },
      start_limit + 1min);
  if (std::ranges::all_of(*left, [](const auto& each) { return each.second.second == 0; }))
    lab.recorder.record("writes_listed", {});
}

}  // namespace poolchaos
