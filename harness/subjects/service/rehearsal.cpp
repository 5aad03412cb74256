#include "harness/subjects/service/rehearsal.hpp"

#include "harness/scenario/app.hpp"
#include "harness/subjects/service/app_probes.hpp"

namespace poolchaos {
namespace {

/// Some listen before they are ready.
constexpr Duration kTimeToGetReady = 30s;
constexpr Duration kRehearsedLength = 1s;
constexpr Duration kBetweenQuestions = 100ms;

/// Waits for the answer, and calls `meanwhile` now and then. None if it does not come in time.
std::optional<HttpAnswer> await_answer(
    Lab& lab, const HttpRequest& request, Instant deadline, const Callback& meanwhile = [] {}) {
  std::optional<HttpAnswer> answer;
  const auto waiting = ask_program(lab, request, [&](const HttpAnswer& given) { answer = given; });
  while (now() < deadline && !lab.loop.run_until([&] { return answer.has_value(); }, kBetweenQuestions))
    meanwhile();
  return answer;
}

void begin_transcript(Lab& lab) {
  lab.observer.catch_up();
  lab.observer.flows().traffic()->begin_transcript();
}

std::vector<Statement> end_transcript(Lab& lab) {
  lab.observer.catch_up();
  return lab.observer.flows().traffic()->end_transcript();
}

bool is_stored(const Scenario& scenario, Lab& lab, const std::string& tag) {
  struct Search {
    bool found = false;
    size_t unanswered = 0;
  };
  const auto search = std::make_shared<Search>();
  for (Server& server : lab.servers) {
    if (!server.is_own()) continue;
    ++search->unanswered;
    server.ask(scenario.source.at("app").at("written").text(),
               [search, tag](const Rows& rows, const std::string& /*problem*/) {
                 --search->unanswered;
                 search->found = search->found ||
                                 std::ranges::any_of(rows, [&](const Row& row) { return row.at(0) == tag; });
               });
  }
  lab.loop.run_until([&] { return search->unanswered == 0; }, 1min);
  return search->found;
}

class Rehearser {
 public:
  Rehearser(const Scenario& scenario, Lab& lab) : scenario_(scenario), lab_(lab) {}

  Rehearsal make() {
    // The second answers show what varies, such as the id in a redirect, and what only a first request does.
    for (const char* step : {"read", "write", "read", "write"}) {
      if (app_has(scenario_, step)) make_until_it_succeeds(step);
    }
    return found_;
  }

 private:
  void make_until_it_succeeds(const std::string& step) {
    HealthyRequest& healthy = found_.requests.at(step);
    HttpRequest request = request_of(scenario_.source.at("app"), step, 0s);
    const std::string tag = rehearsal_tag(healthy.transcripts.size());
    put_tag_into(request, tag);
    for (const Instant give_up = now() + kTimeToGetReady;; pause_for(lab_, 3s)) {
      begin_transcript(lab_);
      const auto answer = await_answer(lab_, request, give_up + kTimeToGetReady);
      const Json error = answer ? plain_error_of(request, *answer) : Json{{"message", "it gets no answer"}};
      if (error.is_null()) {
        if (step == "write") await_storing(tag);
        healthy.answers.learn(*answer);
        return healthy.transcripts.push_back(end_transcript(lab_));
      }
      if (now() >= give_up) {
        throw PartFailed(kProgramLog, R"(the app's "{}" request fails even with no fault: {})", step,
                         error.value("message", ""));
      }
    }
  }

  void await_storing(const std::string& tag) {
    if (!looks_for_tags_ || found_.missed_a_tag || is_stored(scenario_, lab_, tag)) return;
    for (const Instant give_up = now() + kTimeToStore; now() < give_up;) {
      pause_for(lab_, kBetweenQuestions);
      if (!is_stored(scenario_, lab_, tag)) continue;
      found_.stores_late = true;
      return;
    }
    // The verdict says so, where a check rests on it.
    found_.missed_a_tag = true;
  }

  const Scenario& scenario_;
  Lab& lab_;
  bool looks_for_tags_ = app_has(scenario_, "written") && !scenario_.own_server_names().empty();
  Rehearsal found_;
};

}  // namespace

Rehearsal rehearse(const Scenario& scenario, Lab& lab) {
  return Rehearser(scenario, lab).make();
}

HealthyRequest rehearse_slow(const Scenario& scenario, Lab& lab) {
  const HttpRequest request = request_of(scenario.source.at("app"), "slow", kRehearsedLength);
  const bool shows_waits = !lab.engine.protocol().has_blocking_commands;
  bool has_waited = false;
  begin_transcript(lab);
  const auto answer = await_answer(lab, request, now() + kTimeToGetReady, [&] {
    lab.observer.catch_up();
    const auto since = lab.observer.flows().exchanges()->oldest();
    has_waited = has_waited || !shows_waits || (since && now() - *since >= kBetweenQuestions / 2);
  });
  HealthyRequest healthy{.transcripts = {end_transcript(lab)}};
  // A timeout of the app's may be shorter still, so an error alone is no flaw.
  const Json error = answer ? plain_error_of(request, *answer) : Json();
  if (answer && error.is_null()) healthy.answers.learn(*answer);
  if (!has_waited) {
    healthy.flaw = fmt::format(
        R"(the app's "slow" request kept no statement running when it was asked for {}{})",
        describe(kRehearsedLength), error.is_null() ? "" : " (" + error.value("message", "") + ")");
  }
  return healthy;
}

void require_playable_steps(const Scenario& scenario, const Rehearsal& rehearsal, Lab& lab) {
  if (const std::string& flaw = rehearsal.requests.at("slow").flaw; !flaw.empty()) throw Error("{}", flaw);
  const auto holds_a_read_back = [](const Workload& each) {
    return std::ranges::any_of(each.actions, &Action::is_held_back);
  };
  if (std::ranges::none_of(scenario.workloads, holds_a_read_back)) return;
  // A first request may read what later ones find in a cache.
  if (std::ranges::any_of(rehearsal.requests.at("read").transcripts.back(), reads_rows, &Statement::text))
    return;
  const std::string& hidden_by = lab.observer.flows().traffic()->hidden_by();
  throw Error(
      R"(the wire shows no table being read for the app's "read"{}, so it cannot stand for a slow step; )"
      R"(name a request that reads one each time, or give the app file a "slow")",
      hidden_by.empty() ? "" : ", under " + hidden_by);
}

}  // namespace poolchaos
