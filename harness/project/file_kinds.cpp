#include "harness/project/file_kinds.hpp"

#include <algorithm>
#include <set>

#include "harness/base/pattern.hpp"
#include "harness/project/configuration.hpp"

namespace poolchaos {
namespace {

/// Resources may hold data of any size.
constexpr size_t kLongestSearched = 1 << 18;

template <typename Walk>
void add_configuration_files(const Path& folder, std::vector<Path>& files) {
  std::error_code absent;
  for (const Path& file : std::set<Path>(Walk(folder, absent), {})) {
    if ((is_spring_file(file) || is_xml_file(file)) && is_regular_file(file)) files.push_back(file);
  }
}

bool has_line(const Path& file, const char* pattern) {
  const Pattern wanted(pattern);
  return std::ranges::any_of(split(read_file(file, kLongestSearched), '\n'),
                             [&](const std::string& line) { return wanted.is_in(line); });
}

}  // namespace

std::vector<Path> configuration_files_in(const Path& folder) {
  std::vector<Path> files;
  for (const Path& place : {folder, folder / "config"})
    add_configuration_files<std::filesystem::directory_iterator>(place, files);
  return files;
}

std::vector<Path> configuration_files_below(const Path& folder) {
  std::vector<Path> files;
  add_configuration_files<std::filesystem::recursive_directory_iterator>(folder, files);
  return files;
}

Path application_file_in(const Path& folder) {
  std::vector<Path> files = configuration_files_in(folder);
  std::erase_if(files, [](const Path& file) {
    return is_xml_file(file) || !has_match(file.stem(), "^(application|bootstrap)(-|$)");
  });
  const auto base = std::ranges::find(files, "application", &Path::stem);
  return base != files.end() ? *base : files.empty() ? Path() : files.front();
}

bool declares_a_pool(const Path& file) {
  if (is_xml_file(file))
    return has_line(file, R"(\b(class|type)\s*=\s*["'][\w.]*DataSource["'])") &&
           has_line(file, R"(<(\w+:)?(bean|Resource)\b)");
  return !is_yaml_file(file) && !has_match(file.stem(), "^(application|bootstrap)(-|$)") &&
         !has_line(file, R"(^\s*spring\.)") &&
         has_line(
             file,
             R"(^(\xEF\xBB\xBF)?\s*(jdbcUrl\s*[=:]|dataSourceClassName\s*[=:]|(druid\.)?url\s*[=:]\s*(jdbc|\$)))");
}

bool has_a_declared_pool(const ProjectModule& module) {
  std::vector<Path> folders = module.resources;
  folders.push_back(module.folder / "src/main/webapp");
  return std::ranges::any_of(folders, [](const Path& folder) {
    return std::ranges::any_of(configuration_files_below(folder), declares_a_pool);
  });
}

std::string framework_among(const Libraries& libraries) {
  if (libraries.contains("org.springframework.boot:spring-boot")) return "Spring Boot";
  for (const auto& [group, title] : {std::pair("io.quarkus:", "Quarkus"),
                                     {"io.micronaut", "Micronaut"},
                                     {"io.dropwizard:", "Dropwizard"},
                                     {"io.helidon", "Helidon"},
                                     {"io.vertx", "Vert.x"},
                                     {"org.springframework:", "plain Spring"}}) {
    const auto found = libraries.lower_bound(group);
    if (found != libraries.end() && found->first.starts_with(group)) return title;
  }
  return "";
}

std::string framework_in(const Path& file) {
  if (has_line(file, R"(^\s*(spring\.datasource|datasource\s*:))") && has_line(file, R"(^\s*spring\b)"))
    return "";
  for (const auto& [pattern, title] :
       {std::pair(R"(^(\xEF\xBB\xBF)?\s*(%[\w,-]+\.)?quarkus\s*[.:])", "Quarkus"),
        {R"(^(micronaut|datasources)\s*[.:])", "Micronaut"},
        {R"(^\s+(applicationConnectors|maxWaitForConnection)\s*:)", "Dropwizard"},
        {R"(^javax\.sql\.DataSource\.)", "Helidon"}}) {
    if (has_line(file, pattern)) return title;
  }
  return "";
}

}  // namespace poolchaos
