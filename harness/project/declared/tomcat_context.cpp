#include "harness/project/declared/declaration.hpp"
#include "harness/project/declared/xml_file.hpp"
#include "harness/project/file_kinds.hpp"

namespace poolchaos {
namespace {

void choose_by_factory(const std::string& factory, const std::string& type, Declaration& declaration) {
  declaration.by = "jndi";
  if (factory.empty() || factory.starts_with("org.apache.tomcat.dbcp.dbcp2.")) {
    declaration.pool = declared_pool("driver", "dbcp2");
    declaration.notes.emplace_back("Tomcat 8 and later make it with their own copy of DBCP 2");
  } else if (factory == "org.apache.naming.factory.BeanFactory") {
    declaration.by = "setters";
    declaration.pool = declared_pool("class", type);
  } else {
    declaration.pool = declared_pool("jndi", factory);
  }
  declaration.is_the_servers = factory.empty() || factory.starts_with("org.apache.tomcat.");
  if (declaration.pool == nullptr)
    declaration.notes = {fmt::format("{}: poolchaos does not run the pool of {}. {}",
                                     declaration.anchor.where, factory, kOtherWays)};
}

}  // namespace

std::vector<Declaration> tomcat_resources_in(const Path& file, PropertyFiles& files) {
  std::vector<Declaration> found;
  if (!is_xml_file(file)) return found;
  const XmlFile xml(file, files.place_of(file));
  xml.require_valid();
  for (const pugi::xml_node resource : xml.elements("Resource")) {
    const std::string type = resource.attribute("type").value();
    if (!type.ends_with("DataSource")) continue;
    Declaration declaration{.name = replaced(resource.attribute("name").value(), "jdbc/", ""),
                            .anchor = xml.property("", resource.name()),
                            .pattern = R"({}="{}")"};
    for (const pugi::xml_attribute each : resource.attributes()) {
      if (const auto line = xml.own_line(each.name()))
        declaration.lines.insert(declaration.lines.begin(), *line);
      if (!contains({"name", "auth", "type", "factory", "description", "scope", "singleton", "closeMethod"},
                    each.name()))
        declaration.settings.push_back(files.filled(xml.property(each.name(), each.value()), {}, ":-"));
    }
    choose_by_factory(resource.attribute("factory").value(), type, declaration);
    understand_hikari_names(declaration);
    found.push_back(declaration);
  }
  return found;
}

}  // namespace poolchaos
