#include "harness/lab/wire/tripwire.hpp"

#include <ranges>

namespace poolchaos {

Tripwire::Tripwire(EventLoop& loop, Recorder& recorder, const Network& network, Firewall& firewall,
                   Observer& observer)
    : loop_(loop),
      firewall_(firewall),
      observer_(observer),
      detour_(loop, recorder, network, std::bind_front(&Tripwire::take, this)) {
  observer.flows().traffic().value().on_statement(std::bind_front(&Tripwire::note_statement, this));
}

int Tripwire::set(Snare snare) {
  // What has passed already must not be caught.
  if (!std::exchange(chosen_.first, true)) firewall_.take_aside(chosen_.first, chosen_.second);
  observer_.catch_up();
  if (snare.hold > 0s) snare.at_reply = relay_ == nullptr;
  traps_[++last_number_] = {std::move(snare)};
  return last_number_;
}

bool Tripwire::remove(int number) {
  const auto trap = traps_.extract(number);
  choose_packets();
  return trap && trap.mapped().stage == Stage::set;
}

void Tripwire::note_statement(const Statement& statement, const Segment& segment) {
  bool is_to_be_held = false;
  for (Trap& trap : traps_ | std::views::values) {
    const bool holds = trap.snare.hold > 0s;
    if (trap.stage != Stage::set || (holds && is_to_be_held) || !trap.snare.catches(statement)) continue;
    is_to_be_held = is_to_be_held || holds;
    trap.stage = Stage::caught;
    trap.flow = segment.flow;
    trap.end = segment.seq + segment.payload;
  }
}

std::vector<int> Tripwire::traps_at(Stage stage, const Flow& flow, uint32_t reached) const {
  std::vector<int> numbers;
  for (const auto& [number, trap] : traps_) {
    if (trap.stage == stage && trap.flow == flow && static_cast<int32_t>(reached - trap.end) >= 0)
      numbers.push_back(number);
  }
  return numbers;
}

void Tripwire::take(Detour::Packet packet) {
  // The capture saw it before the firewall did.
  observer_.catch_up();
  const auto segment = parse_segment(packet);
  if (!segment) return;
  const Flow& flow = segment->flow;
  if (segment->to_server) {
    for (const int number : traps_at(Stage::caught, flow, segment->end())) {
      traps_.at(number).stage = Stage::awaiting_reply;
      if (!traps_.at(number).snare.at_reply) spring(number);
    }
    choose_packets();
    return detour_.send_on(packet, std::nullopt);
  }
  const auto due = segment->payload > 0 ? traps_at(Stage::awaiting_reply, flow, segment->ack.value_or(0))
                                        : std::vector<int>();
  if (!due.empty()) detour_.send_on(acknowledgement_in(packet), flow.server);
  for (const int number : due) spring(number);
  if (const auto held = held_.find(flow); held != held_.end())
    return static_cast<void>(held->second.packets.emplace_back(packet.begin(), packet.end()));
  detour_.send_on(packet, flow.server);
  choose_packets();
}

void Tripwire::spring(int number) {
  const Trap trap = traps_.extract(number).mapped();
  if (trap.snare.hold > 0s && relay_ != nullptr) {
    relay_->delay_answers(trap.flow, trap.snare.hold);
  } else if (trap.snare.hold > 0s) {
    held_[trap.flow].timer = loop_.after(trap.snare.hold, [this, flow = trap.flow] { release(flow); });
  }
  if (trap.snare.then) trap.snare.then();
}

void Tripwire::release(Flow flow) {
  const HeldReply held = held_.extract(flow).mapped();
  for (const std::vector<uint8_t>& packet : held.packets) detour_.send_on(packet, flow.server);
  choose_packets();
}

void Tripwire::choose_packets() {
  std::pair<bool, std::set<Flow>> needed;
  for (const Trap& trap : traps_ | std::views::values) {
    needed.first = needed.first || trap.stage != Stage::awaiting_reply;
    if (trap.stage == Stage::awaiting_reply) needed.second.insert(trap.flow);
  }
  for (const Flow& flow : held_ | std::views::keys) needed.second.insert(flow);
  if (std::exchange(chosen_, needed) != needed) firewall_.take_aside(needed.first, needed.second);
}

}  // namespace poolchaos
