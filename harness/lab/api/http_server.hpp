#pragma once

#include "harness/base/error.hpp"
#include "harness/base/json.hpp"
#include "harness/base/owned.hpp"
#include "harness/lab/network/net_namespace.hpp"
#include "harness/os/event_loop.hpp"

struct evhttp;
struct evhttp_request;

namespace poolchaos {

/// Why a request is turned down.
struct Refusal : Error {
  Refusal(int status, const std::string& key, std::string_view cause)
      : Error("{}{}{}", key, key.empty() ? "" : ": ", cause), status(status), key(key) {}

  int status;
  /// The one at fault, or empty.
  std::string key;
};

/// Serves JSON on the loopback address of a namespace, and so to nobody outside it.
class HttpServer {
 public:
  /// To be called once, at any time.
  using Reply = std::function<void(const Json& body)>;
  struct Route {
    std::string method;
    /// One that ends with a slash is followed by a name.
    std::string path;
    /// It may throw Refusal, or BadValue about the body.
    std::function<void(const std::string& name, const std::string& body, const Reply& reply)> serve;
  };

  HttpServer(EventLoop& loop, const NetNamespace& network, std::vector<Route> routes);

  const std::string& url() const { return url_; }

 private:
  void dispatch(evhttp_request* request) const;

  std::vector<Route> routes_;
  Owned<evhttp> server_;
  std::string url_;
};

}  // namespace poolchaos
