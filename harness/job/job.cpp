#include "harness/job/job.hpp"

template <>
struct nlohmann::adl_serializer<poolchaos::Duration> {
  static void to_json(json& value, poolchaos::Duration time) { value = time.count(); }
  static void from_json(const json& value, poolchaos::Duration& time) {
    time = poolchaos::Duration(value.get<long>());
  }
};

namespace poolchaos {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LabOptions, pcap, pcap_payload, skip_unsupported, start_limit,
                                   asks_for_faults, is_shell, wants_files)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Needs, linger, follow_abandoned_work, follow_shutdown, whole_duration,
                                   await_exit, audit_writes, probe_capacity, probe_reuse, measure_memory_at)

bool Job::needs_shaper() const {
  return options.asks_for_faults ||
         std::ranges::any_of(scenario.faults, &FaultKind::needs_shaper, &FaultSpec::kind);
}

bool Job::needs_relay() const {
  return options.asks_for_faults ||
         std::ranges::any_of(scenario.faults, &FaultKind::needs_relay, &FaultSpec::kind) ||
         scenario.first_server(ServerSpec::Kind::external) != nullptr;
}

bool Job::starts_users_code() const {
  return !scenario.pools.front().command.empty() ||
         scenario.first_server(ServerSpec::Kind::command) != nullptr;
}

bool Job::is_saved_listening() const {
  const auto meets_its_start = [this](const FaultSpec& fault) {
    // A firewall finds the same flows idle, if it begins once the app listens.
    const bool can_wait =
        scenario.source.find("app") && fault.does(Effect::forgets) && fault.scope.flows == "all";
    return fault.at == 0s && !can_wait;
  };
  return scenario.pools.front().is_program() && !scenario.is_judged_by_wire() &&
         std::ranges::none_of(scenario.faults, meets_its_start);
}

Json Job::saved_inputs() const {
  Json inputs{driver_command,
              scenario.pools.front().is_program(),
              installation.program.string(),
              installation.data.string(),
              installation.provided,
              options.pcap,
              options.pcap_payload,
              needs_relay(),
              scenario.needs_payloads(),
              is_saved_listening()};
  for (const ServerSpec& server : scenario.servers) {
    inputs.push_back({server.name, server.engine, server.settings, server.tls, server.command, server.files,
                      server.replica_of, server.is_synchronous,
                      is_saved_listening() ? server.setup : Names()});
  }
  if (starts_users_code()) {
    // The guest's calendar stands still while it is saved, which the user's code might notice.
    const auto today = std::chrono::floor<std::chrono::days>(std::chrono::system_clock::now());
    inputs.push_back({scenario.dns_to, scenario.dns_ttl.count(), scenario.dns_names, scenario.sysctl,
                      options.start_limit.count(), today.time_since_epoch().count()});
  }
  if (is_saved_listening())
    inputs.push_back({scenario.http_ports(), scenario.source.json().value("app", Json())});
  return inputs;
}

std::string Job::to_line() const {
  return to_text({{"scenario", scenario.source.json()},
                  {"options", nlohmann::json(options)},
                  {"needs", nlohmann::json(needs)},
                  {"driver", driver_command},
                  {"server", installation.program.string()},
                  {"data", installation.data.string()},
                  {"provided", installation.provided},
                  {"repeat", repeat},
                  {"process_ids", process_ids}}) +
         "\n";
}

Job Job::from_line(std::string_view line) {
  const Json fields = Json::parse(line);
  return {
      read_resolved(fields.at("scenario"), "scenario.json"),
      nlohmann::json(fields.at("options")),
      nlohmann::json(fields.at("needs")),
      fields.at("driver"),
      {fields.at("server").get<std::string>(), fields.at("data").get<std::string>(), fields.at("provided")},
      fields.at("repeat"),
      fields.at("process_ids")};
}

}  // namespace poolchaos
