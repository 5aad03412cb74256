#include "reports/markup.hpp"

#include "harness/base/json.hpp"
#include "harness/base/text.hpp"

namespace poolchaos {
namespace {

std::string xml_text(const std::string& text) {
  const std::string valid = printable(Json::parse(to_text(text)).get<std::string>());
  return replaced(replaced(valid, "\xEF\xBF\xBE", "\uFFFD"), "\xEF\xBF\xBF", "\uFFFD");
}

}  // namespace

void set_attribute(pugi::xml_node node, const char* name, const std::string& value) {
  node.append_attribute(name) = xml_text(value).c_str();
}

pugi::xml_node add_element(pugi::xml_node parent, const char* name, const std::string& text) {
  pugi::xml_node node = parent.append_child(name);
  if (!text.empty()) node.text() = xml_text(text).c_str();
  return node;
}

}  // namespace poolchaos
