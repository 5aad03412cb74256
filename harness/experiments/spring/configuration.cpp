#include "harness/experiments/spring/configuration.hpp"

#include <algorithm>
#include <set>

#include "harness/base/error.hpp"
#include "harness/scenario/document.hpp"

namespace poolchaos {
namespace {

std::vector<PropertyDocument> load_documents(const Path& file) {
  return (is_yaml_file(file) ? parse_yaml : parse_properties)(read_input(file), file);
}

/// Those that exist beside `named`, the weakest first.
std::vector<Path> files_with_stem(const Path& named, const std::string& stem) {
  std::vector<Path> files;
  for (const char* extension : {".yaml", ".yml", ".properties"}) {
    const Path file = named.parent_path() / (stem + extension);
    const bool is_named = named.stem() == stem && ::strcasecmp(named.extension().c_str(), extension) == 0;
    if (is_named || exists(file)) files.push_back(is_named ? named : file);
  }
  return files;
}

/// When a document counts: empty for always.
std::string condition_of(const PropertyDocument& document) {
  Configuration alone;
  alone.add(document);
  if (alone.find("spring.config.activate.on-cloud-platform") != nullptr) return "on-cloud-platform";
  const Names profiles = alone.list("spring.config.activate.on-profile");
  return join(profiles.empty() ? alone.list("spring.profiles") : profiles, ",");
}

bool counts(const PropertyDocument& document, const Names& active) {
  const std::string condition = condition_of(document);
  try {
    return condition.empty() || profiles_match(condition, active);
  } catch (const Error& problem) {
    throw Error("{}: in this document's condition, {}", document.front().where, problem.what());
  }
}

void activate(const std::string& profile, const Configuration& base, Names& active) {
  if (contains(active, profile)) return;
  active.push_back(profile);
  for (const std::string& member : base.list("spring.profiles.group." + profile))
    activate(member, base, active);
}

Names profiles_on_offer(const Path& file, const std::string& stem,
                        const std::vector<PropertyDocument>& documents) {
  std::set<std::string> offered;
  for (const PropertyDocument& document : documents) {
    std::string condition = condition_of(document);
    std::ranges::replace_if(condition, [](char each) { return std::strchr(" &|!()", each) != nullptr; }, ',');
    for (const std::string& name : split(condition, ',')) offered.insert(name);
  }
  for (const Path& other : std::filesystem::directory_iterator(absolute(file).parent_path())) {
    if (is_spring_file(other) && other.stem().string().starts_with(stem + "-"))
      offered.insert(other.stem().string().substr(stem.size() + 1));
  }
  offered.erase("");
  return {offered.begin(), offered.end()};
}

/// The position of the "}" that closes the placeholder at the start of `text`, and of its first ":".
std::pair<size_t, size_t> placeholder_shape(std::string_view text) {
  size_t colon = std::string_view::npos;
  for (size_t i = 1, depth = 0; i < text.size(); ++i) {
    if (text[i] == '{') ++depth;
    if (text[i] == ':' && depth == 1) colon = std::min(colon, i);
    if (text[i] == '}' && --depth == 0) return {i, colon};
  }
  return {std::string_view::npos, colon};
}

const char* variable_for(const std::string& name) {
  if (const char* exact = std::getenv(name.c_str())) return exact;
  std::string usual = replaced(replaced(name, ".", "_"), "-", "_");
  std::ranges::transform(usual, usual.begin(), [](unsigned char each) { return std::toupper(each); });
  return std::getenv(usual.c_str());
}

}  // namespace

std::string relaxed(std::string_view key) {
  std::string plain;
  for (const unsigned char each : key) {
    if (each != '-' && each != '_') plain += static_cast<char>(std::tolower(each));
  }
  return plain;
}

Configuration Configuration::load(const Path& file, Names profiles) {
  std::string stem = file.stem();
  Configuration whole;
  whole.files = {file};
  // A profile's own file stands on the application's.
  if (stem.starts_with("application-") && exists(file) && !files_with_stem(file, "application").empty()) {
    if (!contains(profiles, stem.substr(stem.find('-') + 1)))
      profiles.push_back(stem.substr(stem.find('-') + 1));
    stem = "application";
  }
  if (exists(file)) whole.files = files_with_stem(file, stem);
  std::vector<PropertyDocument> documents;
  const auto read = [&](const Path& each) {
    std::ranges::move(load_documents(each), std::back_inserter(documents));
  };
  std::ranges::for_each(whole.files, read);

  Configuration base;
  for (const PropertyDocument& document : documents) {
    if (condition_of(document).empty()) base.add(document);
  }
  whole.other_profiles = profiles_on_offer(file, stem, documents);
  for (const std::string& profile : profiles) {
    if (!contains(whole.other_profiles, profile) && base.list("spring.profiles.group." + profile).empty())
      throw Error("--profile {}: {} has no such profile; {}", profile, file.string(),
                  suggest(profile, whole.other_profiles));
  }
  for (const std::string& profile : base.list("spring.profiles.include"))
    activate(profile, base, whole.active_profiles);
  for (const std::string& profile : profiles.empty() ? base.list("spring.profiles.active") : profiles) {
    if (profile.starts_with('@') || profile.starts_with("${")) {
      throw Error("{}: the active profile is {}, which is not known here; name it with --profile",
                  file.string(), profile);
    }
    activate(profile, base, whole.active_profiles);
  }
  Names in_force =
      whole.active_profiles.empty() ? base.list("spring.profiles.default") : whole.active_profiles;
  if (in_force.empty()) in_force = {"default"};
  for (const std::string& profile : in_force) {
    for (const Path& each : files_with_stem(file, fmt::format("{}-{}", stem, profile)))
      read(whole.files.emplace_back(each));
  }
  for (const PropertyDocument& document : documents) {
    if (counts(document, in_force)) whole.add(document);
  }
  std::erase_if(whole.other_profiles, [&](const std::string& each) { return contains(in_force, each); });
  return whole;
}

void Configuration::add(const PropertyDocument& properties) {
  for (const Property& property : properties) properties_[relaxed(property.key)] = property;
}

const Property* Configuration::find(std::string_view key) const {
  const auto found = properties_.find(relaxed(key));
  return found == properties_.end() ? nullptr : &found->second;
}

std::vector<std::pair<std::string, const Property*>> Configuration::below(std::string_view prefix) const {
  const std::string start = prefix.empty() ? "" : relaxed(prefix) + ".";
  std::vector<std::pair<std::string, const Property*>> found;
  for (auto each = properties_.lower_bound(start);
       each != properties_.end() && each->first.starts_with(start); ++each) {
    std::string_view rest = each->second.key;
    for (long dots = std::ranges::count(start, '.'); dots > 0; --dots) rest.remove_prefix(rest.find('.') + 1);
    found.emplace_back(rest, &each->second);
  }
  return found;
}

std::string Configuration::value_of(const Property& property, bool left) const {
  size_t budget = 200;
  return filled(property.value, property, left, budget);
}

std::string Configuration::filled(std::string_view text, const Property& property, bool left,
                                  size_t& budget) const {
  std::string result;
  for (size_t start = text.find("${"); start != std::string_view::npos; start = text.find("${")) {
    result += text.substr(0, start);
    text.remove_prefix(start);
    const auto [end, colon] = placeholder_shape(text);
    if (end == std::string_view::npos) break;
    if (budget-- == 0)
      throw Error("{}: {}: its placeholders go round in a circle", property.where, property.key);
    const std::string name = filled(text.substr(2, std::min(end, colon) - 2), property, left, budget);
    if (const char* variable = variable_for(name)) {
      result += variable;
    } else if (const Property* other = find(name)) {
      result += filled(other->value, property, left, budget);
    } else if (colon < end) {
      result += filled(text.substr(colon + 1, end - colon - 1), property, left, budget);
    } else if (left) {
      result += text.substr(0, end + 1);
    } else {
      throw Error("{}: {}: ${{{}}} has no value and no default; set it in the environment", property.where,
                  property.key, name);
    }
    text.remove_prefix(end + 1);
  }
  return result + std::string(text);
}

Names Configuration::list(std::string_view key) const {
  Names items;
  if (const Property* whole = find(key)) items = split(value_of(*whole, true), ',');
  for (size_t i = 0; const Property* item = find(fmt::format("{}[{}]", key, i)); ++i)
    items.push_back(value_of(*item, true));
  std::ranges::transform(items, items.begin(), trimmed);
  std::erase(items, "");
  return items;
}

}  // namespace poolchaos
