#include "harness/lab/wire/interceptor.hpp"

#include <ranges>

namespace poolchaos {

Interceptor::Interceptor(EventLoop& loop, Recorder& recorder, const Network& network, Firewall& firewall,
                         Observer& observer)
    : loop_(loop),
      firewall_(firewall),
      observer_(observer),
      detour_(loop, recorder, network, std::bind_front(&Interceptor::take, this)) {
  observer.flows().traffic().value().on_statement(std::bind_front(&Interceptor::note_statement, this));
}

int Interceptor::set(Breakpoint breakpoint) {
  // What has passed already must not be caught.
  if (!std::exchange(chosen_.first, true)) firewall_.take_aside(chosen_.first, chosen_.second);
  observer_.catch_up();
  if (breakpoint.hold > 0s) breakpoint.at_reply = relay_ == nullptr;
  armed_[++last_number_] = {std::move(breakpoint)};
  return last_number_;
}

bool Interceptor::remove(int number) {
  const auto armed = armed_.extract(number);
  choose_packets();
  return armed && armed.mapped().stage == Stage::set;
}

void Interceptor::note_statement(const Statement& statement, const Segment& segment) {
  bool is_to_be_held = false;
  for (Armed& armed : armed_ | std::views::values) {
    const bool holds = armed.breakpoint.hold > 0s;
    if (armed.stage != Stage::set || (holds && is_to_be_held) || !armed.breakpoint.catches(statement))
      continue;
    is_to_be_held = is_to_be_held || holds;
    armed.stage = Stage::caught;
    armed.flow = segment.flow;
    armed.end = segment.seq + segment.payload;
  }
}

std::vector<int> Interceptor::armed_at(Stage stage, const Flow& flow, uint32_t reached) const {
  std::vector<int> numbers;
  for (const auto& [number, armed] : armed_) {
    if (armed.stage == stage && armed.flow == flow && static_cast<int32_t>(reached - armed.end) >= 0)
      numbers.push_back(number);
  }
  return numbers;
}

void Interceptor::take(Detour::Packet packet) {
  // The capture saw it before the firewall did.
  observer_.catch_up();
  const auto segment = parse_segment(packet);
  if (!segment) return;
  const Flow& flow = segment->flow;
  if (segment->to_server) {
    for (const int number : armed_at(Stage::caught, flow, segment->end())) {
      armed_.at(number).stage = Stage::awaiting_reply;
      if (!armed_.at(number).breakpoint.at_reply) fire(number);
    }
    choose_packets();
    return detour_.send_on(packet, std::nullopt);
  }
  const auto due = segment->payload > 0 ? armed_at(Stage::awaiting_reply, flow, segment->ack.value_or(0))
                                        : std::vector<int>();
  if (!due.empty()) detour_.send_on(acknowledgement_in(packet), flow.server);
  for (const int number : due) fire(number);
  if (const auto held = held_.find(flow); held != held_.end())
    return static_cast<void>(held->second.packets.emplace_back(packet.begin(), packet.end()));
  detour_.send_on(packet, flow.server);
  choose_packets();
}

void Interceptor::fire(int number) {
  const Armed armed = armed_.extract(number).mapped();
  if (armed.breakpoint.hold > 0s && relay_ != nullptr) {
    relay_->delay_answers(armed.flow, armed.breakpoint.hold);
  } else if (armed.breakpoint.hold > 0s) {
    held_[armed.flow].timer =
        loop_.after(armed.breakpoint.hold, [this, flow = armed.flow] { release(flow); });
  }
  if (armed.breakpoint.then) armed.breakpoint.then();
}

void Interceptor::release(Flow flow) {
  const HeldReply held = held_.extract(flow).mapped();
  for (const std::vector<uint8_t>& packet : held.packets) detour_.send_on(packet, flow.server);
  choose_packets();
}

void Interceptor::choose_packets() {
  std::pair<bool, std::set<Flow>> needed;
  for (const Armed& armed : armed_ | std::views::values) {
    needed.first = needed.first || armed.stage != Stage::awaiting_reply;
    if (armed.stage == Stage::awaiting_reply) needed.second.insert(armed.flow);
  }
  for (const Flow& flow : held_ | std::views::keys) needed.second.insert(flow);
  if (std::exchange(chosen_, needed) != needed) firewall_.take_aside(needed.first, needed.second);
}

}  // namespace poolchaos
