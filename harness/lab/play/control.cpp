#include "harness/lab/play/control.hpp"

#include <sys/socket.h>
#include <sys/un.h>

namespace poolchaos {
namespace {

constexpr size_t kLongestOrder = 64 << 10;

Fd control_socket(int (*call)(int, const sockaddr*, socklen_t), const std::string& path,
                  const char* attempt) {
  Fd socket(checked(::socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0), attempt));
  const timeval limit{60, 0};
  ::setsockopt(socket.get(), SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
  sockaddr_un address{AF_UNIX};
  path.copy(address.sun_path, sizeof address.sun_path - 1);
  checked(call(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address), attempt);
  return socket;
}

Json receive_json(int socket) {
  std::string text(kLongestOrder, '\0');
  text.resize(checked(::recv(socket, text.data(), text.size(), 0), "hear from the lab"));
  return Json::parse(text);
}

void send_json(int socket, const Json& message) {
  const std::string text = to_text(message);
  ::send(socket, text.data(), text.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
}

}  // namespace

Control::Control(const Scenario& scenario, Lab& lab, FaultSchedule& schedule)
    : scenario_(scenario),
      lab_(lab),
      schedule_(schedule),
      socket_(control_socket(::bind, kControlSocket, "open the control socket")) {
  checked(::listen(socket_.get(), SOMAXCONN), "open the control socket");
  watch_ = lab.loop.on_readable(socket_.get(), [this] { accept_one(); });
}

std::string Control::send(const Json& order) {
  const auto path = environment(kControlVariable);
  if (!path) throw Error("`poolchaos fault` works only at the prompt of `poolchaos shell`");
  const Fd socket = control_socket(::connect, *path, "reach the lab");
  send_json(socket.get(), order);
  const Json reply = receive_json(socket.get());
  if (reply.contains("error")) throw Error("{}", reply.at("error").get<std::string>());
  return reply.at("text");
}

void Control::accept_one() {
  const int caller = checked(::accept4(socket_.get(), nullptr, nullptr, SOCK_CLOEXEC), "accept an order");
  callers_[caller].first = Fd(caller);
  callers_[caller].second = lab_.loop.on_readable(caller, [this, caller] {
    try {
      send_json(caller, {{"text", obey(receive_json(caller))}});
    } catch (const std::exception& problem) {
      send_json(caller, {{"error", problem.what()}});
    }
    callers_.erase(caller);
  });
}

std::string Control::obey(const Json& order) {
  if (order.contains("add")) return add(order.at("add"));
  return order.contains("heal") ? heal(order.at("heal")) : list();
}

Names Control::names() const {
  Names all;
  for (const Json& fault : faults_) all.push_back(fault.at("name"));
  return all;
}

std::string Control::time_since(Instant then) const {
  return fmt::format("{}ms", std::max(to_milliseconds(now() - then), 1LL));
}

std::string Control::add(Json fault) {
  if (faults_.size() == kMostFaultsByHand) throw Error("a shell takes at most {} faults", kMostFaultsByHand);
  const std::string kind = fault.at("kind");
  if (contains(names_of(fault_kinds()), kind) && !named(fault_kinds(), kind).capability.empty())
    throw Error("\"{}\" needs a pool, and a shell has none", kind);
  if (!fault.contains("name")) {
    fault["name"] = kind;
    for (int number = 2; contains(names(), fault.at("name").get<std::string>()); ++number)
      fault["name"] = fmt::format("{}-{}", kind, number);
  }
  fault["at"] = time_since(lab_.recorder.zero());
  Json whole = scenario_.source.json();
  whole["faults"] = faults_;
  whole["faults"].push_back(fault);
  try {
    const Scenario extended = read_resolved(whole, "");
    extended.faults.back().kind->validate(extended.faults.back(), extended);
    schedule_.add(extended.faults.back(), extended);
  } catch (const BadValue& problem) {
    // Its place in a file that the user has not seen would not help.
    const std::string prefix = place_of_item("faults", faults_.size()) + ".";
    const std::string key = problem.place.starts_with(prefix) ? problem.place.substr(prefix.size()) : "";
    throw Error("{}{}", key.empty() || key == "kind" ? "" : "--" + key + ": ", problem.cause);
  }
  faults_.push_back(fault);
  lab_.recorder.record("fault_by_hand", {{"position", faults_.size() - 1}, {"spec", fault}});
  if (!schedule_.install_now(faults_.size() - 1))
    throw Error("the fault could not be installed; see history.jsonl");
  return fmt::format("{} is in force\n", fault.at("name").get<std::string>());
}

std::string Control::heal(const Json& name) {
  if (!name.is_null() && !contains(names(), name.get<std::string>()))
    throw Error("no such fault {}; {}", to_text(name), suggest(name.get<std::string>(), names()));
  std::string told;
  for (size_t position = 0; position < faults_.size(); ++position) {
    Json& fault = faults_[position];
    if ((!name.is_null() && fault.at("name") != name) || !schedule_.lasts(position)) continue;
    fault["for"] = time_since(lab_.recorder.zero() + parse_duration(fault.at("at").get<std::string>()));
    lab_.recorder.record("fault_by_hand", {{"position", position}, {"spec", fault}});
    schedule_.heal_now(position);
    told += fmt::format("{} has healed\n", fault.at("name").get<std::string>());
  }
  return told.empty() ? "nothing to heal\n" : told;
}

std::string Control::list() const {
  std::string told;
  for (size_t position = 0; position < faults_.size(); ++position) {
    told += fmt::format("{:<9} {}\n", schedule_.lasts(position) ? "in force" : "over",
                        to_text(faults_[position]));
  }
  return told.empty() ? "no faults so far\n" : told;
}

}  // namespace poolchaos
