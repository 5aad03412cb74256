#include "harness/subjects/stacks/stack_watch.hpp"

#include <csignal>

#include "harness/lab/network/mounts.hpp"
#include "harness/subjects/stacks/shown_statement.hpp"

namespace poolchaos {
namespace {

const Path kNodeStacks = kScratch / "node-stacks";
constexpr Duration kTimeToDump = 30s;
constexpr size_t kLargestDump = 16 << 20;
/// A healthy statement may be under way at any moment.
constexpr Duration kLongWait = 500ms;

}  // namespace

void preload_stack_recorder(const StackOptions& options, std::map<std::string, std::string>& variables) {
  make_directories(kNodeStacks);
  variables["POOLCHAOS_STACKS"] = kNodeStacks;
  std::string& given =
      variables.try_emplace("NODE_OPTIONS", environment("NODE_OPTIONS").value_or("")).first->second;
  given = trimmed(given + " --require " + to_text(options.node_recorder));
}

StackWatch::StackWatch(const SubjectSite& site, Subject& subject) : site_(site), subject_(subject) {
  look();
}

void StackWatch::look() {
  const auto oldest = subject_.oldest_call();
  const bool is_overdue = oldest && now() - *oldest >= options_.after;
  if (is_overdue) waits_ = long_waits();
  if (!waits_.empty()) return take_stacks();
  timer_ = lab_.loop.at(is_overdue ? now() + options_.after / 8 : oldest.value_or(now()) + options_.after,
                        [this] { look(); });
}

std::vector<StackWatch::Wait> StackWatch::long_waits() const {
  lab_.observer.catch_up();
  FlowTracker& flows = lab_.observer.flows();
  const Scenario& scenario = site_.job.scenario;
  std::multimap<Instant, Wait> found;
  // A blocking command, such as BLPOP, may wait for ever when all is well.
  std::multimap<Instant, Wait> doubtful;
  for (const auto& [id, wait] : flows.exchanges()->waits()) {
    const auto open = flows.open().find(id);
    if (open == flows.open().end() || now() - wait.since < kLongWait ||
        !scenario.target().has(scenario.servers[open->second->flow.server].name))
      continue;
    const Statement* sent = flows.traffic()->awaited_on(id);
    (wait.request.answer == Utterance::Answer::perhaps ? doubtful : found)
        .emplace(wait.since, Wait{open->second->flow.client_port,
                                  sent == nullptr ? "" : shown_statement(*sent, scenario.engine())});
  }
  if (found.empty()) found = doubtful;
  const auto waits = found | std::views::values;
  return {waits.begin(), waits.end()};
}

void StackWatch::take_stacks() {
  const auto ports = waits_ | std::views::transform(&Wait::port);
  owner_ = find_socket_owner(subject_.process(), {ports.begin(), ports.end()});
  const Runtime runtime = owner_ ? owner_->runtime : Runtime::unknown;
  // Under -Xrs the signal would kill it.
  if (runtime == Runtime::jvm && handles_signal(owner_->process, SIGQUIT)) {
    reads_output_ = true;
    ::kill(owner_->process, SIGQUIT);
  } else if (runtime == Runtime::python && !options_.py_spy.empty()) {
    Pipe pipe = make_pipe();
    reader_.emplace(lab_.loop, std::move(pipe.read), [this](std::string_view bytes) {
      dump_ += bytes.substr(0, kLargestDump - dump_.size());
    });
    py_spy_.emplace(lab_.loop,
                    Command{.arguments = {options_.py_spy, "dump", "--json", "--full-filenames", "--pid",
                                          std::to_string(owner_->process)},
                            .descriptors = {{1, pipe.write.get()}}},
                    [this](const std::string& /*how*/) {
                      reader_->drain();
                      record("python", python_threads(dump_));
                    });
  } else {
    for (const Wait& wait : std::exchange(waits_, {})) {
      const Path kept = kNodeStacks / std::to_string(wait.port);
      record({.statement = wait.statement,
              .runtime = "node",
              .frames = exists(kept) ? node_frames(read_file(kept)) : std::vector<Frame>()});
    }
  }
}

void StackWatch::read_output(std::string_view bytes) {
  if (!reads_output_) return;
  dump_ += bytes.substr(0, kLargestDump - dump_.size());
  if (owner_->runtime != Runtime::jvm || dump_.find("\nJNI global ref") == std::string::npos) return;
  reads_output_ = false;
  record("jvm", java_threads(dump_));
}

void StackWatch::record(const std::string& runtime, const std::vector<DumpedThread>& threads) {
  for (const Wait& wait : std::exchange(waits_, {})) {
    const auto thread = std::ranges::find_if(threads, [&](const DumpedThread& each) {
      return owner_->blocked.contains(each.id) && owner_->blocked.at(each.id) == wait.port;
    });
    record({.statement = wait.statement,
            .runtime = runtime,
            .frames = thread == threads.end() ? std::vector<Frame>() : thread->frames});
  }
  for (const DumpedThread& each : threads) {
    if (waits_for_a_pool(each)) record({.is_for_a_pool = true, .runtime = runtime, .frames = each.frames});
  }
}

void StackWatch::record(Stack stack) const {
  // Frameworks put a hundred or so between a driver and the application.
  constexpr size_t kMostFrames = 256;
  stack.frames.resize(std::min(stack.frames.size(), kMostFrames));
  if (stack.frames.empty()) stack.runtime.clear();
  lab_.recorder.record("stack", Json(nlohmann::json(stack)));
}

void StackWatch::stop() {
  timer_.reset();
  const auto oldest = subject_.oldest_call();
  was_hung_at_end_ = oldest && now() - *oldest >= options_.after && !long_waits().empty();
}

void StackWatch::finish(bool may_end_it) {
  lab_.loop.run_until([this] { return waits_.empty(); }, kTimeToDump);
  reads_output_ = false;
  py_spy_.reset();
  record("", {});
  if (may_end_it && was_hung_at_end_ && owner_ && owner_->runtime == Runtime::go) ask_go();
}

void StackWatch::ask_go() {
  if (!handles_signal(owner_->process, SIGQUIT)) return;
  reads_output_ = true;
  ::kill(owner_->process, SIGQUIT);
  for (const Instant give_up = now() + kTimeToDump;
       now() < give_up && handles_signal(owner_->process, SIGQUIT);)
    lab_.loop.run_until([] { return false; }, 50ms);
  // It stops handling the signal only once it has printed everything.
  site_.outbox.drain_logs();
  reads_output_ = false;
  // A dump does not say which socket a goroutine has, and one in the background may wait when all is well.
  for (DumpedThread& each : goroutines(dump_)) {
    const bool is_waiting = waits_in_client_of(each, site_.job.scenario.target().engine);
    if (each.serves_a_request && (is_waiting || waits_for_a_pool(each)))
      record({.is_for_a_pool = !is_waiting, .runtime = "go", .frames = std::move(each.frames)});
  }
}

}  // namespace poolchaos
