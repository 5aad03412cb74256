#include "harness/scenario/advice.hpp"

#include <fmt/core.h>

namespace poolchaos {

Names advise(const Pool& pool, const Scenario* /*scenario*/) {
  const auto timeout = [&](const Layer& layer) {
    return pool.timeouts.contains(layer) ? std::optional(pool.timeouts.at(layer)) : std::nullopt;
  };
  const auto socket = timeout("socket");
  const auto statement = timeout("statement");
  const auto transaction = timeout("transaction");
  Names warnings;
  if (socket && statement && *socket <= *statement) {
    warnings.push_back(
        fmt::format("the socket timeout ({}) is not above the statement timeout ({}): a slow statement costs "
                    "a healthy connection "
                    "and keeps running on the server",
                    describe(*socket), describe(*statement)));
  }
  if (statement && transaction && *statement > *transaction) {
    warnings.push_back(
        fmt::format("the statement timeout ({}) is above the transaction timeout ({}), so it never fires in "
                    "a transaction",
                    describe(*statement), describe(*transaction)));
  }
  // Another driver has defaults and settings of its own, which this file does not show.
  if (pool.driver != "reference") return warnings;

  const Json settings = pool.request.value("settings", Json::object());
  if (!socket) {
    warnings.emplace_back(
        "there is no socket timeout: when packets vanish, a call waits 15 minutes or 2 hours for the kernel");
  }
  if (settings.value("validate_on_borrow", false) && !socket && !timeout("validation") &&
      !timeout("acquire")) {
    warnings.emplace_back(
        "validation has no bound: on a forgotten connection it waits 15 minutes; set the validation timeout");
  }
  return warnings;
}

}  // namespace poolchaos
