#pragma once

#include "harness/scenario/scenario.hpp"

namespace poolchaos {

/// A value that a login's answer gives to later requests.
struct SavedValue {
  std::string name;
  /// "json", "header" or "input", and the pointer or name that finds it there.
  std::string source;
  std::string key;
};

struct LoginStep {
  HttpRequest request;
  std::vector<SavedValue> saved;
};

struct AppRequest {
  HttpRequest http;
  bool is_write = false;
  /// By dependency, a query that lists the tags that landed there.
  std::map<std::string, std::string> written;
};

/// A service file, or a scenario's `app`: how a service starts, what it depends on, and the requests that
/// drive it.
struct App {
  /// It has no command and no image if the command line gives one.
  Launch launch;
  std::vector<Names> prepare;
  std::map<std::string, std::string> sysctl;
  std::optional<HangCommand> on_hang;
  /// One server for each, of its name; and by that, their further names.
  std::vector<ServerSpec> dependencies;
  std::map<std::string, Names> names;
  /// The dependency that `slow`, `written` and `setup` are about: the first that speaks SQL, or else the
  /// first.
  std::string database = kDatabaseHost;
  std::optional<HttpRequest> ready;
  std::vector<LoginStep> login;
  /// `read` and `write` are among them, under those names.
  std::vector<AppRequest> requests;
  /// If so, each read or write step makes all of them.
  bool has_named_requests = false;
  std::optional<HttpRequest> slow;
  std::string setup;

  bool starts_itself() const { return !launch.command.empty() || !launch.image.empty(); }
  bool has_written() const;
  /// Those that a `read` or a `write` step makes.
  std::vector<HttpRequest> requests_for(const std::string& step) const;
  const AppRequest& request(const std::string& name) const;
};

const Keys& app_keys();
Type app_type();
App read_app(const Node& app);
/// That app, with its folder, programs and images named so that they are found from anywhere.
Json portable_app(const Node& app);

/// Reads a service file, and gives it as a scenario's `app`, with the text of its SQL files in it. It leaves
/// out the file's own command and image if they are `replaced`.
Json load_app(const Path& file, bool replaced = false);

}  // namespace poolchaos
