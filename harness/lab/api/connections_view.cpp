#include "harness/lab/api/api.hpp"

namespace poolchaos {
namespace {

Json connections_on_the_wire(Lab& lab) {
  lab.observer.catch_up();
  const auto& waits = lab.observer.flows().exchanges()->waits();
  Json all = Json::array();
  for (const auto& [id, connection] : lab.observer.flows().open()) {
    const auto wait = waits.find(id);
    all.push_back(
        {{"connection", id},
         {"server", lab.servers[connection->flow.server].name()},
         {"port", connection->flow.client_port},
         {"state", connection->forgotten ? "forgotten"
                   : connection->opened  ? "open"
                                         : "connecting"},
         {"idle_s", to_seconds(now() - connection->last_packet)},
         {"waiting_s", wait == waits.end() ? Json() : Json(to_seconds(now() - wait->second.since))}});
  }
  return all;
}

Json sessions_in(Lab& lab, size_t server, const Rows& rows) {
  Json all = Json::array();
  for (const Row& session : rows) {
    const TrackedConnection* connection = lab.connection_of(server, session);
    all.push_back({{"connection", connection != nullptr ? Json(connection->id) : Json()},
                   {"statement", or_null(session.at(1))},
                   {"in_transaction", session.at(2) == "1"}});
  }
  return all;
}

}  // namespace

void view_connections(Lab& lab, ServerWatch& watch, const HttpServer::Reply& reply) {
  watch.look([&lab, reply](const std::map<size_t, Rows>& sessions) {
    Json view{{"wire", connections_on_the_wire(lab)}};
    for (size_t each = 0; each < lab.servers.size(); ++each) {
      view["servers"][lab.servers[each].name()] =
          sessions.contains(each) ? sessions_in(lab, each, sessions.at(each)) : Json();
    }
    reply(view);
  });
}

}  // namespace poolchaos
