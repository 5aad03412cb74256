#include "harness/base/error.hpp"
#include "harness/lab/network/network.hpp"
#include "harness/lab/network/shaper.hpp"
#include "harness/lab/network/traffic_control.hpp"

namespace poolchaos {
namespace {

class Netem : public ShapingBackend {
 public:
  Netem(Firewall& firewall, size_t servers) : firewall_(firewall), links_(servers + 1) {}

  /// False if the kernel lacks netem or HTB.
  bool set_up() {
    for (size_t link = 0; link < links_; ++link) {
      if (!add_sorting_root(socket_.get(), Network::router_link_index(link))) return false;
    }
    return add_netem_class(socket_.get(), Network::router_link_index(0), ++last_class_, {});
  }

  std::string name() const override { return "netem"; }

  void add_class(uint32_t mark, const LinkQuality& quality) override {
    ++last_class_;
    for (size_t link = 0; link < links_; ++link) {
      if (!add_netem_class(socket_.get(), Network::router_link_index(link), last_class_, quality))
        throw Error("cannot add a netem queue");
    }
    firewall_.treat_marked(mark, fmt::format("meta priority set 1:{:x}", last_class_));
  }

 private:
  Firewall& firewall_;
  size_t links_;
  uint32_t last_class_ = 0;
  Owned<nl_sock> socket_ = open_netlink(NETLINK_ROUTE);
};

}  // namespace

std::unique_ptr<ShapingBackend> try_netem(Firewall& firewall, size_t servers) {
  auto netem = std::make_unique<Netem>(firewall, servers);
  return netem->set_up() ? std::move(netem) : nullptr;
}

}  // namespace poolchaos
