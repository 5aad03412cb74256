#pragma once

#include <pugixml.hpp>
#include <string>

namespace poolchaos {

// XML and HTML are built as trees through these, so that users' text stays text. Control characters, U+FFFE,
// U+FFFF and bytes that are not UTF-8, which XML 1.0 cannot hold, become U+FFFD.

void set_attribute(pugi::xml_node node, const char* name, const std::string& value);
pugi::xml_node add_element(pugi::xml_node parent, const char* name, const std::string& text = "");

}  // namespace poolchaos
