#include <algorithm>
#include <regex>

#include "harness/base/error.hpp"
#include "harness/experiments/audit/audited_file.hpp"
#include "harness/experiments/spring/binding.hpp"
#include "harness/host/toolchains/toolchain.hpp"
#include "harness/scenario/secrets/secrets.hpp"

namespace poolchaos {
namespace {

std::string with_dashes(const std::string& name) {
  std::string dashed;
  for (const unsigned char each : name)
    dashed += std::isupper(each) != 0 ? fmt::format("-{:c}", std::tolower(each)) : fmt::format("{:c}", each);
  return dashed;
}

/// Sets one of the "a=b" in a URL's query or a list of them.
std::string with_pair(const std::string& text, char separator, const std::string& name,
                      const std::string& value) {
  const std::regex pair(
      fmt::format(R"((^|[?&;]\s{{0,9}}){}=(\$\{{[^}}]{{0,200}}\}}|[^&;\s}}]{{0,200}}))", name),
      std::regex::icase);
  if (std::regex_search(text, pair))
    return std::regex_replace(text, pair, fmt::format("$01{}={}", name, value));
  if (separator == '&' && text.find('?') == std::string::npos) separator = '?';
  return fmt::format("{}{}{}={}", text,
                     text.empty() || text.ends_with(separator) ? "" : std::string(1, separator), name, value);
}

class AuditedSpringFile : public AuditedFile {
 public:
  AuditedSpringFile(const Path& file, const AuditOptions& options)
      : file_(file),
        configuration_(Configuration::load(file, options.profiles)),
        source_(find_data_source(configuration_, options.hints)) {
    // Oracle's server wakes so often that it would make the warp clock several times slower.
    engine = !options.hints.engine.empty()       ? options.hints.engine
             : source_.connector == "postgresql" ? "postgresql"
                                                 : "mariadb";
    if ((engine == "postgresql") != (source_.connector == "postgresql"))
      throw Error("--engine {}: the {} driver in {} cannot reach it", engine, source_.connector,
                  file.string());
    base_ = {{"version", 1}, {"driver", source_.pool->driver}, {"connector", source_.connector}};
    apply_options(options, base_);
    names_ = jdbc_names(pool("names"), engine);
    bound_ = bind_pool(configuration_, source_, names_);
    ignored = bound_.ignored;
    notes = {fmt::format("read {}", join({configuration_.files.begin(), configuration_.files.end()}))};
    if (!configuration_.active_profiles.empty())
      notes.back() += ", with the profile " + join(configuration_.active_profiles, " and ");
    if (!configuration_.other_profiles.empty())
      notes.push_back("--profile can also choose " + join(configuration_.other_profiles));
    notes.insert(notes.end(), source_.notes.begin(), source_.notes.end());
    if (source_.connector == "mysql" && options.hints.engine.empty())
      notes.emplace_back("the server is MariaDB; --engine mysql is slower, and runs Oracle's");
  }

  Pool pool(const std::string& name) const override {
    Json whole = base_;
    whole.update(bound_.file);
    return read_pool(Node(Document::of(whole, file_)), name);
  }

  std::string change(const Proposal& proposal) override {
    for (const auto& [layer, length] : proposal.timeouts) change_timeout(layer, length);
    for (const auto& [name, value] : proposal.settings.items())
      change_setting(name, value.is_string() ? value.get<std::string>() : to_text(value));
    std::string text =
        changes_.empty() ? "" : (is_yaml_file(file_) ? write_yaml : write_properties)(changes_);
    for (const PropertyDocument& document :
         (is_yaml_file(file_) ? parse_yaml : parse_properties)(text, "the proposal"))
      configuration_.add(document);
    bound_ = bind_pool(configuration_, source_, names_);
    if (proposal.dns_ttl) {
      base_["jvm"]["dns_ttl"] = fmt::format("{}s", *proposal.dns_ttl / 1s);
      text += fmt::format("# and in the JVM's java.security: networkaddress.cache.ttl={}\n",
                          *proposal.dns_ttl / 1s);
    }
    return Secrets(text).hide_in(text);
  }

 private:
  void set(const std::string& key, const std::string& value) {
    std::erase_if(changes_, [&](const Property& each) { return each.key == key; });
    changes_.push_back({key, value});
  }

