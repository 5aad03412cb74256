#pragma once

#include "harness/lab/net_namespace.hpp"
#include "harness/lab/outbox.hpp"
#include "harness/os/background.hpp"
#include "harness/servers/installation.hpp"

namespace poolchaos {

/// A throwaway database server in a namespace of the lab. If it dies, the loop throws PartFailed.
class Server {
 public:
  /// The rows, or the reason why there are none.
  using OnAnswer = std::function<void(const Rows& rows, const std::string& problem)>;

  Server(EventLoop& loop, Outbox& outbox, std::string name, int number, const Engine& engine,
         const Installation& installation, const NetNamespace& network);

  const std::string& name() const { return name_; }
  const std::string& log_name() const { return log_name_; }
  bool ready() const { return !version_.empty(); }
  const std::string& version() const { return version_; }
  /// Why it is not ready yet.
  const std::string& problem() const { return problem_; }

  /// Queries over the harness's own session, off the loop's thread.
  void ask(std::string sql, OnAnswer on_answer);

 private:
  void start();
  void await_ready();

  EventLoop& loop_;
  std::string name_;
  std::string log_name_;
  const Engine& engine_;
  const NetNamespace& network_;
  ServerSite site_;
  Fd log_;
  std::unique_ptr<Process> process_;
  std::string version_;
  std::string problem_;
  /// Used on the background thread alone.
  std::shared_ptr<std::unique_ptr<Session>> session_ = std::make_shared<std::unique_ptr<Session>>();
  Background background_;
  EventLoop::Handle retry_;
};

}  // namespace poolchaos
