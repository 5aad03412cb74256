#include "harness/subjects/service/app_probes.hpp"

namespace poolchaos {
namespace {

constexpr Duration kBetweenLooks = 250ms;
constexpr long long kMostAtOnce = 256;

/// Statements on connections that the program has given up hold no place of its pool.
long long statements_running(Lab& lab) {
  struct Count {
    long long running = 0;
    size_t unanswered = 0;
  };
  const auto count = std::make_shared<Count>();
  for (size_t server = 0; server < lab.servers.size(); ++server) {
    if (!lab.servers[server].is_own() || !lab.servers[server].ready()) continue;
    ++count->unanswered;
    lab.servers[server].ask_sessions([&lab, server, count](const Rows& rows, const std::string& /*problem*/) {
      --count->unanswered;
      count->running += std::ranges::count_if(rows, [&](const Row& session) {
        const TrackedConnection* connection = lab.connection_of(server, session);
        return session.at(1) && (connection == nullptr || !connection->closed);
      });
    });
  }
  lab.loop.run_until([&] { return count->unanswered == 0; }, 1min);
  return count->running;
}

/// Sends that many slow requests, and gives the most that ran at once until all had ended, all ran (if that
/// `is_enough`) or the deadline had come.
long long peak_of_wave(const HttpRequest& slow, Lab& lab, long long requests, Instant deadline,
                       bool is_enough) {
  long long unanswered = requests;
  std::vector<EventLoop::Handle> waiting;
  while (std::ssize(waiting) < requests)
    waiting.push_back(ask_program(lab, slow, [&](const HttpAnswer& /*answer*/) { --unanswered; }));
  long long peak = 0;
  while (unanswered > 0 && now() < deadline && (!is_enough || peak < requests)) {
    pause_for(lab, std::min<Duration>(kBetweenLooks, deadline - now()));
    peak = std::max(peak, statements_running(lab));
  }
  return std::min(peak, requests);
}

}  // namespace

EventLoop::Handle ask_program(Lab& lab, const HttpRequest& request,
                              std::function<void(const HttpAnswer&)> on_end) {
  EventLoop::Handle handle;
  lab.network.client().inside(
      [&] { handle = send_http(lab.loop, request, body_needed_for(request), std::move(on_end)); });
  return handle;
}

std::optional<HttpAnswer> await_answer(Lab& lab, const HttpRequest& request, Instant deadline,
                                       const Callback& meanwhile) {
  std::optional<HttpAnswer> answer;
  const auto waiting = ask_program(lab, request, [&](const HttpAnswer& given) { answer = given; });
  while (now() < deadline && !lab.loop.run_until([&] { return answer.has_value(); }, kBetweenQuestions))
    meanwhile();
  return answer;
}

long long measure_capacity(const HttpRequest& slow, Lab& lab) {
  for (long long requests = 4; requests <= kMostAtOnce; requests *= 2) {
    const long long peak = peak_of_wave(slow, lab, requests, now() + 1min, false);
    if (peak < requests) return peak;
  }
  return 0;
}

void probe_capacity(const HttpRequest& slow, Lab& lab, long long wanted, Duration limit) {
  const Instant began = now();
  long long peak = 0;
  while (peak < wanted && now() < began + limit)
    peak = std::max(peak, peak_of_wave(slow, lab, wanted, began + limit, true));
  lab.recorder.record(
      "capacity_probe",
      {{"asked_s", lab.recorder.seconds(began)}, {"wanted", wanted}, {"borrowed", peak}, {"in_use", 0}});
}

}  // namespace poolchaos
