#include <fnmatch.h>

#include <algorithm>
#include <list>

#include "harness/base/pattern.hpp"
#include "harness/project/declared/declaration.hpp"
#include "harness/project/declared/xml_file.hpp"
#include "harness/project/file_kinds.hpp"

namespace poolchaos {
namespace {

constexpr int kLongestAncestry = 10;

struct Bean {
  const XmlFile* file = nullptr;
  pugi::xml_node node;
};

Names words_in(const std::string& text) {
  return split(trimmed(Pattern(R"([\s,;]+)").replace(text, " ")), ' ');
}

/// All of a stage's XML files, since a bean may name one in another.
class BeanFiles {
 public:
  BeanFiles(const Path& file, PropertyFiles& files)
      : files_(files), own_(&xml_.emplace_back(file, files.place_of(file))) {
    own_->require_valid();
    for (const Path& each : files.stage.files) {
      const Path origin = files.stage.origin_of(each);
      if (is_xml_file(each) && each != file)
        xml_.emplace_back(
            each, Property{.where = shown(origin.empty() ? each.filename() : origin), .file = origin});
    }
    choose_profiles();
    for (const XmlFile& xml : xml_) load_placeholders(xml);
  }

  std::vector<Declaration> declarations() {
    std::vector<Declaration> found;
    for (const pugi::xml_node node : own_->elements("bean")) {
      const std::string type = class_of({own_, node});
      if (node.attribute("abstract").as_bool() || !type.ends_with("DataSource") || !is_active(node) ||
          has_match(type, "Routing|Dynamic|Multiple|Proxy"))
        continue;
      found.push_back(declare({own_, node}, type));
    }
    return found;
  }

 private:
  void choose_profiles() {
    Names& active = files_.configuration.active_profiles = files_.options.profiles;
    for (const char* key : {"spring.profiles.active", "spring.profiles.default"}) {
      if (const auto given = files_.look_up(key, {}); given && active.empty())
        active = words_in(given->value);
      for (const XmlFile& xml : xml_) {
        for (const pugi::xml_node name : xml.elements("param-name")) {
          if (active.empty() && trimmed(name.child_value()) == key)
            active = words_in(name.parent().child_value("param-value"));
        }
      }
    }
  }

  bool is_active(pugi::xml_node node) {
    Configuration& configuration = files_.configuration;
    const Names active =
        configuration.active_profiles.empty() ? Names{"default"} : configuration.active_profiles;
    for (; !node.empty(); node = node.parent()) {
      const Names wanted = words_in(node.attribute("profile").value());
      const auto is_met = [&](const std::string& each) {
        return each.starts_with('!') ? !contains(active, each.substr(1)) : contains(active, each);
      };
      if (wanted.empty() || std::ranges::any_of(wanted, is_met)) continue;
      if (!contains(configuration.other_profiles, wanted.front()))
        configuration.other_profiles.push_back(wanted.front());
      return false;
    }
    return true;
  }

  void load_location(const std::string& location) {
    const std::string path = files_.filled({.value = location}, {}).value;
    std::string pattern = "*/" + replaced(path.substr(path.find(':') + 1), "**/", "*");
    // A file without its project has only its neighbours.
    if (!files_.stage.project) pattern = "*/" + Path(pattern).filename().string();
    for (const Path& file : files_.stage.files) {
      if (!is_spring_file(file) || ::fnmatch(replaced(pattern, "//", "/").c_str(), file.c_str(), 0) != 0)
        continue;
      for (const Property& each : files_.of(file)) placeholders_[each.key] = each;
    }
  }

  void load_placeholders(const XmlFile& xml) {
    for (const char* name : {"property-placeholder", "properties", "bean"}) {
      for (const pugi::xml_node node : xml.elements(name)) {
        if ((name == std::string("bean") &&
             !has_match(node.attribute("class").value(), "Placeholder|Propert")) ||
            !is_active(node))
          continue;
        for (const pugi::xpath_node& part : node.select_nodes(".//@* | .//text()")) {
          for (const std::string& word :
               words_in(std::string(part.attribute().value()) + part.node().value())) {
            if (word.ends_with(".properties")) load_location(word);
          }
        }
      }
    }
  }

  Bean named(const std::string& name) {
    for (const XmlFile& xml : xml_) {
      for (const pugi::xml_node node : name.empty() ? std::vector<pugi::xml_node>() : xml.elements("bean")) {
        if ((node.attribute("id").value() == name ||
             contains(words_in(node.attribute("name").value()), name)) &&
            is_active(node))
          return {&xml, node};
      }
    }
    return {};
  }

