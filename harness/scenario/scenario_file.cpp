// Reads a scenario from its document.

#include <fmt/format.h>

#include <algorithm>

#include "harness/scenario/scenario.hpp"

namespace poolchaos {

const Names kScenarioKeys{"$schema", "version",     "name",     "description", "params", "duration",
                          "clock",   "seed",        "portable", "servers",     "dns",    "client",
                          "pools",   "expect_fail", "workload", "faults",      "checks", "on_hang"};
const Names kClocks{"real", "warp"};

const Names kFaultKeys{"kind", "name", "at", "on", "must_hit"};
const Names kCheckKeys{"kind", "name", "pools"};

namespace {

constexpr Duration kDefaultDuration = 1min;
constexpr size_t kMostWorkloads = 1000;
constexpr size_t kMostChecks = 1000;
constexpr size_t kMostFaults = 1000;
constexpr long long kMostCalls = 1'000'000;
const Names kOperations{"acquire", "query", "begin", "commit", "rollback", "release", "http"};

/// Reads `kind`, and refuses keys that are neither common nor that kind's.
std::string read_kind(const Node& node, Names keys, const std::map<std::string, Names>& kinds,
                      std::string_view noun) {
  Names kind_names;
  Names any_key = keys;
  for (const auto& [name, own_keys] : kinds) {
    kind_names.push_back(name);
    any_key.insert(any_key.end(), own_keys.begin(), own_keys.end());
  }
  if (!node.find("kind")) node.allow(any_key);
  std::string kind = node.at("kind").one_of(kind_names, noun);
  keys.insert(keys.end(), kinds.at(kind).begin(), kinds.at(kind).end());
  for (const auto& [key, value] : node.members()) {
    if (!contains(keys, key) && contains(any_key, key)) {
      value.fail(fmt::format(R"("{}" takes no "{}"; {})", kind, key, suggest(key, keys)));
    }
  }
  node.allow(keys);
  return kind;
}

/// Several may go by their kind's name, but a name that the author gives is unique.
template <typename Spec>
std::string read_own_name(const Node& node, const std::string& kind, const std::vector<Spec>& earlier) {
  const auto given = node.find("name");
  if (!given) return kind;
  for (const Spec& other : earlier) {
    if (other.name == given->name()) given->fail(fmt::format("the name \"{}\" is used twice", other.name));
  }
  return given->name();
}

void read_dns(Scenario& scenario) {
  scenario.dns_to = {scenario.servers.front().name};
  const auto dns = scenario.source.find("dns");
  if (!dns) return;
  dns->allow({"to", "ttl", "names"});
  if (const auto names = dns->find("names")) {
    for (const Node& name : names->items()) {
      const auto is_allowed = [](unsigned char each) {
        return std::isalnum(each) != 0 || each == '-' || each == '_' || each == '.';
      };
      if (!std::ranges::all_of(name.name(), is_allowed) || name.name() == "localhost" ||
          name.name().find_first_not_of("0123456789.") == std::string::npos)
        name.fail(R"(expected a host name that needs DNS, such as "orders-db.internal")");
      scenario.dns_names.push_back(name.name());
    }
  }
  if (const auto to = dns->find("to")) scenario.dns_to = to->some_of(scenario.server_names(), "server");
  scenario.dns_ttl = dns->duration_at("ttl").value_or(0s);
}

void read_client(Scenario& scenario) {
  const auto client = scenario.source.find("client");
  if (!client) return;
  client->allow({"sysctl"});
  const auto sysctl = client->find("sysctl");
  if (!sysctl) return;
  for (const auto& [name, value] : sysctl->members()) {
    if (!name.starts_with("net.") || name.find('/') != std::string::npos) {
      value.fail("only net.* settings belong to the client's namespace");
    }
    scenario.sysctl[name] = value.json().is_number_integer() ? to_text(value.json()) : value.text();
  }
}

void read_pools(Scenario& scenario) {
  const auto pools = scenario.source.find("pools");
  if (!pools)
    return scenario.pools.push_back(
        read_pool(Node(Document::parse("{}", scenario.source.file())), "default"));
  for (const auto& [key, value] : pools->members()) {
    const std::string name = value.key_as_name(key);
    Pool pool;
    if (value.json().is_string()) {
      const Path file = scenario.source.file().parent_path() / value.text();
      if (::access(file.c_str(), F_OK) != 0) value.fail("no such pool file " + file.string());
      pool = load_pool(file, scenario.params, name);
    } else {
      pool = read_pool(value, name);
    }
    if (contains(names_of(scenario.pools), pool.name))
      value.fail(fmt::format("two pools are named \"{}\"", pool.name));
    scenario.pools.push_back(std::move(pool));
  }
  if (scenario.pools.empty()) pools->fail("there is no pool; leave \"pools\" out to run the reference pool");
}

/// The name of the pool that goes by `word`: its own name, or its key in `pools`.
std::string pool_named(const Scenario& scenario, const std::string& word, const Node& place) {
  const Names names = names_of(scenario.pools);
  if (contains(names, word)) return word;
  if (const auto pools = scenario.source.find("pools")) {
    const auto members = pools->members();
    for (size_t i = 0; i < members.size(); ++i) {
      if (members[i].first == word) return names[i];
    }
  }
  place.fail(fmt::format("no such pool \"{}\"; {}", word, suggest(word, names)));
}

void read_workloads(Scenario& scenario) {
  const auto list = scenario.source.find("workload");
  if (!list) return;
  long long calls = 0;
  if (list->items().size() > kMostWorkloads)
    list->fail(fmt::format("the limit is {} workloads", kMostWorkloads));
  for (const Node& node : list->items()) {
    Workload workload = read_workload(node, scenario.duration);
    read_own_name(node, "", scenario.workloads);
    const ServerSpec* external = scenario.first_server(ServerSpec::Kind::external);
    if (external != nullptr && (workload.has(Action::Kind::write) || workload.has(Action::Kind::lock))) {
      node.at("steps").fail(
          fmt::format(R"("write" and "lock" need tables of the harness's, and {}; use a "query" of your own)",
                      external->why_not_own()));
    }
    calls += workload.ticks() * workload.workers;
    if (calls > kMostCalls) node.fail(fmt::format("this makes {} calls; the limit is {}", calls, kMostCalls));
    scenario.workloads.push_back(std::move(workload));
  }
}

Trigger read_trigger(const Node& node, const Scenario& scenario) {
  node.allow({"workload", "before", "nth"});
  Trigger trigger{node.at("workload").one_of(scenario.workload_names(), "workload"),
                  node.at("before").one_of(kOperations, "operation"),
                  node.integer_at("nth", 1, kLargestSeed).value_or(1)};
  const std::string needed = trigger.before == "rollback" ? "begin" : trigger.before;
  for (const Workload& workload : scenario.workloads) {
    const auto is_needed = [&](const Action& action) { return action.operation() == needed; };
    if (workload.name == trigger.workload &&
        std::none_of(workload.actions.begin(), workload.actions.end(), is_needed)) {
      node.at("before").fail(fmt::format("workload \"{}\" has no {}", workload.name, trigger.before));
    }
  }
  return trigger;
}

FaultSpec read_fault(const Node& node, const Scenario& scenario, const Vocabulary& vocabulary) {
  FaultSpec fault{.source = node, .kind = read_kind(node, kFaultKeys, vocabulary.faults, "fault kind")};
  fault.name = read_own_name(node, fault.kind, scenario.faults);
  if (node.find("at").has_value() == node.find("on").has_value())
    node.fail(R"(a fault has either "at" or "on")");
  if (const auto at = node.find("at")) fault.at = read_start(*at, scenario.duration);
  if (const auto on = node.find("on")) fault.on = read_trigger(*on, scenario);
  if (fault.kind == "restart") fault.heal_after = 0s;  // The server starts again as soon as it has stopped.
  if (const auto length = node.find("for")) fault.heal_after = length->positive_duration();
  if (const auto server = node.find("server"))
    fault.scope.server = server->one_of(scenario.server_names(), "server");
  fault.scope.flows = node.choice_at("flows", {"all", "existing", "new"});
  const std::string direction = node.choice_at("direction", {"both", "to_server", "to_client"});
  fault.scope.to_server = direction != "to_client";
  fault.scope.to_client = direction != "to_server";
  fault.must_hit = node.find("must_hit") && node.at("must_hit").flag();
  return fault;
}

CheckSpec read_check(const Node& node, const Scenario& scenario, const Vocabulary& vocabulary) {
  CheckSpec check{.source = node, .kind = read_kind(node, kCheckKeys, vocabulary.checks, "check kind")};
  check.name = read_own_name(node, check.kind, scenario.checks);
  if (const auto name = node.find("workload"))
    check.workload = name->one_of(scenario.workload_names(), "workload");
  if (const auto pools = node.find("pools")) {
    for (const Node& pool : pools->some_items())
      check.pools.push_back(pool_named(scenario, pool.text(), pool));
  }
  check.from = node.duration_at("from");
  check.until = node.duration_at("until");
  if (check.until && *check.until <= check.from.value_or(0s)) {
    node.at("until").fail("is not after \"from\", so no call would be judged");
  }
  return check;
}

void read_expectations(Scenario& scenario) {
  const auto expectations = scenario.source.find("expect_fail");
  if (!expectations) return;
  for (const auto& [word, list] : expectations->members()) {
    const std::string pool = pool_named(scenario, word, list);
    for (const Node& item : list.items())
      scenario.expect_fail[pool].push_back(scenario.find_check(item, pool));
  }
}

}  // namespace

Scenario read_scenario(const std::shared_ptr<const Document>& document, const Vocabulary& vocabulary,
                       const Overrides& overrides) {
  Node(document).allow(kScenarioKeys);
  read_version(Node(document));
  const Json params = read_params(document, overrides);
  const Node root(substitute(document, params));
  Scenario scenario{
      .source = root,
      .name = root.find("name") ? root.at("name").name() : document->file.stem().string(),
      .description = root.find("description") ? root.at("description").text() : "",
      .params = params,
      .duration = root.find("duration") ? root.at("duration").positive_duration() : kDefaultDuration,
      .clock = root.choice_at("clock", kClocks),
      .seed = root.integer_at("seed", 0, kLargestSeed).value_or(1)};
  scenario.servers = read_servers(root, vocabulary.engines);
  scenario.is_portable();
  read_dns(scenario);
  read_client(scenario);
  read_pools(scenario);
  read_workloads(scenario);
  if (const auto faults = root.find("faults")) {
    if (faults->items().size() > kMostFaults)
      faults->fail(fmt::format("the limit is {} faults", kMostFaults));
    for (const Node& node : faults->items())
      scenario.faults.push_back(read_fault(node, scenario, vocabulary));
  }
  if (root.at("checks").items().size() > kMostChecks)
    root.at("checks").fail(fmt::format("the limit is {} checks", kMostChecks));
  for (const Node& node : root.at("checks").some_items()) {
    scenario.checks.push_back(read_check(node, scenario, vocabulary));
  }
  read_expectations(scenario);
  if (const auto on_hang = root.find("on_hang")) {
    on_hang->allow({"after", "command"});
    scenario.on_hang = {on_hang->at("after").positive_duration(), on_hang->at("command").command()};
  }
  return scenario;
}

}  // namespace poolchaos
