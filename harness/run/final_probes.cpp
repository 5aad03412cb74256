#include "harness/run/final_probes.hpp"

#include "harness/run/statements.hpp"

namespace poolchaos {

void audit_writes(Lab& lab, Duration start_limit) {
  const auto unanswered = std::make_shared<size_t>(std::ranges::count_if(lab.servers, &Server::is_own));
  for (Server& server : lab.servers) {
    if (!server.is_own()) continue;
    const auto on_answer = [&lab, &server, unanswered](const Rows& rows, const std::string& problem) {
      --*unanswered;
      if (!problem.empty())
        return lab.recorder.record("server_unreachable", {{"server", server.name()}, {"message", problem}});
      Json tags = Json::array();
      for (const Row& row : rows) {
        constexpr size_t kTagsInALine = 10000;
        if (tags.size() == kTagsInALine) {
          lab.recorder.record(
              "server_writes",
              {{"server", server.name()}, {"tags", std::exchange(tags, Json::array())}, {"more", true}});
        }
        tags.push_back({row.at(0).value_or(""), std::stoll(row.at(1).value())});
      }
      lab.recorder.record("server_writes", {{"server", server.name()}, {"tags", std::move(tags)}});
    };
    server.bring_up_regardless();
    server.when_ready([&server, on_answer] { server.ask(kWritesSql, on_answer); });
  }
  lab.loop.run_until([&] { return *unanswered == 0; }, start_limit + 1min);
}

void probe_capacity(Lab& lab, Driver& driver, const Application& application, int wanted, Duration limit) {
  struct Tally {
    int answered = 0;
    int borrowed = 0;
    std::optional<std::string> error;
  };
  const auto tally = std::make_shared<Tally>();
  const Instant began = now();
  for (int each = 0; each < wanted; ++each) {
    driver.request({{"op", "acquire"}, {"worker", application.workers_used() + each}, {"slot", 0}},
                   [tally](const Json& reply) {
                     ++tally->answered;
                     if (reply.at("ok")) {
                       ++tally->borrowed;
                     } else if (!tally->error) {
                       tally->error = reply.at("error").at("message");
                     }
                   });
  }
  lab.loop.run_until([&] { return tally->answered == wanted; }, limit);
  lab.recorder.record("capacity_probe", {{"asked_s", lab.recorder.seconds(began)},
                                         {"wanted", wanted},
                                         {"borrowed", tally->borrowed},
                                         {"in_use", application.connections_in_use()},
                                         {"error", or_null(tally->error)}});
}

}  // namespace poolchaos
