#pragma once

#include "harness/base/json.hpp"
#include "harness/os/fd.hpp"
#include "harness/os/process.hpp"

namespace poolchaos {

/// One tab of a headless Chromium, driven by its DevTools protocol. Every wait has a limit.
class Browser {
 public:
  /// It keeps its profile in `folder`.
  explicit Browser(const Path& folder);

  /// Loads the page afresh, and waits until its scripts have run. An error in one of them throws.
  void open(const Path& page, const std::string& fragment = "");
  /// What that body of a function returns. It may await, and use `all(selector)`, `texts(selector)` and
  /// `press(button's text)`.
  Json evaluate(const std::string& script);
  void resize(int width, bool is_phone = false);
  void prefer_scheme(const std::string& light_or_dark);
  /// Presses and releases a key, by the name that KeyboardEvent.key has for it.
  void type(const std::string& key);
  /// The serious and critical findings of axe-core, in light and in dark.
  Names accessibility_faults();

  Json ask(const std::string& method, const Json& parameters = Json::object());

 private:
  Json next_message();

  EventLoop loop_;
  Pipe requests_ = make_pipe();
  Pipe replies_ = make_pipe();
  std::optional<Process> process_;
  std::string received_;
  std::string session_;
  int last_id_ = 0;
  bool is_loaded_ = false;
};

}  // namespace poolchaos
