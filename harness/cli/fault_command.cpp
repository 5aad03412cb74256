#include <iostream>
#include <set>

#include "harness/base/error.hpp"
#include "harness/cli/arguments.hpp"
#include "harness/cli/commands.hpp"
#include "harness/run/control.hpp"

namespace poolchaos {
namespace {

/// The kinds that need no pool.
std::vector<FaultKind> kinds_by_hand() {
  std::vector<FaultKind> kinds = fault_kinds();
  std::erase_if(kinds,
                [](const FaultKind& kind) { return kind.name == "notify" || kind.name == "shutdown"; });
  return kinds;
}

Json fault_from(const Arguments& arguments, const std::string& kind, const std::set<std::string>& keys) {
  Json fault{{"kind", kind}};
  for (const std::string& key : keys) {
    if (!arguments.has(key.c_str())) continue;
    const std::string text = *arguments.text(key.c_str());
    fault[key] = key == "to"                        ? Json(split(text, ','))
                 : key == "bytes" || key == "count" ? Json(*arguments.integer(key.c_str(), 0, kLargestSeed))
                                                    : Json(text);
  }
  return fault;
}

}  // namespace

int fault_command(const Names& words) {
  std::string kinds = "Kinds, with the options that each takes:";
  std::set<std::string> keys{"name"};
  for (const FaultKind& kind : kinds_by_hand()) {
    kinds += fmt::format("\n  {:<17} --{}", kind.name, join(kind.keys, " --"));
    keys.insert(kind.keys.begin(), kind.keys.end());
  }
  Arguments arguments(
      "Usage: poolchaos fault add KIND [OPTIONS]\n"
      "       poolchaos fault heal [NAME]\n"
      "       poolchaos fault list\n\n"
      "Adds, heals and lists faults at the prompt of `poolchaos shell`. Without a name, all heal.",
      kinds + "\n\nExample:\n  poolchaos fault add shape --delay 200ms --loss 5% --for 1m");
  for (const std::string& key : keys) arguments.option(key.c_str(), "VALUE", "as in a scenario's fault");
  if (!arguments.parse(words)) return 0;
  const Names& operands = arguments.operands();
  const std::string verb = operands.empty() ? "" : operands.front();
  Json order;
  if (verb == "add" && operands.size() == 2) {
    order["add"] = fault_from(arguments, operands[1], keys);
  } else if (verb == "heal" && words.size() == operands.size() && words.size() <= 2) {
    order["heal"] = operands.size() == 2 ? Json(operands[1]) : Json();
  } else if (verb == "list" && words.size() == 1) {
    order["list"] = true;
  } else {
    throw Error("say `add KIND`, `heal [NAME]` or `list`; see `poolchaos fault --help`");
  }
  std::cout << printable(Control::send(order));
  return 0;
}

}  // namespace poolchaos
