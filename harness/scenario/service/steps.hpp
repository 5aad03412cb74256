#pragma once

#include "harness/scenario/service/app.hpp"

// How an app's requests stand for a scenario's steps.

namespace poolchaos {

/// Of a scenario whose steps are as its author wrote them. Empty if that app can play it.
std::string why_app_cannot_play(const App& app, const Scenario& scenario);
/// Turns the steps into the requests of the scenario's own app.
void play_through_app(Scenario& scenario);

/// Whether one of the scenario's requests stands for that step.
bool has_request(const Scenario& scenario, const std::string& step);
/// Whether its app has a `slow` request that keeps the target busy.
bool has_slow_request(const Scenario& scenario);
/// The servers on which its writes are looked up after the run.
Names servers_with_writes(const Scenario& scenario);
/// Whether it makes writes that its app's `written` can find there.
bool can_verify_writes(const Scenario& scenario);

}  // namespace poolchaos
