#pragma once

#include "harness/lab/api/asked_faults.hpp"
#include "harness/lab/api/http_server.hpp"
#include "harness/lab/play/server_watch.hpp"

namespace poolchaos {

/// What a program in the lab can ask of it. schema/api.openapi.json describes that.
class Api {
 public:
  Api(const Scenario& scenario, Lab& lab, FaultSchedule& schedule, ServerWatch& watch);

  const std::string& url() const { return server_.url(); }
  /// From now on it changes nothing.
  void close() { is_closed_ = true; }

 private:
  std::vector<HttpServer::Route> routes();
  void require_run_under_way() const;
  void heal(const std::optional<std::string>& name, const HttpServer::Reply& reply);

  Lab& lab_;
  FaultSchedule& schedule_;
  ServerWatch& watch_;
  AskedFaults faults_;
  HttpServer server_;
  bool is_closed_ = false;
};

/// Replies with the open connections, as the wire and each server see them.
void view_connections(Lab& lab, ServerWatch& watch, const HttpServer::Reply& reply);

}  // namespace poolchaos
