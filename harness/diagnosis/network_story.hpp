#pragma once

#include "harness/diagnosis/spans.hpp"
#include "harness/scenario/scenario.hpp"

namespace poolchaos {

enum class Cause { none, forgotten, silence, closed, closed_while_idle, dns, slow_link, shutdown };

/// What the world outside the pool did to one span of a call.
struct NetworkStory {
  Cause cause = Cause::none;
  std::string words;
  /// Of a forgotten connection: the firewall's limit, and whether that struck in the middle of the span.
  Duration idle_limit{};
  bool was_busy = false;
  /// The name had moved, and the pool dialled the old address without asking again; or it kept an older
  /// connection.
  bool is_stale_address = false;
  bool is_old_server = false;
  bool has_cluster_event = false;

  bool is_silence() const { return cause == Cause::forgotten || cause == Cause::silence; }
};

NetworkStory tell_network(const Scenario& scenario, const History& history, const Span& span);

}  // namespace poolchaos
