#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "harness/base/json.hpp"
#include "harness/base/layer.hpp"
#include "harness/base/time.hpp"
#include "harness/history/calls.hpp"
#include "harness/history/connection.hpp"
#include "harness/history/event.hpp"
#include "harness/history/stack.hpp"

namespace poolchaos {

struct FaultRecord {
  std::string kind;
  /// When the harness set about it, unless that was before time zero.
  std::optional<Duration> due;
  std::optional<Duration> installed;
  std::optional<Duration> healed;
  /// Why it could not be installed or healed.
  std::string problem;
  long long packets = 0;
  long long connections_forgotten = 0;

  /// Whether it was in force at some moment from `from` to `to`.
  bool overlaps(Duration from, Duration to) const {
    return installed && installed <= to && healed.value_or(to) >= from;
  }
};

/// A stretch in which the harness should have been running and was not.
struct Stall {
  Duration from{};
  Duration to{};
  /// The scenario's action that it held up, if any.
  Word doing;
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
  long long wanted = 0;
  long long borrowed = 0;
  /// Connections that healthy calls still held, because the end of the run cut them short.
  long long in_use = 0;
  std::string error;
};

/// What came of borrowing, after the workload, until the pool had lent every connection that it was given
/// back.
struct ReuseProbe {
  /// Those that were open, and that it neither lent nor touched.
  std::set<int> withheld;
  long long borrowed = 0;
};

/// The driver's work on `open`.
struct Opening {
  Duration began{};
  std::optional<Duration> ended;
  bool failed = false;
};

struct MemorySample {
  Duration at{};
  long long bytes = 0;
};

/// How a program ended, or a driver after a shutdown.
struct DriverExit {
  Duration at{};
  bool succeeded = false;
  std::string how;
  /// None if a signal killed it.
  std::optional<int> status;
  std::optional<int> signal;
  /// A program's last lines.
  std::string output;
};

/// A replica has begun to take writes.
struct Promotion {
  Duration at{};
  std::string server;
  /// The primary until then.
  std::string replaced;
};

/// A test, as the program in the lab has marked it.
struct TestSpan {
  std::string name;
  Duration start{};
  std::optional<Duration> end;
};

/// A question for the database's address.
struct DnsAnswer {
  Duration at{};
  /// The servers, or else the failure.
  std::string answer;
  bool failed = false;
  /// The one that made it fail.
  std::optional<size_t> fault;
};

/// A request that has reached an `http` server. The last three are as in Arrival.
struct ApiRequest {
  Duration at{};
  int connection = 0;
  Word effect;
  long long content = 0;
  long long key = 0;
};

/// A call got something that was another's.
struct WrongAnswer {
  Duration at{};
  int call = 0;
  /// "reply", "transaction" or "session".
  Word what;
  /// The call that it belonged to, if that is known.
  std::optional<int> owner;
  /// The start of a reply, or the settings that differed.
  std::string detail;
  std::optional<int> connection;
};

/// As the server confirmed it on the wire.
struct Subscription {
  int connection = 0;
  std::string channel;
  Duration since{};
  /// When it unsubscribed.
  std::optional<Duration> until;
};

/// One of the harness's own, as it was published or received.
struct Message {
  Duration at{};
  std::string channel;
  std::string text;
  /// Of one that was published: where, and to how many subscribers that server sent it.
  std::string server;
  long long receivers = 0;
};

/// A time that may not have come, as results give it.
inline Json seconds_or_null(const std::optional<Duration>& time) {
  return time ? Json(to_seconds(*time)) : Json();
}

/// The workload of the calls that stand for exchanges.
inline constexpr const char* kWireWorkload = "wire";

/// A call's id, and a number that tells its writes apart.
using WriteTag = std::pair<int, int>;
WriteTag parse_tag(std::string_view text);

/// What happened in a run, built event by event from history.jsonl.
class History {
  // First, since the lists are made from it.
  std::shared_ptr<Spill> spill_;

 public:
  /// A long history keeps its calls in a nameless file in that folder.
  explicit History(const Path& spill_folder = {}) : spill_(std::make_shared<Spill>(spill_folder)) {}

