#include "harness/project/declared/xml_file.hpp"

#include <algorithm>

#include "harness/base/error.hpp"

namespace poolchaos {

XmlFile::XmlFile(const Path& staged, Property place)
    : place_(std::move(place)),
      text_(read_file(staged)),
      buffer_(text_),
      result_(document_.load_buffer_inplace(buffer_.data(), buffer_.size(), pugi::parse_default,
                                            pugi::encoding_utf8)) {}

Property XmlFile::at(size_t offset) const {
  const std::string_view before = std::string_view(text_).substr(0, offset);
  Property place = place_;
  place.line = static_cast<int>(std::ranges::count(before, '\n')) + 1;
  place.column = before.size() - (before.rfind('\n') + 1);
  place.where += fmt::format(":{}", place.line);
  return place;
}

void XmlFile::require_valid() const {
  if (!result_) throw Error("{}: not valid XML: {}", at(result_.offset).where, result_.description());
}

std::vector<pugi::xml_node> XmlFile::elements(const std::string& name) const {
  pugi::xpath_node_set found = document_.select_nodes(fmt::format("//*[local-name() = '{}']", name).c_str());
  found.sort();
  std::vector<pugi::xml_node> nodes(found.size());
  std::ranges::transform(found, nodes.begin(), &pugi::xpath_node::node);
  return nodes;
}

Property XmlFile::property(const std::string& key, const char* value) const {
  // An empty one is not in the buffer.
  Property found = *value == 0 ? place_ : at(value - buffer_.data());
  found.key = key;
  found.value = found.text = trimmed(value);
  return found;
}

std::optional<size_t> XmlFile::own_line(const char* name) const {
  const size_t offset = name - buffer_.data();
  const Property place = at(offset);
  return contains({"", "<"}, trimmed(text_.substr(offset - place.column, place.column)))
             ? std::optional(place.line)
             : std::nullopt;
}

std::string local_name(pugi::xml_node element) {
  const std::string name = element.name();
  return name.substr(name.find(':') + 1);
}

}  // namespace poolchaos
