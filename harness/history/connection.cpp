#include "harness/history/connection.hpp"

#include <algorithm>

namespace poolchaos {

void Connection::add_hit(const Event& event) {
  const auto fault = static_cast<size_t>(event.integer("fault"));
  const Hit::Kind kind = event.kind() == "connection_forgotten"                  ? Hit::Kind::forgotten
                         : event.is("connection_held") || event.is("bad_answer") ? Hit::Kind::held
                         : event.kind() == "connection_strayed"                  ? Hit::Kind::strayed
                         : event.kind() == "packet_forged"                       ? Hit::Kind::forged
                                                                                 : Hit::Kind::dropped;
  const auto earlier = std::ranges::find(hits, fault, &Hit::fault);
  Hit& hit = earlier != hits.end() ? *earlier : hits.emplace_back(Hit{fault, kind, event.at()});
  hit.last = event.at();
  if (kind == Hit::Kind::dropped)
    (event.text("direction") == "to_client" ? hit.to_client : hit.to_server) = true;
}

}  // namespace poolchaos