  void add(const Event& event);

  /// The `start` and `end` events; null until they come.
  Json start;
  Json end;
  /// The time of the latest event, up to the end of the workload. What follows that is only the audit.
  Duration elapsed{};
  Calls calls{spill_};
  /// In order of time.
  LongList<Phase> phases{spill_};
  /// A program's waits for a server, in order of start once the workload has ended.
  LongList<Operation> exchanges{spill_};
  LongList<ApiRequest> api_requests{spill_};
  /// What the scenario's `on_hang` command printed, as in the result; null if it has not run.
  Json on_hang;
  std::vector<Stack> stacks;
  /// The first few, and how many there were.
  std::vector<WrongAnswer> wrong_answers;
  size_t wrong_answer_count = 0;
  /// Of reads and writes, from a driver that had given no value yet.
  size_t answers_without_value = 0;
  std::vector<Subscription> subscriptions;
  std::vector<Message> published;
  std::vector<Message> received;
  /// The client's.
  std::map<int, Connection> connections;
  /// Those that one server opened to another. They are numbered along with the client's.
  std::map<int, Connection> links;
  /// The client's connections by when they were attempted, and by when they fell silent for good.
  std::multimap<Duration, int> attempts;
  std::multimap<Duration, int> silences;
  /// By position in the scenario.
  std::map<size_t, FaultRecord> faults;
  LongList<Stall> stalls{spill_};
  std::vector<DnsAnswer> dns;
  /// The pool's own count of its connections, whenever that changed.
  std::vector<std::pair<Duration, int>> pool_totals;
  std::vector<ServerSample> samples;
  /// The servers that failed to answer at some time although they were up.
  std::set<std::string> unreachable;
  /// By server that replicates: the primary of its group, as of the latest event.
  std::map<std::string, std::string> primaries;
  std::vector<Promotion> promotions;
  /// How many rows have each tag at the end, over the servers that are `audited` and have no other primary.
  /// Of a write that goes to several dependencies it is the count in one where it is there twice, or else the
  /// least.
  std::map<WriteTag, long long> writes;
  std::set<std::string> audited;
  /// Whether a program's writes have been looked up, so that one which no server has is a failed call.
  bool writes_were_verified = false;
  std::optional<CapacityProbe> capacity;
  std::optional<ReuseProbe> reuse;
  std::optional<Opening> opening;
  std::vector<MemorySample> memory;
  std::optional<DriverExit> driver_exit;
  std::vector<TestSpan> tests;
  int peak_connections = 0;
  /// False if packets went unobserved.
  bool wire_is_whole = true;
  /// Whether TLS hid some of a program's exchanges.
  bool wire_was_encrypted = false;
  /// Whether a program ever had two connections at once, or was opening one beside another.
  bool had_several_connections = false;
  /// The first thing that the lab did and the scenario did not ask for, if any, and when.
  std::string spoilt;
  Duration spoilt_at{};
  /// Why a step was not played as the scenario means it, if one was not.
  std::string unplayed;
  /// What the program asked for and the lab lacks, each with what to add.
  Names missing;
  /// When the client's kernel was told to give up on unanswered packets, if it was.
  std::optional<Duration> kernel_hurried;

