#include "harness/lab/network/resolver.hpp"

#include <arpa/inet.h>
#include <ldns/ldns.h>
#include <strings.h>

#include <algorithm>
#include <array>

#include "harness/base/error.hpp"
#include "harness/lab/network/netlink.hpp"

namespace poolchaos {
namespace {

constexpr uint16_t kDnsPort = 53;

std::string take_c_string(char* text) {
  const std::unique_ptr<char, void (*)(void*)> owner(text, std::free);
  return text == nullptr ? "" : text;
}

Owned<ldns_pkt> reply_to(const ldns_pkt& query, const ldns_rr& question) {
  Owned<ldns_pkt> reply(ldns_pkt_new(), ldns_pkt_free);
  ldns_pkt_set_id(reply.get(), ldns_pkt_id(&query));
  ldns_pkt_set_qr(reply.get(), true);
  ldns_pkt_set_rd(reply.get(), ldns_pkt_rd(&query));
  ldns_pkt_set_ra(reply.get(), true);
  ldns_pkt_push_rr(reply.get(), LDNS_SECTION_QUESTION, ldns_rr_clone(&question));
  return reply;
}

void add_address(ldns_pkt& reply, const ldns_rr& question, Address address, Duration ttl) {
  ldns_rr* record = ldns_rr_new();
  ldns_rr_set_owner(record, ldns_rdf_clone(ldns_rr_owner(&question)));
  ldns_rr_set_type(record, LDNS_RR_TYPE_A);
  ldns_rr_set_ttl(record, std::max<long>(ttl / 1s, 0));
  ldns_rr_push_rdf(record, ldns_native2rdf_int32(LDNS_RDF_TYPE_A, address));
  ldns_pkt_push_rr(&reply, LDNS_SECTION_ANSWER, record);
}

}  // namespace

Resolver::Resolver(EventLoop& loop, Recorder& recorder, Names servers,
                   const std::vector<Dependency>& dependencies,
                   std::function<void(const std::string&)> on_unknown)
    : recorder_(recorder),
      servers_(std::move(servers)),
      on_unknown_(std::move(on_unknown)),

      socket_(checked(::socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0), "open the resolver")) {
  for (const Dependency& each : dependencies) zones_.push_back({each});
  const sockaddr_in address{AF_INET, htons(kDnsPort), {htonl(kResolverAddress)}};
  checked(::bind(socket_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address),
          "bind the resolver");
  // Room for every worker to ask at once: a lost question would cost its caller five seconds.
  const int room = 8 << 20;
  ::setsockopt(socket_.get(), SOL_SOCKET, SO_RCVBUF, &room, sizeof room);
  watch_ = loop.on_readable(socket_.get(), [this] { answer_one(); });
}

void Resolver::point_to(size_t fault, std::vector<size_t> to) {
  moves_.emplace_back(fault, std::move(to));
}

void Resolver::fail(size_t fault, std::string mode, std::vector<size_t> spared) {
  failures_.push_back({fault, std::move(mode), std::move(spared)});
}

bool Resolver::has_any(const Zone& zone, const std::vector<size_t>& servers) const {
  return std::ranges::any_of(servers, [&](size_t each) { return zone.dependency.has(servers_.at(each)); });
}

void Resolver::restore(size_t fault) {
  std::erase_if(failures_, [&](const auto& failure) { return failure.fault == fault; });
  std::erase_if(moves_, [&](const auto& move) { return move.first == fault; });
}

Resolver::Zone* Resolver::zone_of(const std::string& name) {
  const auto is_it = [&](const std::string& known) { return ::strcasecmp(name.c_str(), known.c_str()) == 0; };
  for (Zone& zone : zones_) {
    if (is_it(zone.dependency.name) || std::ranges::any_of(zone.dependency.aliases, is_it)) return &zone;
  }
  return nullptr;
}

void Resolver::refresh_cache(Zone& zone) {
  if (zone.cached_until && now() < *zone.cached_until) return;
  zone.cached.clear();
  for (const std::string& server : zone.dependency.to)
    zone.cached.push_back(std::ranges::find(servers_, server) - servers_.begin());
  for (const auto& [fault, to] : moves_) {
    if (has_any(zone, to)) zone.cached = to;
  }
  zone.cached_until = now() + zone.dependency.ttl;
}

void Resolver::answer_one() {
  std::array<uint8_t, 4096> datagram;
  sockaddr_in asker{};
  socklen_t asker_size = sizeof asker;
  const ssize_t size = ::recvfrom(socket_.get(), datagram.data(), datagram.size(), 0,
                                  reinterpret_cast<sockaddr*>(&asker), &asker_size);
  ldns_pkt* parsed = nullptr;
  if (size < 0 || ldns_wire2pkt(&parsed, datagram.data(), size) != LDNS_STATUS_OK) return;
  const Owned<ldns_pkt> query(parsed, ldns_pkt_free);
  const ldns_rr* question = ldns_rr_list_rr(ldns_pkt_question(query.get()), 0);
  if (question == nullptr) return;

  std::string name = take_c_string(ldns_rdf2str(ldns_rr_owner(question)));
  if (name.ends_with('.')) name.pop_back();
  Json event{{"name", name}, {"type", take_c_string(ldns_rr_type2str(ldns_rr_get_type(question)))}};
  const Owned<ldns_pkt> reply = reply_to(*query, *question);
  Zone* zone = zone_of(name);
  if (!failures_.empty() && (zone == nullptr || !has_any(*zone, failures_.back().spared))) {
    const auto& [fault, mode, spared] = failures_.back();
    has_failed_ = true;
    event.update({{"failure", mode}, {"fault", fault}});
    if (mode == "timeout") return recorder_.record("dns", std::move(event));
    ldns_pkt_set_rcode(reply.get(), mode == "nxdomain" ? LDNS_RCODE_NXDOMAIN : LDNS_RCODE_SERVFAIL);
  } else if (zone == nullptr) {
    if (ldns_rr_get_type(question) == LDNS_RR_TYPE_A) on_unknown_(name);
    ldns_pkt_set_rcode(reply.get(), LDNS_RCODE_NXDOMAIN);
    event["failure"] = "nxdomain";
  } else if (ldns_rr_get_type(question) == LDNS_RR_TYPE_A) {
    refresh_cache(*zone);
    const Duration left =
        std::max<Duration>(std::chrono::round<std::chrono::milliseconds>(*zone->cached_until - now()), 0s);
    for (const size_t server : zone->cached) {
      add_address(*reply, *question, server_address(server), left);
      event["answer"].push_back(servers_.at(server));
    }
    event["ttl_s"] = to_seconds(left);
  }
  recorder_.record("dns", std::move(event));

  const Owned<ldns_buffer> wire(ldns_buffer_new(datagram.size()), ldns_buffer_free);
  ldns_pkt2buffer_wire(wire.get(), reply.get());
  ::sendto(socket_.get(), ldns_buffer_begin(wire.get()), ldns_buffer_position(wire.get()), 0,
           reinterpret_cast<const sockaddr*>(&asker), asker_size);
}

}  // namespace poolchaos
