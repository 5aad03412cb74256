#include "harness/lab/orders.hpp"

#include <array>

#include "harness/job/guest_contract.hpp"
#include "harness/lab/play/subject.hpp"

namespace poolchaos {

Orders::Orders(EventLoop& loop, Outbox& outbox, Fd channel, bool is_to_be_saved)
    : outbox_(outbox),
      is_to_be_saved_(is_to_be_saved),
      reader_(
          loop, std::move(channel),
          [this](std::string_view bytes) {
            lines_.feed(bytes, [this](std::string_view line) { on_line(line); });
          },
          [] { ::_exit(1); }) {
  try {
    if (!loop.run_until([this] { return !awaits_job_; }, kWaitForSupervisor))
      throw Error("the lab was given no job");
  } catch (const EarlyEnd&) {
    ::_exit(0);
  }
  if (is_to_be_saved_) outbox_.keep_copy();
}

void Orders::on_line(std::string_view line) {
  if (!std::exchange(awaits_job_, false) || !line.starts_with('{')) throw EarlyEnd{"interrupted"};
  job_ = Job::from_line(line);
}

void Orders::offer_machine_for_saving() {
  if (!is_to_be_saved_) return;
  outbox_.flush();
  char answer = 0;
  checked(::write(kCheckpoint, &answer, 1), "have the machine saved");
  checked(::read(kCheckpoint, &answer, 1), "have the machine saved");
  has_offered_ = true;
  is_restored_ = answer == kRestored;
  outbox_.end_copy(is_restored_);
  // Waiting in the loop would let the clock race. The job was sent with the answer, so it is at most on its
  // way.
  for (awaits_job_ = true; awaits_job_;) reader_.drain();
}

void Orders::send_files_seen() {
  if (!has_offered_ || !job_->options.is_reusable) return;
  std::array<char, 4096> block{};
  checked(::write(kCheckpoint, block.data(), 1), "ask for the files that were read");
  outbox_.append(kFilesSeen, "");
  while (const size_t size =
             checked(::read(kCheckpoint, block.data(), block.size()), "list the files that were read"))
    outbox_.append(kFilesSeen, {block.data(), size});
}

}  // namespace poolchaos
