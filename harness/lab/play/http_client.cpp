#include <event2/buffer.h>
#include <event2/http.h>

#include "harness/base/error.hpp"
#include "harness/base/owned.hpp"
#include "harness/lab/play/http_calls.hpp"

namespace poolchaos {
namespace {

/// libevent's own default would end a hang after 50 s. The scenario's duration is the limit.
constexpr int kLongerThanAnyRun = 400 * 24 * 3600;
constexpr size_t kBodyShown = 200;

struct HttpExchange {
  EventLoop& loop;
  OnHttpEnd on_end;
  std::string body;
  Owned<evhttp_connection> connection{nullptr, evhttp_connection_free};
  EventLoop::Handle ending;

  static void on_bytes(evhttp_request* response, void* argument) {
    std::string& body = static_cast<HttpExchange*>(argument)->body;
    std::string more(kBodyShown - body.size(), '\0');
    more.resize(
        std::max(evbuffer_remove(evhttp_request_get_input_buffer(response), more.data(), more.size()), 0));
    body += more;
  }

  static void on_response(evhttp_request* response, void* argument) {
    HttpExchange& self = *static_cast<HttpExchange*>(argument);
    const int status = response != nullptr ? evhttp_request_get_response_code(response) : 0;
    Json error;
    if (status == 0)
      error = {{"message", "the program refused the request, or closed it without a whole answer"}};
    if (status >= HTTP_BADREQUEST) {
      std::ranges::replace_if(self.body, [](char each) { return each == '\n' || each == '\r'; }, ' ');
      error = {{"code", status},
               {"message", fmt::format("HTTP {}{}{}", status, self.body.empty() ? "" : ": ", self.body)}};
    }
    // libevent still uses the connection when this returns.
    self.ending = self.loop.after(0s, [on_end = self.on_end, error] { on_end(error); });
  }
};

evhttp_cmd_type method_named(const std::string& name) {
  static const std::map<std::string, evhttp_cmd_type> kMethods{
      {"GET", EVHTTP_REQ_GET},     {"POST", EVHTTP_REQ_POST},     {"PUT", EVHTTP_REQ_PUT},
      {"PATCH", EVHTTP_REQ_PATCH}, {"DELETE", EVHTTP_REQ_DELETE}, {"HEAD", EVHTTP_REQ_HEAD}};
  return kMethods.at(name);
}

}  // namespace

EventLoop::Handle send_http(EventLoop& loop, const NetNamespace& network, const HttpRequest& request,
                            OnHttpEnd on_end) {
  const auto exchange = std::make_shared<HttpExchange>(HttpExchange{loop, std::move(on_end)});
  exchange->connection.reset(evhttp_connection_base_new(loop.base(), nullptr, "127.0.0.1", request.port));
  evhttp_connection_set_timeout(exchange->connection.get(), kLongerThanAnyRun);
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
  network.inside([&] {
    checked(evhttp_make_request(exchange->connection.get(), message, method_named(request.method),
                                request.target.c_str()),
            "send an HTTP request");
  });
  return exchange;
}

}  // namespace poolchaos
