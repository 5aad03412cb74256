#include "harness/lab/play/replication.hpp"

namespace poolchaos {
namespace {

/// Asks until there is an answer, while the loop carries the servers' traffic.
std::string await_answer(Lab& lab, Server& server, Instant deadline, const char* otherwise,
                         const std::function<std::optional<std::string>(Session&)>& question) {
  while (now() < deadline) {
    const auto reply = std::make_shared<std::optional<Row>>();
    server.ask([question](Session& session) { return Rows{{question(session)}}; },
               [reply](const Rows& rows, const std::string& problem) {
                 *reply = problem.empty() ? rows.front() : Row(1);
               });
    if (lab.loop.run_until([&] { return reply->has_value(); }, deadline - now()) && reply->value().front())
      return *reply->value().front();
    lab.loop.run_until([] { return false; }, 2ms);
  }
  throw PartFailed(server.log_name(), "server \"{}\" {} in time (see --start-limit)", server.name(),
                   otherwise);
}

std::optional<std::string> answer_if(bool is_so) {
  return is_so ? std::optional<std::string>("") : std::nullopt;
}

std::string position_of(Lab& lab, Server& primary, Instant deadline) {
  return await_answer(lab, primary, deadline, "did not answer",
                      [&how = primary.replicator()](Session& session) { return how.position(session); });
}

void await_catching_up(Lab& lab, Server& replica, const std::string& position, Instant deadline) {
  await_answer(lab, replica, deadline, "did not catch up with its primary",
               [&how = replica.replicator(), position](Session& session) {
                 return answer_if(how.has_applied(session, position));
               });
}

long long replicas_of(const Scenario& scenario, const Server& server) {
  return std::ranges::count(scenario.servers, server.name(), &ServerSpec::source);
}

std::vector<int> synchronous_replicas_of(const Scenario& scenario, const Server& server) {
  std::vector<int> numbers;
  for (int number = 1; const ServerSpec& each : scenario.servers) {
    if (each.replica_of == server.name() && each.is_synchronous) numbers.push_back(number);
    ++number;
  }
  return numbers;
}

/// A replica of a replica follows once its source has caught up, and so has the account to let it in.
void start_replicas_of(const Scenario& scenario, Lab& lab, size_t source, const std::string& position,
                       Instant deadline) {
  const Replicator& how = lab.servers[source].replicator();
  for (size_t each = 0; each < lab.servers.size(); ++each) {
    if (scenario.servers[each].source() != lab.servers[source].name()) continue;
    Server& replica = lab.servers[each];
    replica.follow(server_address(source));
    await_catching_up(lab, replica, position, deadline);
    if (replicas_of(scenario, replica) == 0) continue;
    replica.lead({});
    start_replicas_of(scenario, lab, each, position, deadline);
  }
  Server& leader = lab.servers[source];
  await_answer(lab, leader, deadline, "was not followed by all its replicas",
               [&how, site = leader.site(), replicas = replicas_of(scenario, leader)](Session& session) {
                 return answer_if(how.is_followed(session, site, replicas));
               });
}

}  // namespace

void start_replication(const Scenario& scenario, Lab& lab, Duration limit) {
  const Instant deadline = now() + limit;
  for (size_t each = 0; each < lab.servers.size(); ++each) {
    Server& server = lab.servers[each];
    if (!scenario.starts_replicating(server.name()) || !scenario.servers[each].copy_of.empty()) continue;
    const std::string& group = scenario.first_primary_of(server.name());
    if (scenario.replicates(server.name()))
      lab.recorder.record("server_role", {{"server", server.name()},
                                          {"role", group == server.name() ? "primary" : "replica"},
                                          {"group", group}});
    if (group != server.name()) continue;
    server.lead(synchronous_replicas_of(scenario, server));
    start_replicas_of(scenario, lab, each, position_of(lab, server, deadline), deadline);
  }
}

void detach_copies(const Scenario& scenario, Lab& lab, Duration limit) {
  const Instant deadline = now() + limit;
  for (size_t each = 0; each < lab.servers.size(); ++each) {
    if (scenario.servers[each].copy_of.empty()) continue;
    Server& copy = lab.servers[each];
    Server& primary = lab.servers[scenario.server_positions({scenario.servers[each].copy_of}).front()];
    await_catching_up(lab, copy, position_of(lab, primary, deadline), deadline);
    const auto problem = std::make_shared<std::optional<std::string>>();
    copy.promote([problem](const std::string& words) { *problem = words; });
    lab.loop.run_until([&] { return problem->has_value(); }, deadline - now());
    if (*problem != "")
      throw PartFailed(copy.log_name(), "server \"{}\" did not become a primary: {}", copy.name(),
                       problem->value_or("it took too long (see --start-limit)"));
  }
}

}  // namespace poolchaos
