#include "harness/lab/network/http_message.hpp"

#include <map>

namespace poolchaos {
namespace {

const std::map<std::string, evhttp_cmd_type> kMethods{
    {"GET", EVHTTP_REQ_GET},        {"POST", EVHTTP_REQ_POST},     {"PUT", EVHTTP_REQ_PUT},
    {"PATCH", EVHTTP_REQ_PATCH},    {"DELETE", EVHTTP_REQ_DELETE}, {"HEAD", EVHTTP_REQ_HEAD},
    {"OPTIONS", EVHTTP_REQ_OPTIONS}};

}  // namespace

evhttp_cmd_type method_named(const std::string& name) {
  return kMethods.at(name);
}

std::string method_of(const evhttp_request* request) {
  for (const auto& [name, method] : kMethods) {
    if (method == evhttp_request_get_command(request)) return name;
  }
  return "";
}

std::string path_of(const evhttp_request* request) {
  return evhttp_uri_get_path(evhttp_request_get_evhttp_uri(request)) ?: "";
}

}  // namespace poolchaos
