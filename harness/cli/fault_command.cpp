#include <iostream>

#include "harness/base/error.hpp"
#include "harness/cli/arguments.hpp"
#include "harness/cli/commands.hpp"
#include "harness/job/account.hpp"
#include "harness/job/job.hpp"
#include "harness/lab/network/http_client.hpp"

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
  if (const auto sql = arguments.text("on-sql")) fault["on"]["sql"] = *sql;
  if (const auto before = arguments.text("before")) fault["on"]["before"] = *before;
  if (const auto nth = arguments.integer("nth", 1, kLargestInteger)) fault["on"]["nth"] = *nth;
  return fault;
}

/// Throws at a refusal, which then names an option for a key.
Json ask_lab(const std::string& method, const std::string& path, const Json& body = {}) {
  const auto url = environment(kApiVariable);
  if (!url)
    throw Error("`poolchaos fault` works only inside a lab: under `poolchaos shell`, `test` or `exec`");
  const Json asked{{"url", *url + path}, {"method", method}, {"body", body.is_null() ? "" : to_text(body)}};
  EventLoop loop;
  std::optional<HttpAnswer> answer;
  const auto waiting = send_http(loop, read_http_request(Node(Document::of(asked, kApiVariable))), SIZE_MAX,
                                 [&](const HttpAnswer& given) { answer = given; });
  if (!loop.run_until([&] { return answer.has_value(); }, 5min) || answer->status == 0)
    throw Error("the lab does not answer at {}", *url);
  Json reply = Json::parse(answer->body);
  if (answer->status == 200) return reply;
  const std::string key = reply.value("key", "");
  const std::string cause = reply.value("error", "").substr(key.empty() ? 0 : key.size() + 2);
  if (key.empty() || key == "kind") throw Error("{}", cause);
  throw Error("--{}: {}", key == "on.sql" || key == "on" ? "on-sql" : replaced(key, "on.", ""), cause);
}

std::string state_of(const Json& fault) {
  return replaced(fault.value("state", ""), "_", " ");
}

std::string heal_faults(const std::string& path) {
  std::string told;
  for (const std::string& name : ask_lab("DELETE", path).value("healed", Names()))
    told += name + " has healed\n";
  return told.empty() ? "nothing to heal\n" : told;
}

std::string list_faults() {
  std::string told;
  for (Json& fault : ask_lab("GET", "/faults")) {
    const std::string state = state_of(fault);
    fault.erase("state");
    told += fmt::format("{:<9} {}\n", state, to_text(fault));
  }
  return told.empty() ? "no faults so far\n" : told;
}

}  // namespace

int fault_command(const Names& words) {
  std::string kinds = "Kinds, with the options that each takes:";
  Keys keys{named(fault_keys(), "name")};
  for (const FaultKind& kind : fault_kinds()) {
    if (!kind.capability.empty()) continue;  // It needs a driver.
    kinds += fmt::format("\n  {:<17} --{}", kind.name, join(names_of(kind.keys), " --"));
    std::ranges::copy_if(kind.keys, std::back_inserter(keys),
                         [&](const Key& key) { return !contains(names_of(keys), key.name); });
  }
  Arguments arguments(
      "Usage: poolchaos fault add KIND [OPTIONS]\n"
      "       poolchaos fault heal [NAME]\n"
      "       poolchaos fault list\n\n"
      "Adds, heals and lists faults under `poolchaos shell`, `test` or `exec`. Without a name, all heal.",
      kinds + "\n\nExample:\n  poolchaos fault add shape --delay 200ms --loss 5% --for 1m");
  for (const Key& key : keys)
    arguments.option(key.name.c_str(), join(key.type.schema.value("enum", Names{"VALUE"}), "|").c_str(),
                     key.help.c_str());
  arguments.option("on-sql", "SQL", "begin only as a statement that starts so crosses the wire");
  arguments.one_of("before", kMomentsOfAStatement,
                   "before it reaches the server (default), or before its reply");
  arguments.option("nth", "N", "at the Nth such statement");
  if (!arguments.parse(words)) return 0;
  const Names& operands = arguments.operands();
  const std::string verb = operands.empty() ? "" : operands.front();
  std::string told;
  if (verb == "add" && operands.size() == 2) {
    const Json fault = ask_lab("POST", "/faults", fault_from(arguments, operands[1], keys));
    told = fmt::format("{} is {}\n", fault.value("name", ""),
                       fault.at("state") == "waiting" ? "waiting" : "in force");
  } else if (verb == "heal" && words.size() == operands.size() && words.size() <= 2) {
    told = heal_faults(operands.size() == 2 ? "/faults/" + url_encoded(operands[1]) : "/faults");
  } else if (verb == "list" && words.size() == 1) {
    told = list_faults();
  } else {
    throw Error("say `add KIND`, `heal [NAME]` or `list`; see `poolchaos fault --help`");
  }
  std::cout << printable(told);
  return 0;
}

}  // namespace poolchaos
