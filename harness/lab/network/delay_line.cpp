#include <net/ethernet.h>
#include <netinet/ip.h>

#include <random>

#include "harness/base/error.hpp"
#include "harness/lab/network/packet_log.hpp"
#include "harness/lab/network/shaper.hpp"
#include "harness/os/fd.hpp"

namespace poolchaos {
namespace {

class DelayLine : public ShapingBackend {
 public:
  DelayLine(EventLoop& loop, Recorder& recorder, Firewall& firewall, long long seed)
      : loop_(loop),
        recorder_(recorder),
        firewall_(firewall),
        random_(seed),
        intake_(Firewall::kDelayGroup, ETH_DATA_LEN,
                [this](size_t mark, std::span<const uint8_t> packet) { hold(mark, packet); }),
        raw_(checked(::socket(AF_INET, SOCK_RAW | SOCK_CLOEXEC, IPPROTO_RAW), "open a raw socket")),
        watch_(loop.on_readable(intake_.fd(), [this] {
          if (!intake_.drain()) recorder_.record("spoilt", {{"message", kOverflow}});
        })) {}

  std::string name() const override { return "delay-line"; }

  void add_class(uint32_t mark, const LinkQuality& quality) override {
    classes_[mark] = quality;
    std::erase_if(busy_until_, [&](const auto& each) { return each.first.first == mark; });
    firewall_.treat_marked(mark, fmt::format("log prefix \"{}\" group {} drop", mark, Firewall::kDelayGroup));
  }

 private:
  static constexpr const char* kOverflow =
      "the delay line lost packets that came faster than it could take them; raise net.core.rmem_max, or use "
      "the warp clock";

  static in_addr destination(std::span<const uint8_t> packet) {
    in_addr address{};
    std::memcpy(&address, &packet[offsetof(iphdr, daddr)], sizeof address);
    return address;
  }

  /// As in netem, jitter reorders packets unless there is a rate, which keeps them in one line.
  void hold(size_t mark, std::span<const uint8_t> packet) {
    const LinkQuality& quality = classes_.at(mark);
    if (std::bernoulli_distribution(quality.loss)(random_) || held_.size() >= kQueueLength) return;
    const Duration jitter(
        std::uniform_int_distribution<long>(-quality.jitter.count(), quality.jitter.count())(random_));
    Instant due = now() + std::max<Duration>(quality.delay + jitter, 0s);
    if (quality.rate > 0) {
      Instant& busy_until = busy_until_[{mark, destination(packet).s_addr}];
      due = busy_until =
          std::max(due, busy_until) + Duration(1s) * (std::ssize(packet) + ETH_HLEN) / quality.rate;
    }
    const auto added = held_.emplace(due, std::vector(packet.begin(), packet.end()));
    if (added == held_.begin()) timer_ = loop_.at(due, [this] { send_due(); });
  }

  void send_due() {
    recorder_.note_lateness(held_.begin()->first, "passing on a delayed packet");
    // A short burst at a time, so that the answers are taken in before they overflow.
    constexpr int kBurst = 16;
    for (int sent = 0; sent < kBurst && !held_.empty() && held_.begin()->first <= now(); ++sent) {
      const std::vector<uint8_t> packet = std::move(held_.extract(held_.begin()).mapped());
      const sockaddr_in to{AF_INET, 0, destination(packet)};
      checked(::sendto(raw_.get(), packet.data(), packet.size(), 0, reinterpret_cast<const sockaddr*>(&to),
                       sizeof to),
              "pass on a delayed packet");
    }
    if (!held_.empty()) timer_ = loop_.at(held_.begin()->first, [this] { send_due(); });
  }

  EventLoop& loop_;
  Recorder& recorder_;
  Firewall& firewall_;
  std::mt19937_64 random_;
  std::map<size_t, LinkQuality> classes_;
  /// By mark and destination.
  std::map<std::pair<size_t, uint32_t>, Instant> busy_until_;
  std::multimap<Instant, std::vector<uint8_t>> held_;
  PacketLog intake_;
  Fd raw_;
  EventLoop::Handle watch_;
  EventLoop::Handle timer_;
};

}  // namespace

std::unique_ptr<ShapingBackend> make_delay_line(EventLoop& loop, Recorder& recorder, Firewall& firewall,
                                                long long seed) {
  return std::make_unique<DelayLine>(loop, recorder, firewall, seed);
}

}  // namespace poolchaos
