#include "harness/project/compose/yaml_file.hpp"

#include <yaml-cpp/yaml.h>

#include "harness/base/error.hpp"

namespace poolchaos {
namespace {

class YamlConverter {
 public:
  explicit YamlConverter(Document& document) : document_(document) {}

  Json convert(const YAML::Node& node, const std::string& place, int depth) {
    constexpr int kDeepest = 64;
    constexpr size_t kMostValues = 1'000'000;
    // An alias may name what holds it, or multiply.
    if (depth > kDeepest || ++values_ > kMostValues)
      fail(node, "its aliases go round in a circle, or make it too large");
    document_.lines.try_emplace(place, node.Mark().line + 1);
    Json value = node.IsScalar()     ? Json(node.Scalar())
                 : node.IsSequence() ? Json::array()
                 : node.IsMap()      ? convert_map(node, place, depth)
                                     : Json();
    for (size_t i = 0; node.IsSequence() && i < node.size(); ++i)
      value.push_back(convert(node[i], place_of_item(place, i), depth + 1));
    return node.Tag() == "!reset" || node.Tag() == "!override" ? Json{{node.Tag(), value}} : value;
  }

 private:
  Json convert_map(const YAML::Node& node, const std::string& place, int depth) {
    Json own = Json::object();
    std::vector<YAML::Node> merged;
    for (const auto& entry : node) {
      const std::string key = entry.first.Scalar();
      if (own.contains(key)) fail(entry.first, fmt::format("duplicate key \"{}\"", key));
      if (key != "<<") own[key] = convert(entry.second, place_of_key(place, key), depth + 1);
      if (key == "<<" && !entry.second.IsSequence()) merged.push_back(entry.second);
      for (size_t i = 0; key == "<<" && entry.second.IsSequence() && i < entry.second.size(); ++i)
        merged.push_back(entry.second[i]);
    }
    for (const YAML::Node& source : merged) {
      if (!source.IsMap()) fail(source, "only a mapping can be merged with <<");
      const Json more = convert(source, place, depth + 1);
      for (const auto& [key, value] : more.items()) own.emplace(key, Json(value));
    }
    return own;
  }

  [[noreturn]] void fail(const YAML::Node& node, const std::string& cause) const {
    throw Error("{}:{}: {}", document_.file.string(), node.Mark().line + 1, cause);
  }

  Document& document_;
  size_t values_ = 0;
};

}  // namespace

std::shared_ptr<Document> load_yaml(const Path& file) {
  auto document = std::make_shared<Document>(Document{.file = file});
  try {
    // In YAML a lone CR ends a line too, but not in yaml-cpp.
    const std::string text = replaced(replaced(read_input(file), "\r\n", "\n"), "\r", "\n");
    document->root = YamlConverter(*document).convert(YAML::Load(text), "", 0);
  } catch (const YAML::Exception& problem) {
    throw Error("{}:{}: not valid YAML: {}", file.string(), problem.mark.line + 1, problem.msg);
  }
  return document;
}

}  // namespace poolchaos
