#include "harness/job/job.hpp"

template <>
struct nlohmann::adl_serializer<poolchaos::Duration> {
  static void to_json(json& value, poolchaos::Duration time) { value = time.count(); }
  static void from_json(const json& value, poolchaos::Duration& time) {
    time = poolchaos::Duration(value.get<long>());
  }
};

namespace poolchaos {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LabOptions, pcap, skip_unsupported, start_limit, by_hand)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Needs, linger, follow_abandoned_work, follow_shutdown, whole_duration,
                                   await_exit, audit_writes, probe_capacity, probe_reuse, measure_memory_at)

std::string Job::to_line() const {
  return to_text({{"scenario", scenario.source.json()},
                  {"options", nlohmann::json(options)},
                  {"needs", nlohmann::json(needs)},
                  {"driver", driver_command},
                  {"server", installation.program.string()},
                  {"data", installation.data.string()},
                  {"repeat", repeat},
                  {"process_ids", process_ids}}) +
         "\n";
}

Job Job::from_line(std::string_view line) {
  const Json fields = Json::parse(line);
  return {read_resolved(fields.at("scenario"), "scenario.json"),
          nlohmann::json(fields.at("options")),
          nlohmann::json(fields.at("needs")),
          fields.at("driver"),
          {fields.at("server").get<std::string>(), fields.at("data").get<std::string>()},
          fields.at("repeat"),
          fields.at("process_ids")};
}

}  // namespace poolchaos