  /// As written, or as changed so far.
  std::string text_of(const std::string& key) const {
    const auto changed = std::ranges::find(changes_, key, &Property::key);
    const Property* written = configuration_.find(key);
    return changed != changes_.end() ? changed->value : written != nullptr ? written->value : "";
  }

  /// The key in the user's spelling, if the file has it.
  std::string own_key(const std::string& name) const {
    const std::string key = source_.prefixes.back() + "." + name;
    return configuration_.find(key) != nullptr ? configuration_.find(key)->key : key;
  }

  bool has_setting(const std::string& name) const { return names_.at("settings").contains(name); }

  void change_setting(const std::string& name, const std::string& value) {
    if (has_setting(name)) set(own_key(with_dashes(name)), value);
  }

  /// False if this version of the pool has no setting for that layer.
  bool change_own_timeout(const Layer& layer, Duration length) {
    const Json setting = descriptors().at(source_.pool->driver).at("settings").value(layer, Json::object());
    std::string name = setting.value("name", "");
    const std::string newer = source_.pool->descriptor.value("newer_names", Json::object()).value(name, name);
    if (!has_setting(name) || bound_.keys.contains("settings." + newer)) name = newer;
    change_setting(name, to_text(in_unit_of(setting, length)));
    return has_setting(name);
  }

  void change_timeout(const Layer& layer, Duration length) {
    if (layer == "statement") return change_statement_timeout(length);
    const bool has_own = change_own_timeout(layer, length);
    // A pool's own socket timeout begins only after the login, which Connector/J's connect timeout does not
    // cover.
    if (has_own ? layer == "socket" && source_.connector == "mysql" : layer == "socket" || layer == "connect")
      change_property(layer + "Timeout",
                      std::to_string(length / (source_.connector == "postgresql" ? 1000ms : 1ms)));
  }

  void change_statement_timeout(Duration length) {
    const std::string current =
        bound_.keys.contains("timeouts.statement") ? bound_.keys.at("timeouts.statement") : "";
    for (const StatementKey& each : statement_keys()) {
      if (relaxed(each.key) == relaxed(current)) return set(current, std::to_string(length / each.unit));
    }
    if (relaxed(current).ends_with("jdbcinterceptors")) {
      static const std::regex kLimit(R"(queryTimeout\s{0,9}=\s{0,9}[0-9]{1,9})");
      return set(current,
                 std::regex_replace(text_of(current), kLimit, fmt::format("queryTimeout={}", length / 1s)));
    }
    // The pool's own covers every framework.
    if (change_own_timeout("statement", length)) return;
    const auto chosen = std::ranges::find_if(statement_keys(), [&](const StatementKey& each) {
      return !configuration_.below(each.framework).empty() || &each == &statement_keys().back();
    });
    set(chosen->key, std::to_string(length / chosen->unit));
  }

  void change_property(const std::string& name, const std::string& value) {
    const auto origin = bound_.keys.find("connection." + name);
    if (origin != bound_.keys.end() && relaxed(origin->second) == relaxed(source_.url_key)) {
      const Property& url = *configuration_.find(source_.url_key);
      if (url.value.find(name) != std::string::npos)
        return set(url.key, with_pair(text_of(url.key), '&', name, value));
      notes.push_back(fmt::format("the URL sets {} through a placeholder; change it there", name));
      return set(url.key,
                 with_pair(configuration_.value_of({url.key, text_of(url.key)}, true), '&', name, value));
    }
    const std::string key = own_key(source_.pool->connection_key);
    if (!source_.pool->connection_is_map()) return set(key, with_pair(text_of(key), ';', name, value));
    set(origin != bound_.keys.end() && origin->second.ends_with("." + name) ? origin->second
                                                                            : key + "." + name,
        value);
  }

  Path file_;
  Configuration configuration_;
  DataSource source_;
  Json base_;
  Json names_;
  BoundPool bound_;
  PropertyDocument changes_;
};

}  // namespace

std::unique_ptr<AuditedFile> open_spring_file(const Path& file, const AuditOptions& options) {
  return std::make_unique<AuditedSpringFile>(file, options);
}

}  // namespace poolchaos
