#include "drivers/reference/core/timers.hpp"

#include <fmt/format.h>

namespace poolchaos::reference {

std::optional<Layer> Timers::earliest() const {
  std::optional<Layer> found;
  for (const Layer layer : all_layers) {
    if (deadlines_[layer] && (!found || *deadlines_[layer] < *deadlines_[*found])) found = layer;
  }
  return found;
}

Deadline Timers::next_deadline() const {
  const auto layer = earliest();
  return layer ? deadlines_[*layer] : std::nullopt;
}

std::optional<Expiry> Timers::expire(TimePoint now) {
  if (aborted() || !has_passed(next_deadline(), now)) return std::nullopt;
  const Layer layer = *earliest();
  deadlines_[layer].reset();
  fired_[layer] = true;

  if (layer != Layer::statement && layer != Layer::transaction) {
    aborted_by_ = layer;
    return Expiry{layer, Reaction::abort};
  }
  // A statement that its transaction cut short has not overrun its own time.
  deadlines_[Layer::statement].reset();
  if (cancelled_by_) return Expiry{layer, Reaction::none};
  cancelled_by_ = layer;
  return Expiry{layer, Reaction::cancel};
}

Outcome Timers::judge(Outcome outcome, bool uncommitted) const {
  if (!outcome.error) {
    if (uncommitted && fired(Layer::transaction))
      return {.error = timeout_error(Layer::transaction, timeouts_)};
  } else if (aborted_by_) {
    outcome.error->layer = aborted_by_;
    outcome.error->message = timeout_error(*aborted_by_, timeouts_).message + ": " + outcome.error->message;
  } else if (outcome.failed_as(ErrorKind::interrupted)) {
    outcome.error->layer = cancelled_by_;
  }
  return outcome;
}

Error timeout_error(Layer layer, const Timeouts& timeouts) {
  return {
      .message = fmt::format("{} timeout of {} ms expired", name_of(layer), timeouts[layer].value().count()),
      .layer = layer};
}

}  // namespace poolchaos::reference