  /// Whether the waits on the wire stand for calls, since there are no others.
  bool calls_are_waits() const { return start.is_object() && start.value("judged_by_wire", false); }
  /// The `reason` of the `end` event. A history without one was interrupted.
  std::string ending() const { return end.is_null() ? "interrupted" : end.value("reason", ""); }
  bool was_cut_short() const { return contains({"interrupted", "limit", "error"}, ending()); }
  /// How long the call took, or has been hung.
  Duration duration_of(const Call& call) const { return call.end.value_or(elapsed) - call.start; }
  /// How much of that stretch the harness was stalled for.
  Duration stalled(Duration from, Duration to) const;
  /// The pool's limit on a layer, as its driver reported it.
  std::optional<Duration> timeout(const Layer& layer) const;
  /// False if the pool never opened, or has no driver to say what it uses.
  bool knows_timeouts() const { return start.contains("effective"); }
  std::optional<long long> max_size() const;
  /// The pool's own count of its connections then, if it gives one.
  std::optional<long long> pools_count_at(Duration at) const;
  bool driver_can(std::string_view capability) const;
  /// How many calls were borrowing at that moment. Only for a driver that does not report its timeouts.
  int borrowers_at(Duration at) const;
  /// The client's or a server's.
  const Connection& connection(int id) const {
    return links.contains(id) ? links.at(id) : connections.at(id);
  }
  /// Until when a hit kept its connection from working, as far as is known.
  Duration end_of(const Hit& hit, const Connection& connection) const;
  /// The first hit that kept the connection from working at some moment from `from` to `to`, or null.
  const Hit* hit_during(const Connection& connection, Duration from, Duration to) const;
  /// The exchange that a request to a program spent much of its time waiting for, or failed by; or null. The
  /// wire does not say whose an exchange is, so it goes to the request whose times fit best.
  const Operation* exchange_of(const Operation& request) const;

 private:
  /// False if it is no answer to a question that the harness asked.
  bool add_finding(const Event& event);
  void add_writes(const Event& event);
  void add_role(const Event& event);
  void add_run_event(const Event& event);
  void add_fault_event(const Event& event);
  void add_connection_event(const Event& event);
  void add_subscription(int connection, const Event& event);
  void note_timeouts();

  void add_call_event(const Event& event);
  void end_operation(Call& call, const Event& event);
  void fail_call(Call& call, const std::optional<Layer>& layer, Duration at);
  void count_borrower(const Operation& operation, int change, Duration at);
  void note_use(const Call& call, Operation& operation);
  void note_connection(Call& call, const Event& event);
  void note_kernel_gave_up(int id, Duration at);
  void end_workload(Duration at);
  void fail_writes_not_stored();
  const CallError* keep_error(const Json& error);

  void add_exchange(const Event& event);
  void make_calls_of_exchanges();
  void find_inherited_transactions();
  void add_wrong_answer(WrongAnswer wrong);

  /// What the driver tells of its timeouts: each as it fires, or at least the layers of errors.
  bool has_timeouts_ = false;
  bool has_layers_ = false;
  bool workload_ended_ = false;
  /// The stalls, merged and in order.
  std::vector<std::pair<Duration, Duration>> stalled_;
  std::map<Layer, Duration> timeouts_;
  /// Each change in the number of calls that are borrowing.
  LongList<std::pair<Duration, int>> borrowers_{spill_};
  int open_connections_ = 0;
  /// The tags that only a replica, or a primary that was replaced, has listed.
  std::set<WriteTag> stored_elsewhere_;
  /// By a service's request and by dependency, the rows for each of its tags.
  std::map<Word, std::map<std::string, std::map<WriteTag, long long>>> writes_by_request_;
  /// Each different error, once. Copies of a history share them.
  std::shared_ptr<std::set<CallError>> errors_ = std::make_shared<std::set<CallError>>();
};

/// Reads a stored history. A last line that was cut off is left out; any other bad line throws, with its
/// number.
History load_history(const Path& file);

/// Works out which timeouts fired during the call's latest operation, up to `until`, for a driver that can
/// only name the layer of an error. The evidence is that `named` layer, the time that the operation took, and
/// the wire. A timeout that had the time to fire, and for which none of these accounts, makes the call's
/// `fired` unknown.
void infer_firings(const History& history, Call& call, Duration until, const std::optional<Layer>& named,
                   std::optional<Duration> quiet_since);

/// What it did: "a write", or `the request "orders"`.
std::string what_it_did(const Call& call);
/// "a write sent 1 s after the failover"; or, before any fault, "a write sent at 2.2 s".
std::string label(const History& history, const Call& call);
/// "succeeded after 3 ms", "failed after 2 s with error 2013 (...)" or "was still hung after 8 s".
std::string fate(const History& history, const Call& call);
/// "connection 3 waited 15 min for an answer from server a"
std::string describe_exchange(const History& history, const Operation& exchange);

}  // namespace poolchaos
