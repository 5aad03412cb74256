#include "harness/wire/observer.hpp"

#include <algorithm>

#include "harness/lab/firewall.hpp"

namespace poolchaos {
namespace {

/// Long enough for a close() or a kernel timer that is under way on another CPU to finish.
constexpr Duration kSecondLook = 5ms;
constexpr Duration kAttemptWatch = 500ms;
constexpr int kHeaderBytes = 128;

}  // namespace

Observer::Observer(EventLoop& loop, Recorder& recorder, const NetNamespace& client, Names servers,
                   Capture::OnBytes pcap_file)
    : loop_(loop),
      recorder_(recorder),
      flows_(recorder, std::move(servers)),
      kernel_(client),
      capture_(
          [this](std::span<const uint8_t> packet, bool leaving, Instant when) {
            const auto segment = parse_segment(packet);
            if (!segment) return;
            if (leaving) return flows_.delivered(*segment, when);
            flows_.arrived(*segment, when);
            if (segment->to_server && flows_.unanswered().contains(segment->flow))
              suspects_.insert(segment->flow);
          },
          std::move(pcap_file)),
      drops_(Firewall::kLogGroup, kHeaderBytes,
             [this](size_t fault, std::span<const uint8_t> packet) { note_drop(fault, packet); }),
      on_packets_(loop.on_readable(capture_.fd(), [this] { catch_up(); })),
      on_drops_(loop.on_readable(drops_.fd(), [this] { catch_up(); })) {}

void Observer::catch_up() {
  read_packets();
  if (!drops_.drain()) recorder_.record("drops_uncounted", {});
  if (!flows_.unanswered().empty() && kernel_.timeouts() > timeouts_explained_) inspect({});
  watch_attempts();
  if (flows_.exchanges()) watch_waits();
  if (!suspects_.empty() && !second_look_)
    second_look_ = loop_.after(kSecondLook, [this] { inspect_suspects(); });
}

/// A program that gives up on a connect sends nothing, and its socket is simply gone.
void Observer::watch_attempts() {
  if (attempt_watch_ || flows_.unanswered().empty()) return;
  std::vector<Flow> attempts;
  for (const Flow& flow : flows_.unanswered()) {
    if (!flows_.find(flow)->opened) attempts.push_back(flow);
  }
  if (attempts.empty()) return;
  attempt_watch_ = loop_.after(kAttemptWatch, [this, attempts] {
    attempt_watch_.reset();
    inspect(attempts);
    watch_attempts();
  });
}

/// A program's close() sends nothing while its last words are unacknowledged, and no driver tells of it. So
/// the kernel is asked, often enough to time a wait to 20 ms or 1%.
void Observer::watch_waits() {
  const auto unacknowledged = [this] {
    std::map<Flow, Instant> waits;
    for (const auto& [id, wait] : flows_.exchanges()->waits()) {
      const auto found = flows_.open().find(id);
      if (found != flows_.open().end() && found->second->server.delivered_ack != found->second->client.sent)
        waits[found->second->flow] = wait.since;
    }
    return waits;
  };
  constexpr Duration kFinest = 20ms;
  if (next_wait_watch_ <= now() + kFinest) return;
  Instant due = Instant::max();
  for (const auto& [flow, since] : unacknowledged())
    due = std::min(due, now() + std::max(kFinest, (now() - since) / 100));
  if (due >= next_wait_watch_) return;
  wait_watch_ = loop_.at(next_wait_watch_ = due, [this, unacknowledged] {
    next_wait_watch_ = Instant::max();
    std::vector<Flow> flows;
    for (const auto& wait : unacknowledged()) flows.push_back(wait.first);
    inspect(flows);
    watch_waits();
  });
}

void Observer::read_packets() {
  constexpr int kBurst = 1000;
  if (capture_.drain() < kBurst) return;
  if (const unsigned missed = capture_.missed(); missed > packets_missed_) {
    recorder_.record("wire_gap", {{"packets", missed - std::exchange(packets_missed_, missed)}});
  }
}

void Observer::note_drop(size_t fault, std::span<const uint8_t> ip_packet) {
  const auto segment = parse_segment(ip_packet);
  if (!segment) return;
  read_packets();
  const TrackedConnection* connection = flows_.find(segment->flow);
  recorder_.record("packet_dropped", {{"connection", connection != nullptr ? Json(connection->id) : Json()},
                                      {"fault", fault},
                                      {"direction", segment->to_server ? "to_server" : "to_client"},
                                      {"bytes", segment->payload}});
}

void Observer::suspect(const TrackedConnection* connection, bool or_any) {
  catch_up();
  std::vector<Flow> flows = or_any ? open_flows() : std::vector<Flow>();
  if (connection != nullptr) flows = {connection->flow};
  inspect(flows);
  suspects_.insert(flows.begin(), flows.end());
  catch_up();
}

void Observer::inspect_suspects() {
  const std::set<Flow> suspects = std::exchange(suspects_, {});
  second_look_.reset();
  inspect({suspects.begin(), suspects.end()});
}

void Observer::finish() {
  catch_up();
  inspect(open_flows());
  if (flows_.exchanges()) flows_.exchanges()->finish(now());
  for (const auto& [id, connection] : flows_.open()) {
    const double quiet_since = std::max(recorder_.seconds(connection->last_progress), 0.0);
    recorder_.record(
        "connection_still_open",
        {{"connection", id},
         {"quiet_since_s", quiet_since},
         {"awaited_since_s",
          connection->awaited_since ? Json(recorder_.seconds(*connection->awaited_since)) : Json()}});
  }
}

std::vector<Flow> Observer::open_flows() const {
  std::vector<Flow> flows;
  for (const auto& [id, connection] : flows_.open()) flows.push_back(connection->flow);
  return flows;
}

void Observer::inspect(const std::vector<Flow>& flows) {
  std::map<Flow, ClientKernel::Socket> sockets;
  for (const Flow& flow : flows) sockets[flow] = kernel_.look_up(flow);
  // Read after those look-ups, so that it counts each socket that they found gone.
  const long long timeouts = flows_.unanswered().empty() ? timeouts_explained_ : kernel_.timeouts();
  long long unexplained = timeouts - std::exchange(timeouts_explained_, timeouts);
  const int newest = flows_.last_id();
  if (unexplained > 0) {
    for (const Flow& flow : flows_.unanswered()) sockets[flow] = kernel_.look_up(flow);
    // Any that ran out during the look-ups.
    timeouts_explained_ = kernel_.timeouts();
    unexplained += timeouts_explained_ - timeouts;
  }
  // An RST or FIN that explains a socket's state was captured before that state was read.
  read_packets();

  std::vector<TrackedConnection*> gone;
  for (const auto& [flow, socket] : sockets) {
    TrackedConnection& connection = *flows_.find(flow);
    if (connection.id > newest) continue;
    if (socket == ClientKernel::Socket::orphaned) flows_.close(connection, "client_closed", now());
    if (socket == ClientKernel::Socket::gone) gone.push_back(&connection);
  }
  // Orphans time out too. They account for the kernel's count first, and then those that waited longest, so
  // that it is not pinned on a connect that the program gave up by itself.
  std::ranges::stable_sort(gone, {}, [](const TrackedConnection* each) {
    return std::pair(!each->closed, each->awaited_since.value_or(each->last_progress));
  });
  for (TrackedConnection* connection : gone) {
    const bool timed_out = !connection->unanswered.empty() && unexplained-- > 0;
    const char* by_program = connection->client_sent_reset ? "client_reset" : "client_closed";
    flows_.close(*connection, timed_out ? "kernel_gave_up" : by_program, now());
    flows_.settle(*connection);
  }
}

}  // namespace poolchaos
