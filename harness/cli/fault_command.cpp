#include <iostream>

#include "harness/base/error.hpp"
#include "harness/cli/arguments.hpp"
#include "harness/cli/commands.hpp"
#include "harness/lab/play/control.hpp"

namespace poolchaos {
namespace {

Json fault_from(const Arguments& arguments, const std::string& kind, const Keys& keys) {
  Json fault{{"kind", kind}};
  for (const Key& key : keys) {
    const auto text = arguments.text(key.name.c_str());
    const Json type = key.type.schema.value("type", Json());
    if (!text) continue;
    fault[key.name] = type == "array"     ? Json(split(*text, ','))
                      : type == "integer" ? Json(*arguments.integer(key.name.c_str(), 0, kLargestInteger))
                      : type == "boolean" ? Json::parse(*text)
                                          : Json(*text);
  }
  return fault;
}

}  // namespace

int fault_command(const Names& words) {
  std::string kinds = "Kinds, with the options that each takes:";
  Keys keys{named(fault_keys(), "name")};
  for (const FaultKind& kind : fault_kinds()) {
    if (!kind.capability.empty()) continue;  // A shell has no pool.
    kinds += fmt::format("\n  {:<17} --{}", kind.name, join(names_of(kind.keys), " --"));
    std::ranges::copy_if(kind.keys, std::back_inserter(keys),
                         [&](const Key& key) { return !contains(names_of(keys), key.name); });
  }
  Arguments arguments(
      "Usage: poolchaos fault add KIND [OPTIONS]\n"
      "       poolchaos fault heal [NAME]\n"
      "       poolchaos fault list\n\n"
      "Adds, heals and lists faults at the prompt of `poolchaos shell`. Without a name, all heal.",
      kinds + "\n\nExample:\n  poolchaos fault add shape --delay 200ms --loss 5% --for 1m");
  for (const Key& key : keys)
    arguments.option(key.name.c_str(), join(key.type.schema.value("enum", Names{"VALUE"}), "|").c_str(),
                     key.help.c_str());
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
