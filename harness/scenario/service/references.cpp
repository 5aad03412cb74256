#include "harness/scenario/service/references.hpp"

#include "harness/base/passwords.hpp"
#include "harness/base/pattern.hpp"
#include "harness/scenario/service/env_file.hpp"

namespace poolchaos {
namespace {

/// Where references may stand. The keys of the first app files are not among them, since there "${" is text.
const Names kReferringKeys{"command",      "entrypoint", "prepare", "env",
                           "dependencies", "ready",      "login",   "requests"};

const Pattern& reference_pattern() {
  static const Pattern kReference(R"(\$\$\{|\$\{([A-Za-z_]\w*)\})");
  return kReference;
}

class ReferenceFiller {
 public:
  ReferenceFiller(const Node& app, const Path& folder) : app_(app.json()) {
    const auto given = app.find("secrets_from");
    for (const Node& file : given ? given->items() : std::vector<Node>()) {
      if (!is_regular_file(folder / file.text()))
        file.fail("no such file " + (folder / file.text()).lexically_normal().string());
    }
    files_ = app_.value("secrets_from", Names{".env"});
    for (const std::string& file : files_) {
      if (is_regular_file(folder / file))
        in_files_.merge(read_env_file(folder / file, std::bind_front(&ReferenceFiller::look_up, this)));
    }
    for (const std::string& key : kReferringKeys) {
      if (app.find(key)) app_[key] = fill(app.at(key), contains({"command", "entrypoint", "prepare"}, key));
    }
  }

  const Json& app() const { return app_; }
  const Names& values() const { return values_; }

 private:
  std::optional<std::string> look_up(const std::string& name) const {
    const auto value = from_environment(name);
    return value || !in_files_.contains(name) ? value : std::optional(in_files_.at(name));
  }

  Json fill(const Node& node, bool is_command) {
    Json copy = node.json();
    if (copy.is_string()) return fill_text(node, is_command);
    for (size_t i = 0; copy.is_array() && i < copy.size(); ++i) copy[i] = fill(node.items()[i], is_command);
    if (!copy.is_object()) return copy;
    for (const auto& [key, part] : node.members()) {
      const bool is_text_of_its_own = contains({"setup", "routes", "files"}, key) && node.find("engine");
      if (!is_text_of_its_own) copy[key] = fill(part, contains({"command", "entrypoint"}, key));
    }
    return copy;
  }

  std::string fill_text(const Node& node, bool is_command) {
    const std::string text = node.text();
    std::string result;
    size_t done = 0;
    for (const Match& reference : reference_pattern().find_all(text)) {
      const std::string& name = reference[1];
      // In a command it may be a shell's.
      const bool is_ours = in_files_.contains(name) ||
                           (from_environment(name) && is_secret_variable(name, *from_environment(name)));
      if (is_command && reference.has(1) && (!is_ours || app_.contains(Json::json_pointer("/env") / name)))
        continue;
      const auto value = reference.has(1) ? look_up(name) : "${";
      if (!value)
        node.fail(fmt::format("{} is not set, in the environment{}{}", name, files_.empty() ? "" : " or in ",
                              join(files_)));
      if (reference.has(1) && may_be_secret(name, *value)) values_.push_back(*value);
      result += text.substr(done, reference.starts[0] - done) + *value;
      done = reference.starts[0] + reference[0].size();
    }
    return result + text.substr(done);
  }

  Json app_;
  Names files_;
  Variables in_files_;
  Names values_;
};

}  // namespace

bool may_be_secret(const std::string& name, const std::string& value) {
  static const Pattern kLongWord(R"([A-Za-z0-9+]{16,})");
  static const Pattern kLoginInUrl(R"(://[^/\s]+@)");
  static const Pattern kName("(?i)(salt|pepper|dsn|webhook)");
  constexpr size_t kLongestFlag = 8;
  const auto is_generated = [](const Match& word) {
    return word[0].find_first_of("0123456789") != std::string::npos;
  };
  return !value.empty() &&
         (is_secret_variable(name, value) || (kName.is_in(name) && value.size() > kLongestFlag) ||
          !find_passwords(value).empty() || kLoginInUrl.is_in(value) ||
          std::ranges::any_of(kLongWord.find_all(value), is_generated));
}

bool has_references(const Json& app) {
  return std::ranges::any_of(kReferringKeys, [&](const std::string& key) {
    return reference_pattern().is_in(to_text(app.value(key, Json())));
  });
}

void validate_references(const Node& app, const Path& folder) {
  if (has_references(app.json())) ReferenceFiller(app, folder).app();
}

Json with_values(Json app, Names& secrets) {
  if (!has_references(app)) return app;
  const ReferenceFiller filler(Node(Document::of(app, "app")), app.value("folder", "."));
  std::ranges::copy(filler.values(), std::back_inserter(secrets));
  return filler.app();
}

}  // namespace poolchaos
