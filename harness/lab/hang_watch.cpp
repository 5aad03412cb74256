#include "harness/lab/hang_watch.hpp"

#include "harness/job/account.hpp"

namespace poolchaos {
namespace {

constexpr Duration kHangCommandLimit = 2min;
constexpr size_t kMostHangOutput = 1 << 20;

}  // namespace

HangWatch::HangWatch(const HangCommand& spec, const Scenario& scenario, Lab& lab, Subject& subject)
    : spec_(spec), scenario_(scenario), lab_(lab), subject_(subject) {
  look();
}

void HangWatch::look() {
  const auto oldest = subject_.oldest_call();
  if (oldest && now() - *oldest >= spec_.after) return launch();
  timer_ = lab_.loop.at(oldest.value_or(now()) + spec_.after, [this] { look(); });
}

void HangWatch::launch() {
  began_ = now();
  for (const std::string& word : spec_.command)
    command_.push_back(replaced(word, "{pid}", std::to_string(subject_.process())));
  Pipe pipe = make_pipe();
  reader_.emplace(lab_.loop, std::move(pipe.read), [this](std::string_view bytes) {
    output_ += bytes.substr(0, kMostHangOutput - output_.size());
  });
  process_.emplace(lab_.loop,
                   Command{.arguments = command_,
                           .environment = database_variables(scenario_),
                           .descriptors = {{1, pipe.write.get()}, {2, pipe.write.get()}},
                           .network = lab_.network.client().fd()},
                   [this](const std::string& how) { record(how); });
  timer_ = lab_.loop.after(kHangCommandLimit, [this] {
    process_.reset();
    record("did not finish within " + describe(kHangCommandLimit));
  });
}

void HangWatch::record(const std::string& how) {
  timer_.reset();
  reader_->drain();
  lab_.recorder.record(
      "on_hang",
      {{"began_s", lab_.recorder.seconds(began_)}, {"command", command_}, {"how", how}, {"output", output_}});
}

void HangWatch::finish() {
  if (idle()) timer_.reset();
  lab_.loop.run_until([this] { return idle(); }, kHangCommandLimit * 2);
}

}  // namespace poolchaos
