#include "harness/lab/network/http_client.hpp"

#include <event2/buffer.h>
#include <event2/http.h>
#include <event2/keyvalq_struct.h>

#include "harness/base/error.hpp"
#include "harness/base/owned.hpp"
#include "harness/lab/network/http_message.hpp"

namespace poolchaos {
namespace {

struct HttpExchange {
  EventLoop& loop;
  std::function<void(const HttpAnswer&)> on_end;
  size_t body_kept;
  std::string body;
  Owned<evhttp_connection> connection{nullptr, evhttp_connection_free};
  EventLoop::Handle ending;

  static void on_bytes(evhttp_request* response, void* argument) {
    HttpExchange& self = *static_cast<HttpExchange*>(argument);
    evbuffer* bytes = evhttp_request_get_input_buffer(response);
    std::string more(std::min(self.body_kept - self.body.size(), evbuffer_get_length(bytes)), '\0');
    evbuffer_remove(bytes, more.data(), more.size());
    self.body += more;
  }

  static void on_response(evhttp_request* response, void* argument) {
    HttpExchange& self = *static_cast<HttpExchange*>(argument);
    HttpAnswer answer{response != nullptr ? evhttp_request_get_response_code(response) : 0, self.body};
    for (const evkeyval* each = response != nullptr ? evhttp_request_get_input_headers(response)->tqh_first
                                                    : nullptr;
         each != nullptr; each = each->next.tqe_next)
      answer.headers.emplace(lower_case(each->key), each->value);
    // libevent still uses the connection when this returns.
    self.ending = self.loop.after(0s, [on_end = self.on_end, answer] { on_end(answer); });
  }
};

}  // namespace

EventLoop::Handle send_http(EventLoop& loop, const HttpRequest& request, size_t body_kept,
                            std::function<void(const HttpAnswer&)> on_end) {
  const auto exchange = std::make_shared<HttpExchange>(HttpExchange{loop, std::move(on_end), body_kept});
  exchange->connection.reset(evhttp_connection_base_new(loop.base(), nullptr, "127.0.0.1", request.port));
  evhttp_connection_set_timeout(exchange->connection.get(), kSecondsBeyondAnyRun);
  evhttp_request* message = evhttp_request_new(HttpExchange::on_response, exchange.get());
  evhttp_request_set_chunked_cb(message, HttpExchange::on_bytes);
  evkeyvalq* headers = evhttp_request_get_output_headers(message);
  for (const auto& [name, value] : request.headers) evhttp_add_header(headers, name.c_str(), value.c_str());
  for (const auto& [name, value] : {std::pair{"Host", fmt::format("localhost:{}", request.port)},
                                    {"Connection", "close"},
                                    {"Content-Length", std::to_string(request.body.size())}}) {
    if (evhttp_find_header(headers, name) == nullptr) evhttp_add_header(headers, name, value.c_str());
  }
  evbuffer_add(evhttp_request_get_output_buffer(message), request.body.data(), request.body.size());
  checked(evhttp_make_request(exchange->connection.get(), message, method_named(request.method),
                              request.target.c_str()),
          "send an HTTP request");
  return exchange;
}

}  // namespace poolchaos
