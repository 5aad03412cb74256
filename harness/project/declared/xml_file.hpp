#pragma once

#include <pugixml.hpp>

#include "harness/project/configuration.hpp"

namespace poolchaos {

/// An XML file that can tell where each of its values stands.
class XmlFile {
 public:
  /// `place` has the `file` and `where` that its properties get.
  XmlFile(const Path& staged, Property place);

  /// Throws, with the line, if it is not well-formed.
  void require_valid() const;
  /// Those with that name, whatever their namespace, in the order of the file.
  std::vector<pugi::xml_node> elements(const std::string& name) const;
  /// `value` is an attribute's or a text's, as the document holds it.
  Property property(const std::string& key, const char* value) const;
  /// For the name of an element or an attribute: its line if nothing stands before it there.
  std::optional<size_t> own_line(const char* name) const;

 private:
  Property at(size_t offset) const;

  Property place_;
  std::string text_;
  /// The document's strings point into this.
  std::string buffer_;
  pugi::xml_document document_;
  pugi::xml_parse_result result_;
};

/// Without the prefix of its namespace.
std::string local_name(pugi::xml_node element);

}  // namespace poolchaos
