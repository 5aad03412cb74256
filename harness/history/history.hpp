#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "harness/base/json.hpp"
#include "harness/base/layer.hpp"
#include "harness/base/time.hpp"

namespace poolchaos {

struct CallError {
  std::optional<long long> code;
  std::optional<std::string> sqlstate;
  std::string message;
};

/// One request to the driver.
struct Operation {
  long long id = 0;
  std::string op;
  /// The scenario's word for it, such as "read" or "slow".
  std::string step;
  int slot = 0;
  bool in_transaction = false;
  Duration start{};
  std::optional<Duration> end;
  std::optional<CallError> error;
  std::optional<int> connection;
  std::optional<std::string> server;
  /// Of a write.
  std::string tag;
  /// What replaces the pool's statement timeout.
  std::optional<Duration> timeout;
  /// Since when its connection had been silent, if it failed.
  std::optional<Duration> quiet_since;
};

/// A timeout that expired.
struct Firing {
  Layer layer;
  Duration at{};
  /// When its timer began; none for `os` and `server`, whose timers are not the pool's.
  std::optional<Duration> since;
  /// Its length, if the step set one of its own.
  std::optional<Duration> own_limit;
};

struct Call {
  long long id = 0;
  std::string workload;
  Duration start{};
  /// None while it is hung.
  std::optional<Duration> end;
  std::vector<Operation> operations;
  /// The last validation or connect of the operation under way.
  std::optional<std::pair<std::string, Duration>> phase;
  std::vector<Firing> fired;
  /// False if the evidence cannot tell which layers fired.
  bool fired_is_known = true;
  /// What the caller got, and which layer that error belongs to.
  std::optional<CallError> error;
  std::optional<Layer> ended_by;
  bool ended_by_is_known = true;

  /// "ok", "error" or "hung".
  std::string outcome() const { return !end ? "hung" : error ? "error" : "ok"; }
  Names fired_layers() const;
  /// The `begin` of the oldest transaction that it has open and that has not yet timed out.
  std::optional<Duration> transaction_start() const;
};

/// A TCP connection, from the client's side.
struct Connection {
  std::string server;
  Duration attempted{};
  std::optional<Duration> opened;
  std::optional<Duration> closed;
  std::string closed_how;
  /// When the client said something that was still unanswered at the close.
  std::optional<Duration> awaited_since;
  /// Whether a call had it when it closed, or has it now.
  bool is_lent = false;
  /// When the pool said that it gave the connection up.
  std::optional<Duration> discarded;
  /// The call that last used it.
  std::optional<long long> call;
  /// When bytes last moved, for a connection that is still open at the end.
  Duration last_progress{};
  int retransmissions = 0;
  int keepalive_probes = 0;
};

struct FaultRecord {
  std::optional<Duration> installed;
  std::optional<Duration> healed;
  /// Why it could not be installed or healed.
  std::string problem;
  long long packets = 0;
};

/// A stretch in which the harness should have been running and was not.
struct Stall {
  Duration from{};
  Duration to{};
  /// The scenario's action that it held up, if any.
  std::string doing;
};

/// One of the pool's sessions that has work open on a server.
struct BusySession {
  std::optional<int> connection;
  std::optional<long long> operation;
  bool running = false;
  bool in_transaction = false;
};

/// A server's own account of the pool's sessions, true at some moment from `asked` to `answered`.
struct ServerSample {
  std::string server;
  Duration asked{};
  Duration answered{};
  long long sessions = 0;
  std::vector<BusySession> busy;
};

struct CapacityProbe {
  Duration asked{};
  Duration answered{};
  int wanted = 0;
  int borrowed = 0;
  /// Connections that healthy calls still held, because the end of the run cut them short.
  int in_use = 0;
  std::string error;
};

struct MemorySample {
  Duration at{};
  long long bytes = 0;
};

/// How the driver ended after a shutdown.
struct DriverExit {
  Duration at{};
  bool succeeded = false;
  std::string how;
};

/// What happened in a run, built event by event from history.jsonl.
class History {
 public:
  void add(const Json& event);

  /// The `start` and `end` events; null until they come.
  Json start;
  Json end;
  /// The time of the latest event, up to the end of the workload. What follows that is only the audit.
  Duration elapsed{};
  /// In order of start; a call's id is its position from 1.
  std::vector<Call> calls;
  std::map<int, Connection> connections;
  /// By position in the scenario.
  std::map<size_t, FaultRecord> faults;
  std::vector<Stall> stalls;
  std::vector<ServerSample> samples;
  /// The servers that failed to answer at some time although they were up.
  std::set<std::string> unreachable;
  /// How many rows have each tag at the end, over the servers that are `audited`.
  std::map<std::string, long long> writes;
  std::set<std::string> audited;
  std::optional<CapacityProbe> capacity;
  std::vector<MemorySample> memory;
  std::optional<DriverExit> driver_exit;
  int peak_connections = 0;
  /// False if packets went unobserved.
  bool wire_is_whole = true;
  /// What the lab did that the scenario did not ask for, if anything.
  std::string spoilt;

  /// How long the call took, or has been hung.
  Duration duration_of(const Call& call) const { return call.end.value_or(elapsed) - call.start; }
  /// How much of that stretch the harness was stalled for.
  Duration stalled(Duration from, Duration to) const;
  /// The pool's limit on a layer, as its driver reported it.
  std::optional<Duration> timeout(const Layer& layer) const;
  bool driver_can(std::string_view capability) const;

 private:
  /// False if it is no answer to a question that the harness asked.
  bool add_finding(const std::string& kind, const Json& event, Duration at);
  void add_fault_event(const std::string& kind, const Json& event, Duration at);
  void add_call_event(const std::string& kind, const Json& event, Duration at);
  void add_connection_event(const std::string& kind, const Json& event, Duration at);
  void end_operation(Call& call, const Json& event, Duration at);
  void fail_call(Call& call, const std::optional<Layer>& layer, Duration at);
  void note_connection(Call& call, const Json& event);
  void note_kernel_gave_up(int id, Duration at);

  bool workload_ended_ = false;
  int open_connections_ = 0;
  /// The ids of the calls in flight.
  std::set<long long> in_flight_;
};

}  // namespace poolchaos
