#include "tests/property/generator.hpp"

#include "tests/property/dice.hpp"

namespace poolchaos::property {
namespace {

using nlohmann::json;

class Generator : Dice {
 public:
  using Dice::Dice;

  json scenario() {
    length_ = between(600, 1400);
    const char* engine = chance(15) ? "postgresql" : "mariadb";
    if (chance(30)) servers_.emplace_back("b");
    json made{{"version", 1}, {"duration", std::to_string(length_) + "ms"}, {"pools", {{"p", pool()}}}};
    for (const json& server : servers_) made["servers"][server.get<std::string>()] = {{"engine", engine}};
    maybe(20, made, "dns", {{"to", servers_}, {"ttl", one_of({"0s", "1s"})}});
    for (int left = between(1, 3); left > 0; --left) workloads_.push_back(workload());
    for (int left = one_of({0, 1, 1, 1, 2, 2, 3}); left > 0; --left) faults_.push_back(fault());
    for (int i = between(5, 9); i > 0; --i) {
      made["checks"].push_back(check());
      made["checks"].back()["name"] = "check-" + std::to_string(made["checks"].size());
    }
    made["workload"] = workloads_;
    if (!faults_.empty()) made["faults"] = faults_;
    return made;
  }

 private:
  json pool() {
    const int size = one_of({1, 2, 3, 5, 10});
    json made{{"max_size", size}, {"timeouts", json::object()}, {"settings", json::object()}};
    maybe(25, made, "min_idle", between(1, std::min(size, 2)));
    for (const char* layer : {"acquire", "connect", "validation", "statement", "transaction", "socket"})
      maybe(45, made["timeouts"], layer, milliseconds(60, 500));
    json& settings = made["settings"];
    maybe(35, settings, "validate_on_borrow", true);
    for (const char* flag : {"validate_on_return", "purge_on_fatal", "discard_on_read_only",
                             "failover_events", "try_all_addresses", "single_creator"})
      maybe(12, settings, flag, true);
    for (const char* timer : {"validate_after_idle", "keepalive", "idle_timeout", "max_lifetime",
                              "reclaim_after", "tcp_user_timeout", "dns_cache"})
      maybe(10, settings, timer, milliseconds(100, 700));
    maybe(10, settings, "reconnect_backoff", {{"initial", "50ms"}, {"max", "200ms"}});
    maybe(20, made, "shutdown", "race");
    maybe(25, made, "defects",
          json::array({one_of({"leak_socket", "retry_write", "leak_slot", "wait_for_cancel"})}));
    return made;
  }

  json step(bool in_transaction, bool may_nest) {
    const int roll = between(1, may_nest ? 100 : 78);
    if (roll <= 25) return "read";
    if (roll <= 45) return "write";
    if (roll <= 58) {
      json slow{{"slow", chance(70) ? milliseconds(10, 150) : milliseconds(200, 900)}};
      maybe(15, slow, "timeout", milliseconds(50, 300));
      return slow;
    }
    if (roll <= 63) return {{"lock", one_of({"x", "x", "y"})}};
    if (roll <= 69) return {{"query", one_of({"SELECT 1", "SELECT 2", "SELEC 1", "SELECT * FROM missing"})}};
    if (roll <= 72) return {{"fetch", one_of({"1kB", "100kB"})}};
    if (roll <= 78 || in_transaction) return {{"wait", milliseconds(10, 200)}};
    if (roll <= 92) return {{"transaction", steps(true, false)}};
    if (roll <= 97) return {{"nested", steps(false, false)}};
    return {{"release", milliseconds(10, 100)}};
  }

  json steps(bool in_transaction, bool may_nest) {
    json made = json::array();
    if (in_transaction && chance(30)) made.push_back({{"lock", "x"}});
    for (int left = one_of({1, 1, 2, 3}); left > 0; --left) made.push_back(step(in_transaction, may_nest));
    return made;
  }

  json workload() {
    json made{{"name", "w" + std::to_string(workloads_.size() + 1)}, {"steps", steps(false, true)}};
    if (chance(4)) made["steps"].push_back("abandon");
    maybe(50, made, "at", milliseconds(0, length_ / 2));
    if (chance(70)) {
      made["every"] = milliseconds(30, 300);
      maybe(40, made, "until", milliseconds(length_ / 2 + 1, length_));
    }
    maybe(20, made, "workers", between(2, 3));
    maybe(20, made, "retry", {{"attempts", between(2, 3)}, {"backoff", milliseconds(1, 80)}});
    return made;
  }

  json trigger() {
    const json workload = one_of(workloads_);
    const std::string steps = workload["steps"].dump();
    const auto has = [&](const char* step) { return steps.find(step) != std::string::npos; };
    std::vector<json> operations{"acquire"};
    if (has("read") || has("write") || has("slow")) operations.insert(operations.end(), 3, "query");
    if (has("transaction")) operations.insert(operations.end(), {"begin", "commit", "commit"});
    if (!has("abandon")) operations.emplace_back("release");
    json made{{"workload", workload["name"]}, {"before", one_of(operations)}};
    if (workload.contains("every")) maybe(50, made, "nth", 2);
    return made;
  }

