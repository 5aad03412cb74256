// The checks that go by what the servers and the last probes said.
#include <climits>
#include <span>

#include "tests/property/reading.hpp"

namespace poolchaos::property {
namespace {

constexpr double kTimeToAnswer = 0.02;

enum class Write { acknowledged, refused, in_doubt };

bool is_refusal(const json& error) {
  const json code = member(error, "code");
  const json state = member(error, "sqlstate");
  return member(error, "layer") == "transaction" || is_read_only_error(error) || code == 1213 ||
         among(state, {"40P01", "25P02"});
}

/// What the caller knows of the write at that index.
Write fate_of_write(const Call& call, size_t index) {
  const auto fate = [](const Operation& last) {
    if (last.succeeded()) return Write::acknowledged;
    return is_refusal(last.error()) ? Write::refused : Write::in_doubt;
  };
  const Operation& write = call.operations[index];
  if (!write.request.value("in_transaction", false)) return fate(write);
  for (const Operation& later : std::span(call.operations).subspan(index)) {
    if (later.is("commit")) return fate(later);
    if (later.is("rollback")) break;
  }
  return Write::refused;
}

/// When the caller gave up on the work of that operation, or kNever.
double when_given_up(const Record& record, const Operation& operation) {
  if (operation.is("abandon") && operation.request.contains("in_transaction")) return operation.start;
  if (operation.succeeded() || !(operation.is("query") || operation.is("commit"))) return kNever;
  const auto timeout = std::find_if(operation.notices.begin(), operation.notices.end(),
                                    [](const json& notice) { return notice.contains("layer"); });
  if (operation.reply.is_null())
    return timeout == operation.notices.end() ? kNever : timeout->at("t").get<double>();
  const bool timed_out = timeout != operation.notices.end() || operation.error().contains("layer");
  return timed_out || record.closed(operation.connection()) <= operation.end ? operation.end : kNever;
}

Verdicts work_is_gone(const Record& record, const Operation& operation, double gave_up, double within) {
  const json connection = operation.connection();
  bool seen_gone = false;
  bool seen_busy = false;
  for (const json& sample :
       record.find({{"event", "server_sample"}, {"server", record.server_of(connection)}})) {
    if (sample.at("asked_s") < gave_up) continue;
    const bool is_late = sample.at("asked_s") >= gave_up + within;
    bool busy = false;
    for (const json& session : sample.at("busy")) {
      if (is_late && member(session, "operation") == operation.request.at("id")) return kFail;
      busy = busy || member(session, "connection") == connection;
    }
    seen_busy = seen_busy || busy;
    seen_gone = seen_gone || (!busy && sample.at("t") <= gave_up + within);
    if (is_late) break;
  }
  // It may be a later borrower's work that the server showed, and a request that was held up may yet arrive.
  if (seen_busy) return kAnyVerdict;
  const bool was_hit = any(record.find({{"connection", connection}}),
                           [](const json& event) { return event.contains("fault"); });
  return seen_gone && !was_hit ? kPass : either(kPass, kUnknown);
}

/// The most connections to a server that were open at once, by the wire.
int peak_on_the_wire(const Record& record, const json& server) {
  int peak = 0;
  const Events attempts = record.find({{"event", "connection_attempt"}, {"server", server}});
  std::vector<std::pair<double, double>> lives;
  for (const json& attempt : attempts) {
    const json& connection = attempt.at("connection");
    lives.emplace_back(record.time_of({{"event", "connection_opened"}, {"connection", connection}}),
                       record.closed(connection));
  }
  for (const auto& life : lives) {
    const auto overlaps = [&](const auto& other) {
      return other.first <= life.first && life.first < other.second;
    };
    peak = std::max(peak, static_cast<int>(std::count_if(lives.begin(), lives.end(), overlaps)));
  }
  return peak;
}

}  // namespace

Verdicts Reading::writes_intact(const json& check) const {
  std::map<std::string, int> rows;
  std::set<json> audited;
  for (const json& audit : record.find({{"event", "server_writes"}})) {
    audited.insert(audit.at("server"));
    for (const json& tag : audit.at("tags")) rows[tag.at(0)] += tag.at(1).get<int>();
  }
  if (audited.size() < record.scenario.at("servers").size()) return kUnknown;
  Verdicts all;
  int in_doubt = 0;
  for (const Call& call : selected(check)) {
    std::map<std::string, std::set<Write>> fates;
    for (size_t i = 0; i < call.operations.size(); ++i) {
      if (call.operations[i].step() == "write")
        fates[call.operations[i].request.at("tag")].insert(fate_of_write(call, i));
    }
    const bool own_sql = any(call.operations, [](const Operation& each) { return each.step() == "query"; });
    for (const auto& [tag, known] : fates) {
      const int least = known.contains(Write::acknowledged) ? 1 : 0;
      const int most = known == std::set{Write::refused} ? 0 : 1;
      in_doubt += least == 0 && most == 1 && (call.finished() || ending(call) != Ending::cut_off) ? 1 : 0;
      if (rows[tag] > 1) return kFail;
      const bool as_known = rows[tag] >= least && rows[tag] <= most;
      all = worst(all, as_known ? kPass : own_sql ? kUnknown : kFail);
    }
  }
  if (in_doubt > check.value("max_in_doubt", in_doubt)) return kFail;
  return all.empty() ? kUnknown : all;
}

Verdicts Reading::cancelled(const json& check) const {
  return every_call(check, [&](const Call& call) {
    Verdicts all;
    for (const Operation& operation : call.operations) {
      const double gave_up = when_given_up(record, operation);
      if (gave_up < kNever)
        all = worst(all, work_is_gone(record, operation, gave_up, seconds(check, "within")));
    }
    return all;
  });
}

Verdicts Reading::server_connections(const json& check) const {
  Verdicts all;
  for (const auto& server : record.scenario.at("servers").items()) {
    const Events samples = record.find({{"event", "server_sample"}, {"server", server.key()}});
    const int most = check.value("max", INT_MAX);
    if (any(samples, [&](const json& sample) { return sample.at("sessions") > most; })) return kFail;
    const auto at_end = std::find_if(samples.begin(), samples.end(),
                                     [&](const json& sample) { return sample.at("asked_s") >= record.end; });
    if (at_end == samples.end()) {
      all = worst(all, check.contains("at_end") ? kUnknown : either(kPass, kUnknown));
    } else if (at_end->at("sessions") > check.value("at_end", INT_MAX)) {
      return kFail;
    }
    // Whether the connections of a brief peak were answering is not in the history.
    const bool brief_peak = peak_on_the_wire(record, server.key()) > most;
    all = worst(all, brief_peak ? kAnyVerdict : kPass);
  }
  return all;
}

Verdicts Reading::capacity(const json&) const {
  const Events probes = record.find({{"event", "capacity_probe"}});
  if (probes.empty()) return kUnknown;
  const int missing = record.pool.at("max_size").get<int>() - probes.front().at("borrowed").get<int>();
  if (missing == 0) return kPass;
  const bool healthy_calls = any(record.calls, [&](const Call& call) {
    return !call.finished() &&
           (ending(call) != Ending::hung || among(call.operations.back().step(), {"lock", "query", "fetch"}));
  });
  const bool ended_meanwhile = record.has({{"event", "operation_end"}}, record.end);
  return healthy_calls || ended_meanwhile ? either(kFail, kUnknown) : kFail;
}

Verdicts Reading::clean_shutdown(const json& check) const {
  const double began = record.time_of({{"event", "fault_installed"}, {"kind", "shutdown"}});
  const double within = seconds(check, "within");
  for (const Call& call : record.calls) {
    const bool had_failed = any(call.operations, [&](const Operation& each) {
      return each.attempt == call.attempts && !each.error().is_null() && each.end < began;
    });
    if (call.outcome == "error" && call.end > began && !had_failed) return kFail;
  }
  const double exited = record.time_of({{"event", "driver_exited"}});
  if (exited == kNever) return exceeds(began, record.end, within) ? kFail : kUnknown;
  if (exceeds(began, exited, within)) return kFail;
  Verdicts all;
  for (const auto& server : record.scenario.at("servers").items()) {
    Verdicts own = kUnknown;
    for (const json& sample : record.find({{"event", "server_sample"}, {"server", server.key()}}, exited)) {
      if (sample.at("sessions") > 0 && exceeds(began, sample.at("asked_s"), within)) own = kFail;
      if (sample.at("sessions") == 0 && !exceeds(began, sample.at("t"), within + kTimeToAnswer)) own = kPass;
    }
    all = worst(all, own);
  }
  return all;
}

}  // namespace poolchaos::property