  /// From its oldest ancestor to itself.
  std::vector<Bean> ancestry(Bean bean) {
    std::vector<Bean> line;
    for (; bean.file != nullptr && line.size() < kLongestAncestry;
         bean = named(bean.node.attribute("parent").value()))
      line.insert(line.begin(), bean);
    return line;
  }

  std::string class_of(const Bean& bean) {
    std::string type;
    for (const Bean& each : ancestry(bean)) type = each.node.attribute("class").as_string(type.c_str());
    return files_.filled({.value = type}, placeholders_).value;
  }

  void take(const Bean& bean, const std::string& name, const char* value, Declaration& declaration) {
    // "a[b]" is an entry of a map.
    const std::string key = Pattern(R"(\['?([^\]0-9'][^\]']*)'?\])").replace(name, R"(.\1)");
    std::erase_if(declaration.settings, [&](const Property& each) { return each.key == key; });
    declaration.settings.push_back(files_.filled(bean.file->property(key, value), placeholders_));
  }

  void take_element(const Bean& bean, pugi::xml_node property, Declaration& declaration) {
    const std::string name = property.attribute("name").value();
    const pugi::xml_node inner = property.select_node("*[local-name() != 'description']").node();
    if (!property.attribute("value").empty())
      return take(bean, name, property.attribute("value").value(), declaration);
    if (local_name(inner) == "value") return take(bean, name, inner.child_value(), declaration);
    if (!property.attribute("ref").empty() || inner.empty() ||
        !inner.select_node("descendant-or-self::*[self::bean or self::ref or self::null]").node().empty()) {
      declaration.left_out.notable.push_back(fmt::format("{}: {}: the application's other beans are not here",
                                                         bean.file->property("", property.name()).where,
                                                         name));
      return;
    }
    int index = 0;
    for (const pugi::xml_node item : inner.children()) {
      const std::string key = item.attribute("key").value();
      take(bean, key.empty() ? fmt::format("{}[{}]", name, index++) : fmt::format("{}.{}", name, key),
           item.attribute("value").as_string(item.child_value()), declaration);
    }
  }

  void take_settings(const Bean& bean, Declaration& declaration) {
    for (const Bean& each : ancestry(bean)) {
      std::vector<size_t> attributes;
      std::vector<size_t> elements;
      for (const pugi::xml_attribute attribute : each.node.attributes()) {
        const std::string name = attribute.name();
        if (!name.starts_with("p:") || name.ends_with("-ref")) continue;
        take(each, name.substr(2), attribute.value(), declaration);
        if (const auto line = each.file->own_line(attribute.name()))
          attributes.insert(attributes.begin(), *line);
      }
      for (const pugi::xml_node property : each.node.children()) {
        if (local_name(property) != "property") continue;
        take_element(each, property, declaration);
        if (const auto line = each.file->own_line(property.name())) elements.insert(elements.begin(), *line);
      }
      if (attributes.empty() && elements.empty()) continue;
      declaration.anchor = each.file->property("", each.node.name());
      declaration.lines = elements.empty() ? attributes : elements;
      declaration.pattern = elements.empty() ? R"(p:{}="{}")" : R"(<property name="{}" value="{}"/>)";
    }
  }

  Declaration declare(const Bean& bean, const std::string& type) {
    Declaration declaration{
        .name = bean.node.attribute("id").as_string(bean.node.attribute("name").as_string("dataSource")),
        .pool = declared_pool("class", type),
        .by = "setters",
        .anchor = bean.file->property("", bean.node.name()),
        .pattern = R"(<property name="{}" value="{}"/>)"};
    if (declaration.pool == nullptr) {
      declaration.notes = {
          fmt::format("{}: `audit` does not read a {}. {}", declaration.anchor.where, type, kOtherWays)};
      return declaration;
    }
    // HikariCP's constructor takes its settings in a bean of their own.
    const pugi::xml_node argument = bean.node.select_node("*[local-name() = 'constructor-arg']").node();
    const Bean referred =
        named(argument.attribute("ref").as_string(argument.child("ref").attribute("bean").value()));
    take_settings(!argument.child("bean").empty() ? Bean{bean.file, argument.child("bean")}
                  : referred.file != nullptr      ? referred
                                                  : bean,
                  declaration);
    declaration.spell = [](const std::string& name, const std::string& value) {
      return std::pair(name.find('.') == std::string::npos ? name : replaced(name, ".", "[") + "]", value);
    };
    understand_hikari_names(declaration);
    return declaration;
  }

  PropertyFiles& files_;
  std::list<XmlFile> xml_;
  const XmlFile* own_;
  PropertyMap placeholders_;
};

}  // namespace

std::vector<Declaration> spring_beans_in(const Path& file, PropertyFiles& files) {
  return is_xml_file(file) ? BeanFiles(file, files).declarations() : std::vector<Declaration>();
}

}  // namespace poolchaos
