#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include <map>
#include <regex>
#include <sstream>

#include "harness/base/error.hpp"
#include "harness/base/text.hpp"
#include "harness/experiments/spring/property_files.hpp"

namespace poolchaos {
namespace {

/// Aliases can make a small file stand for any number of values.
constexpr size_t kMostYamlValues = 100'000;
constexpr int kDeepestYaml = 64;
constexpr size_t kMostYamlDocuments = 1000;

class YamlFlattener {
 public:
  explicit YamlFlattener(const Path& file) : file_(file) {}

  PropertyDocument flatten(const YAML::Node& root) {
    if (!root.IsNull() && !root.IsMap()) throw Error("{}: expected keys with values", where(root));
    if (root.IsMap()) add(root, "", where(root), 0);
    return std::exchange(properties_, {});
  }

 private:
  std::string where(const YAML::Node& node) const {
    return fmt::format("{}:{}", file_.string(), std::max(node.Mark().line, 0) + 1);
  }

  void add(const YAML::Node& node, const std::string& key, const std::string& place, int depth) {
    if (depth > kDeepestYaml) throw Error("{}: nested more than {} deep", place, kDeepestYaml);
    if (++values_ > kMostYamlValues) throw Error("{}: more than {} values", place, kMostYamlValues);
    if (node.IsMap()) {
      for (const auto& [name, value] : members(node, depth)) {
        add(value, key + (key.empty() || name.Scalar().starts_with('[') ? "" : ".") + name.Scalar(),
            where(name), depth + 1);
      }
    } else if (node.IsSequence()) {
      for (size_t i = 0; i < node.size(); ++i) add(node[i], fmt::format("{}[{}]", key, i), place, depth + 1);
    } else {
      properties_.push_back({key, node.IsNull() ? "" : node.Scalar(), place});
    }
  }

  /// With those that "<<" merges in, where the map has none of that name.
  std::vector<std::pair<YAML::Node, YAML::Node>> members(const YAML::Node& map, int depth) {
    if (depth > kDeepestYaml || !map.IsMap()) throw Error("{}: \"<<\" cannot merge this", where(map));
    std::vector<std::pair<YAML::Node, YAML::Node>> found;
    std::vector<YAML::Node> merged;
    std::map<std::string, std::string> places;
    for (const auto& member : map) {
      if (++values_ > kMostYamlValues) throw Error("{}: more than {} values", where(map), kMostYamlValues);
      const auto [first, is_new] = places.emplace(member.first.Scalar(), where(member.first));
      if (first->first == "<<") {
        if (!member.second.IsSequence()) merged.push_back(member.second);
        for (size_t i = 0; member.second.IsSequence() && i < member.second.size(); ++i)
          merged.push_back(member.second[i]);
      } else if (is_new) {
        found.emplace_back(member.first, member.second);
      } else {
        throw Error("{}: duplicate key \"{}\"; it is also at {}", where(member.first), first->first,
                    first->second);
      }
    }
    for (const YAML::Node& other : merged) {
      for (const auto& member : members(other, depth + 1)) {
        if (places.emplace(member.first.Scalar(), "").second) found.push_back(member);
      }
    }
    return found;
  }

  const Path& file_;
  size_t values_ = 0;
  PropertyDocument properties_;
};

/// A value such as @project.version@ is no YAML until Maven has replaced it.
std::string with_maven_values_quoted(const std::string& text) {
  static const std::regex kMavenValue(R"((:|-) (@[\w.-]{1,100}@[\w./:@-]{0,200}))");
  std::string quoted;
  for (const std::string& line : split(text, '\n')) {
    const bool is_plain =
        line.find_first_of("\"'") == std::string::npos && line.find(" @") != std::string::npos;
    quoted += (is_plain ? std::regex_replace(line, kMavenValue, "$1 \"$2\"") : line) + "\n";
  }
  return text.ends_with('\n') || quoted.empty() ? quoted : quoted.substr(0, quoted.size() - 1);
}

/// LoadAll() never returns from some broken files, such as one that begins with a comma: they read as endless
/// empty documents.
void require_an_end(const std::string& text, const Path& file) {
  std::istringstream input(text);
  struct Ignore : YAML::EventHandler {
    void OnDocumentStart(const YAML::Mark&) override {}
    void OnDocumentEnd() override {}
    void OnNull(const YAML::Mark&, YAML::anchor_t) override {}
    void OnAlias(const YAML::Mark&, YAML::anchor_t) override {}
    void OnScalar(const YAML::Mark&, const std::string&, YAML::anchor_t, const std::string&) override {}
    void OnSequenceStart(const YAML::Mark&, const std::string&, YAML::anchor_t,
                         YAML::EmitterStyle::value) override {}
    void OnSequenceEnd() override {}
    void OnMapStart(const YAML::Mark&, const std::string&, YAML::anchor_t,
                    YAML::EmitterStyle::value) override {}
    void OnMapEnd() override {}
  } ignore;
  YAML::Parser parser(input);
  for (size_t count = 0; parser.HandleNextDocument(ignore); ++count) {
    if (count == kMostYamlDocuments)
      throw Error("{}: not valid YAML, or more than {} documents", file.string(), count);
  }
}

}  // namespace

std::vector<PropertyDocument> parse_yaml(const std::string& text, const Path& file) {
  try {
    std::vector<PropertyDocument> documents;
    YamlFlattener flattener(file);
    const std::string quoted = with_maven_values_quoted(text);
    require_an_end(quoted, file);
    for (const YAML::Node& root : YAML::LoadAll(quoted)) documents.push_back(flattener.flatten(root));
    return documents;
  } catch (const YAML::Exception& problem) {
    throw Error("{}:{}: not valid YAML: {}", file.string(), std::max(problem.mark.line, 0) + 1, problem.msg);
  }
}

bool is_yaml_file(const Path& file) {
  return ::strcasecmp(file.extension().c_str(), ".yml") == 0 ||
         ::strcasecmp(file.extension().c_str(), ".yaml") == 0;
}

std::string write_yaml(const PropertyDocument& properties) {
  YAML::Node root(YAML::NodeType::Map);
  for (const Property& property : properties) {
    YAML::Node place = root;
    for (const std::string& part : split(property.key, '.')) place.reset(place[part]);
    place = property.value;
  }
  return YAML::Dump(root) + "\n";
}

}  // namespace poolchaos
