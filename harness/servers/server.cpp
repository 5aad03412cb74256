#include "harness/servers/server.hpp"

#include "harness/lab/mounts.hpp"

namespace poolchaos {

Server::Server(EventLoop& loop, Outbox& outbox, std::string name, int number, const Engine& engine,
               const Installation& installation, const NetNamespace& network)
    : loop_(loop),
      name_(std::move(name)),
      log_name_(fmt::format("server-{}.log", as_file_name(name_))),
      engine_(engine),
      network_(network),
      site_{installation.program, kScratch / fmt::format("server{}", number), number},
      log_(outbox.open_log(log_name_)),
      background_(loop) {
  const Path data = site_.folder / "data";
  make_directories(data);
  if (installation.data.empty()) {
    engine.initialise(installation.program, data);
  } else {
    copy(installation.data, data, std::filesystem::copy_options::recursive);
  }
  start();
}

void Server::start() {
  Command command = engine_.command(site_);
  command.network = network_.fd();
  command.descriptors = {{1, log_.get()}, {2, log_.get()}};
  process_ = std::make_unique<Process>(loop_, command, [this](const std::string& how) {
    throw PartFailed(log_name_, "server \"{}\" {}{}", name_, how, ready() ? "" : " before it was ready");
  });
  await_ready();
}

void Server::await_ready() {
  ask("SELECT version()", [this](const Rows& rows, const std::string& problem) {
    problem_ = problem;
    if (problem.empty()) {
      version_ = rows.at(0).at(0).value_or("unknown");
    } else {
      retry_ = loop_.after(5ms, [this] { await_ready(); });
    }
  });
}

void Server::ask(std::string sql, OnAnswer on_answer) {
  background_.submit([engine = &engine_, site = site_, session = session_, sql = std::move(sql),
                      on_answer = std::move(on_answer)]() -> Callback {
    try {
      if (!*session) *session = engine->connect(site);
      return [on_answer, rows = (*session)->query(sql)] { on_answer(rows, ""); };
    } catch (const std::exception& problem) {
      session->reset();
      return [on_answer, reason = std::string(problem.what())] { on_answer({}, reason); };
    }
  });
}

}  // namespace poolchaos
