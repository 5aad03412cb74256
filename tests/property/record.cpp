#include "tests/property/record.hpp"

#include <fstream>

namespace poolchaos::property {
namespace {

void add_to_call(Call& call, const json& event) {
  const json& kind = event.at("event");
  const double t = event.at("t");
  if (kind == "call_retry") call.attempts = event.at("attempt");
  if (kind == "call_end") {
    call.outcome = event.at("outcome");
    call.end = t;
  }
  if (kind == "operation_start")
    call.operations.push_back({.request = event, .start = t, .end = call.end, .attempt = call.attempts});
  if (call.operations.empty()) return;
  Operation& latest = call.operations.back();
  if (kind == "phase" || kind == "timeout") latest.notices.push_back(event);
  if (kind == "operation_end") {
    latest.reply = event;
    latest.end = t;
  }
}

}  // namespace

double seconds(const json& object, const char* key, double otherwise) {
  if (!object.contains(key)) return otherwise;
  const std::string text = object.at(key);
  return std::stod(text) / (text.ends_with("ms") ? 1000 : 1);
}

json member(const json& object, const char* key) {
  return object.contains(key) ? object.at(key) : json();
}

bool among(const json& value, const std::vector<json>& choices) {
  return std::find(choices.begin(), choices.end(), value) != choices.end();
}

bool is_read_only_error(const json& error) {
  return among(member(error, "code"), {1290, 1792, 1836}) || member(error, "sqlstate") == "25006";
}

json Operation::connection() const {
  json latest = member(request, "connection");
  for (const json& notice : notices) latest = notice.value("connection", latest);
  return reply.contains("connection") ? reply.at("connection") : latest;
}

json Call::error() const {
  for (const Operation& operation : operations) {
    if (operation.attempt == attempts && !operation.error().is_null()) return operation.error();
  }
  return nullptr;
}

Record::Record(const std::filesystem::path& folder)
    : scenario(json::parse(std::ifstream(folder / "scenario.json"))),
      pool(scenario.at("pools").front()),
      faults(scenario.value("faults", json::array())),
      result(json::parse(std::ifstream(folder / "result.json"))) {
  std::ifstream history(folder / "history.jsonl");
  for (std::string line; std::getline(history, line);) events.push_back(json::parse(line));
  for (const json& event : events) by_kind_[event.at("event")].push_back(event);
  end = time_of({{"event", "workload_end"}});
  for (const json& event : events) {
    if (event.at("event") == "workload_end") break;
    if (event.at("event") == "call_start") {
      calls.push_back(
          {.number = event.at("call"), .workload = event.at("workload"), .start = event.at("t"), .end = end});
    } else if (event.contains("call")) {
      add_to_call(calls.at(event.at("call").get<size_t>() - 1), event);
    }
  }
}

Events Record::find(const json& like, double from, double until) const {
  Events found;
  const auto& wanted = like.get_ref<const json::object_t&>();
  if (like.contains("event") && !by_kind_.contains(like.at("event"))) return found;
  for (const json& event : like.contains("event") ? by_kind_.at(like.at("event")) : events) {
    const auto differs = [&](const auto& each) {
      const auto value = event.find(each.first);
      return value == event.end() || *value != each.second;
    };
    if (!any(wanted, differs) && event.at("t") >= from && event.at("t") <= until) found.push_back(event);
  }
  return found;
}

double Record::time_of(const json& like) const {
  const Events found = find(like);
  return found.empty() ? kNever : found.front().at("t").get<double>();
}

json Record::server_of(const json& connection) const {
  const Events attempts = find({{"event", "connection_attempt"}, {"connection", connection}});
  return attempts.empty() ? json() : attempts.front().at("server");
}

Events Record::hindrances(const json& connection, double from, double until) const {
  Events found;
  for (const json& event : find(connection.is_null() ? json::object() : json{{"connection", connection}})) {
    const json& kind = event.at("event");
    if (!event.contains("fault") || event.at("t") > until) continue;
    if (event.contains("connection") && closed(event.at("connection")) < from) continue;
    // A connection stays forgotten for good, and held until the fault heals.
    if (kind == "connection_forgotten" || (kind == "connection_held" && healed(event.at("fault")) >= from) ||
        (among(kind, {"packet_dropped", "packet_forged", "dns"}) && event.at("t") >= from))
      found.push_back(event);
  }
  return found;
}

double Record::stalled(double from, double until) const {
  double total = 0;
  for (const json& stall : find({{"event", "late"}}, from)) {
    if (stall.at("t").get<double>() - stall.at("by_s").get<double>() <= until)
      total += stall.value("by_s", 0.0);
  }
  return total;
}

double Record::timeout(const std::string& layer) const {
  return seconds(pool.at("timeouts"), layer.c_str(), kNever);
}

}  // namespace poolchaos::property