  json fault() {
    std::string kind = one_of({"drop",      "drop",     "drop",  "drop",    "reset",     "reset",
                               "idle_kill", "mtu",      "shape", "freeze",  "freeze",    "stall",
                               "dns_flip",  "dns_fail", "crash", "restart", "read_only", "kill_connections",
                               "notify",    "shutdown"});
    // A server goes down, and an application stops, only once.
    const auto is_final = [](const json& each) {
      return each == "crash" || each == "restart" || each == "shutdown";
    };
    for (const json& earlier : faults_) {
      if (is_final(kind) && is_final(earlier["kind"])) kind = "drop";
    }
    const auto is = [&](const std::vector<std::string>& kinds) {
      return std::find(kinds.begin(), kinds.end(), kind) != kinds.end();
    };
    json made{{"kind", kind}, {"name", "f" + std::to_string(faults_.size() + 1)}};
    if (chance(30)) {
      made["on"] = trigger();
    } else {
      made["at"] = chance(10) && !is({"notify", "shutdown"}) ? "0s" : milliseconds(20, length_ * 2 / 3);
    }
    if (!is({"kill_connections", "shutdown"})) maybe(55, made, "for", milliseconds(50, 400));
    maybe(60, made, "must_hit", chance(20));
    if (!is({"dns_flip", "dns_fail", "shutdown"})) maybe(30, made, "server", one_of(servers_));
    if (is({"drop", "reset", "idle_kill", "mtu", "shape", "freeze"})) {
      maybe(30, made, "flows", one_of({"existing", "new"}));
      maybe(30, made, "direction", one_of({"to_server", "to_client"}));
    }
    if (kind == "idle_kill")
      made.update({{"after", milliseconds(40, 300)}, {"action", one_of({"drop", "reset"})}});
    if (kind == "mtu") made["bytes"] = one_of({100, 200, 1000});
    if (kind == "shape")
      made.update(chance(70) ? json{{"delay", milliseconds(2, 80)}} : json{{"loss", "20%"}});
    if (kind == "stall") made.update({{"phase", one_of({"greeting", "login"})}, {"count", between(1, 2)}});
    if (kind == "dns_flip") made["to"] = json::array({servers_.back()});
    if (kind == "dns_fail") made["mode"] = one_of({"timeout", "nxdomain", "servfail"});
    if (kind == "notify") made.update({{"status", "down"}, {"planned", chance(50)}});
    return made;
  }

  json outcome() {
    json made{{"kind", "outcome"}};
    while (made.size() == 1) {
      maybe(55, made, "is", one_of({"ok", "ok", "error", "hung"}));
      maybe(15, made, "at_least", milliseconds(1, 150));
      maybe(25, made, "at_most", milliseconds(151, 700));
      if (made.value("is", "error") == "error")
        maybe(20, made, "error", one_of({2013, 1317, "42000", json::array({2002, 2013, "08006", "57014"})}));
      if (made.value("is", "") != "hung") maybe(15, made, "connection", one_of({"reused", "discarded"}));
    }
    return made;
  }

  json timeout_order() {
    const json layer = one_of({"acquire", "statement", "statement", "transaction", "socket"});
    const bool none = chance(50);
    json made{{"kind", "timeout_order"}};
    while (made.size() == 1) {
      maybe(60, made, "fired", none ? json::array() : json::array({layer}));
      maybe(60, made, "ended_by", none ? json() : layer);
    }
    return made;
  }

  json check() {
    const bool shuts_down = std::any_of(faults_.begin(), faults_.end(),
                                        [](const json& fault) { return fault["kind"] == "shutdown"; });
    if (shuts_down && chance(25)) return {{"kind", "clean_shutdown"}, {"within", milliseconds(100, 600)}};
    const int roll = between(1, 100);
    if (roll <= 6 && !shuts_down) return {{"kind", "capacity"}, {"within", "300ms"}};
    if (roll <= 13) return {{"kind", "server_connections"}, {chance(60) ? "max" : "at_end", between(1, 4)}};
    json made;
    if (roll <= 28) {
      made = {{"kind", "bounded"}, {"within", milliseconds(50, 700)}};
    } else if (roll <= 42) {
      made = {{"kind", "succeeds"}};
      maybe(30, made, "max_errors", between(1, 4));
    } else if (roll <= 54) {
      made = outcome();
    } else if (roll <= 64) {
      made = timeout_order();
    } else if (roll <= 72) {
      made = {{"kind", "served_by"}, {"server", one_of(servers_)}};
    } else if (roll <= 78) {
      made = {{"kind", "cancelled"}, {"within", milliseconds(50, 300)}};
    } else if (roll <= 86 || faults_.empty()) {
      made = {{"kind", "writes_intact"}};
      maybe(30, made, "max_in_doubt", between(0, 1));
    } else {
      made = {{"kind", "recovers"}, {"after", one_of(faults_)["name"]}, {"within", milliseconds(80, 400)}};
    }
    maybe(50, made, "workload", one_of(workloads_)["name"]);
    maybe(15, made, "from", milliseconds(1, length_ / 2));
    maybe(20, made, "until", milliseconds(length_ / 2 + 1, length_));
    return made;
  }

  int length_ = 0;
  std::vector<json> servers_{"a"};
  std::vector<json> workloads_;
  std::vector<json> faults_;
};

}  // namespace

nlohmann::json random_scenario(uint64_t seed) {
  json scenario = Generator(seed).scenario();
  scenario["seed"] = seed;
  return scenario;
}

}  // namespace poolchaos::property
