#include "harness/project/spring_boot/access_paths.hpp"

#include <algorithm>

#include "harness/base/error.hpp"

namespace poolchaos {
namespace {

constexpr const char* kTransactionKey = "spring.transaction.default-timeout";

/// A way by which an application's statements reach the pool.
struct AccessPath {
  std::string title;
  /// What shows that it is used: in a project a library, and otherwise a key.
  const char* library;
  const char* any_key;
  /// Its timeout's key, in seconds; null if none covers all its statements.
  const char* key = nullptr;
  /// Whether the application makes it by hand, so that the key does not reach it.
  bool OwnCode::* is_made_by_hand = nullptr;
};

const std::vector<AccessPath> kAccessPaths{
    // Its query timeout does not cover a flush, or a findById.
    {"JPA", "hibernate-core|eclipselink", R"(^spring\.jpa\.)"},
    {"MyBatis-Plus", ":mybatis-plus", "^mybatis-?plus",
     "mybatis-plus.configuration.default-statement-timeout", &OwnCode::makes_session_factory},
    {"MyBatis", ":mybatis$", R"(^mybatis\.)", "mybatis.configuration.default-statement-timeout",
     &OwnCode::makes_session_factory},
    {"jOOQ", ":jooq$", R"(^spring\.jooq\.)"},
    {"JdbcTemplate", ":spring-data-jdbc$", R"(^spring\.jdbc\.)", "spring.jdbc.template.query-timeout",
     &OwnCode::makes_jdbc_template}};

/// From "30", "30s" or "PT30S". None if it sets no limit.
std::optional<Duration> whole_seconds_in(const Property* property) {
  if (property == nullptr) return std::nullopt;
  const std::string text = trimmed(property->value);
  if (text.empty() || text.starts_with('-')) return std::nullopt;
  if (text.find("${") != std::string::npos)
    throw Error("{}: {}: {}", property->where, property->key, how_to_fill(text));
  std::string simple = relaxed(text);
  if (simple.starts_with('p')) simple = replaced(simple.substr(1), "t", "");
  try {
    const Duration length =
        has_match(simple, "^[0-9]{1,9}$") ? std::stoi(simple) * Duration(1s) : parse_duration(simple);
    // JDBC takes whole seconds, and Spring cuts the rest off.
    const long long seconds = length / 1s;
    return seconds > 0 ? std::optional<Duration>(seconds * 1s) : std::nullopt;
  } catch (const Error&) {
    throw Error("{}: {}: expected a duration such as 30s, but found \"{}\"", property->where, property->key,
                text);
  }
}

bool is_used(const AccessPath& path, const SpringApplication& application) {
  if (application.stage().project) {
    // Its starter takes the place of MyBatis's, and reads only its own keys.
    if (path.title == "MyBatis" && application.stage().has_library(":mybatis-plus")) return false;
    return application.stage().has_library(path.library) ||
           (path.title == "JdbcTemplate" && application.stage().code.uses_jdbc_template);
  }
  return std::ranges::any_of(application.configuration().below(""),
                             [&](const auto& each) { return has_match(each.first, path.any_key); });
}

}  // namespace

Names timeout_keys() {
  Names keys{kTransactionKey};
  for (const AccessPath& path : kAccessPaths) {
    if (path.key != nullptr) keys.emplace_back(path.key);
  }
  return keys;
}

FrameworkTimeouts framework_timeouts(const SpringApplication& application, const DataSource& source) {
  const Configuration& configuration = application.configuration();
  const OwnCode& code = application.stage().code;
  // Spring Boot configures only the beans that it makes, on one data source. Those of dynamic-datasource are
  // one.
  const bool is_reached = source.is_primary || source.maker == DataSource::Maker::dynamic;
  FrameworkTimeouts found;
  if (is_reached && !code.makes_transaction_manager)
    found.transaction = whole_seconds_in(configuration.find(kTransactionKey));
  Names limited;
  Names open = code.takes_connections ? Names{"plain JDBC"} : Names();
  Names missed;
  for (const AccessPath& path : kAccessPaths) {
    if (!is_used(path, application)) continue;
    const Property* key = path.key != nullptr ? configuration.find(path.key) : nullptr;
    // JdbcTemplate has had its key since Spring Boot 2.
    const auto limit = path.title == "JdbcTemplate" && application.boot_version().starts_with("1.")
                           ? std::nullopt
                           : whole_seconds_in(key);
    const bool is_covered = limit && is_reached && !(code.*path.is_made_by_hand);
    (is_covered ? limited : open).push_back(path.title);
    if (key == nullptr || !limit) continue;
    if (!is_covered) {
      missed.push_back(fmt::format(
          "{} does not reach {}", key->key,
          is_reached ? fmt::format("a {} that the code makes itself", path.title) : "this data source"));
      continue;
    }
    found.statement = std::max(found.statement, limit);
    found.statement_keys.push_back(key->key);
  }
  for (const auto& [key, property] : configuration.below("spring.jpa.properties")) {
    if (key.ends_with("persistence.query.timeout"))
      missed.emplace_back("JPA's query timeout does not cover a flush or a findById");
  }
  if (!missed.empty())
    return {.transaction = found.transaction,
            .note = join(missed, ", and ") + ", so the audit's statements run without it"};
  if (limited.empty()) return found;
  found.note = "a statement timeout covers " + join(limited, " and ");
  if (open.empty()) {
    found.note += application.stage().project ? ", and the project shows no other way to the database"
                                              : ", and the file shows no other way to the database";
    return found;
  }
  found.note += fmt::format(" but not {}, so the audit's statements run without it", join(open, " or "));
  found.statement.reset();
  found.statement_keys.clear();
  return found;
}

}  // namespace poolchaos
