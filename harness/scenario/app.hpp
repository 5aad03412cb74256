#pragma once

#include "harness/scenario/scenario.hpp"

// A scenario's `app`, which says what requests stand for the steps when the subject is a program.
namespace poolchaos {

const Keys& app_keys();
Type app_type();

/// Reads an app file, and gives it as a scenario's `app`, with the text of its `setup` file in it.
Json load_app(const Path& file);

/// Of a scenario as its author wrote it. Empty if that app can play it.
std::string why_app_cannot_play(const Node& app, const Scenario& scenario);

/// Turns the steps into the requests of the scenario's own `app`, and gives its servers that app's schema.
void play_through_app(Scenario& scenario);

/// The app's request for that step, with a place for a tag. `length` is that of a slow one.
HttpRequest request_of(const Node& app, const std::string& step, Duration length);
/// False if it has no place for one.
bool put_tag_into(HttpRequest& request, const std::string& tag);

/// Whether one of the scenario's requests stands for that step.
bool has_request(const Scenario& scenario, const std::string& step);
/// Whether the scenario makes writes that its app's `written` can find on the servers.
bool can_verify_writes(const Scenario& scenario);

/// Whether the scenario has an `app` with that key.
bool app_has(const Scenario& scenario, const char* key);

}  // namespace poolchaos
