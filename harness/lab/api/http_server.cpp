#include "harness/lab/api/http_server.hpp"

#include <event2/buffer.h>
#include <event2/http.h>
#include <netinet/in.h>
#include <netinet/tcp.h>

#include <map>

#include "harness/lab/network/http_message.hpp"
#include "harness/scenario/node.hpp"

namespace poolchaos {
namespace {

constexpr long kLongestRequest = 64 << 10;
constexpr long kMostBuffered = 256 << 20;

std::string body_of(evhttp_request* request) {
  evbuffer* bytes = evhttp_request_get_input_buffer(request);
  std::string body(evbuffer_get_length(bytes), '\0');
  evbuffer_remove(bytes, body.data(), body.size());
  return body;
}

/// libevent keeps a request whose client has gone until it is answered.
void answer(evhttp_request* request, int status, const Json& body) {
  const std::string text = to_text(body) + "\n";
  evhttp_add_header(evhttp_request_get_output_headers(request), "Content-Type", "application/json");
  if (evhttp_request_get_command(request) != EVHTTP_REQ_HEAD)
    evbuffer_add(evhttp_request_get_output_buffer(request), text.data(), text.size());
  evhttp_send_reply(request, status, nullptr, nullptr);
}

void refuse(evhttp_request* request, const Refusal& refusal) {
  Json body{{"error", refusal.what()}};
  if (!refusal.key.empty()) body["key"] = refusal.key;
  answer(request, refusal.status, body);
}

}  // namespace

HttpServer::HttpServer(EventLoop& loop, const NetNamespace& network, std::vector<Route> routes)
    : routes_(std::move(routes)), server_(evhttp_new(loop.base()), evhttp_free) {
  evhttp_bound_socket* bound = nullptr;
  network.inside([&] { bound = evhttp_bind_socket_with_handle(server_.get(), "127.0.0.1", 0); });
  if (bound == nullptr) throw Error("cannot open the API: {}", std::strerror(errno));
  const int socket = evhttp_bound_socket_get_fd(bound);
  // libevent's own backlog is 128.
  checked(::listen(socket, SOMAXCONN), "open the API");
  const int on = 1;
  ::setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  sockaddr_in address{};
  socklen_t size = sizeof address;
  checked(::getsockname(socket, reinterpret_cast<sockaddr*>(&address), &size), "open the API");
  url_ = fmt::format("http://127.0.0.1:{}", ntohs(address.sin_port));
  evhttp_set_max_body_size(server_.get(), kMostBuffered);
  evhttp_set_max_headers_size(server_.get(), kLongestRequest);
  evhttp_set_allowed_methods(server_.get(), UINT16_MAX);
  evhttp_set_gencb(
      server_.get(),
      [](evhttp_request* request, void* self) { static_cast<HttpServer*>(self)->dispatch(request); }, this);
}

void HttpServer::dispatch(evhttp_request* request) const {
  const std::string path = path_of(request);
  // libevent leaves the body of an unusual method unread, and would take it for the next request.
  if (!contains({"GET", "POST", "PUT", "DELETE"}, method_of(request)))
    evhttp_add_header(evhttp_request_get_output_headers(request), "Connection", "close");
  Names methods;
  try {
    // libevent's own limit answers with a page of HTML, so that one only guards the memory.
    if (evbuffer_get_length(evhttp_request_get_input_buffer(request)) > kLongestRequest)
      throw Refusal(HTTP_ENTITYTOOLARGE, "", fmt::format("the body is over {} KiB", kLongestRequest >> 10));
    for (const Route& route : routes_) {
      if (route.path.ends_with('/') ? !path.starts_with(route.path) : path != route.path) continue;
      methods.push_back(route.method);
      if (route.method != method_of(request)) continue;
      return route.serve(url_decoded(path.substr(route.path.size())), body_of(request),
                         [request](const Json& body) { answer(request, HTTP_OK, body); });
    }
    if (methods.empty()) throw Refusal(HTTP_NOTFOUND, "", "no such path; see /openapi.json");
    evhttp_add_header(evhttp_request_get_output_headers(request), "Allow", join(methods).c_str());
    throw Refusal(HTTP_BADMETHOD, "", fmt::format("{} takes {}", path, join(methods)));
  } catch (const Refusal& refusal) {
    refuse(request, refusal);
  } catch (const BadValue& problem) {
    refuse(request, {HTTP_BADREQUEST, problem.place, problem.cause});
  } catch (const std::exception& problem) {
    refuse(request, {HTTP_INTERNAL, "", problem.what()});
  }
}

}  // namespace poolchaos
