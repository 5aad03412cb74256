#pragma once

#include "harness/lab/play/lab.hpp"
#include "harness/subjects/service/answers.hpp"

// Requests to a program that are no part of the workload. Each waits within a limit.
namespace poolchaos {

/// Sends a request to the program, and waits for as long as the handle is kept.
[[nodiscard]] EventLoop::Handle ask_program(Lab& lab, const HttpRequest& request,
                                            std::function<void(const HttpAnswer&)> on_end);

/// The same, but it waits for the answer, and calls `meanwhile` now and then. None if it does not come in
/// time.
std::optional<HttpAnswer> await_answer(
    Lab& lab, const HttpRequest& request, Instant deadline, const Callback& meanwhile = [] {});

inline constexpr Duration kBetweenQuestions = 100ms;

inline void pause_for(Lab& lab, Duration length) {
  lab.loop.run_until([] { return false; }, length);
}

/// What each of the following two asks a `slow` request for.
inline constexpr Duration kProbeLength = 2s;
/// How many slow requests it has running on the servers at once, when it is sent more than that.
long long measure_capacity(const HttpRequest& slow, Lab& lab);
/// Records how many of `wanted` it gets to run at once within `limit`.
void probe_capacity(const HttpRequest& slow, Lab& lab, long long wanted, Duration limit);

}  // namespace poolchaos
