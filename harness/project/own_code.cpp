#include "harness/project/own_code.hpp"

#include <set>

#include "harness/base/pattern.hpp"
#include "harness/project/configuration.hpp"

namespace poolchaos {
namespace {

void add_names(const std::string& text, std::set<std::string>& names) {
  const auto ends_it = [](unsigned char each) {
    return std::isalnum(each) == 0 && each != '.' && each != '-' && each != '_';
  };
  for (size_t at = text.find_first_of("\"{"); at != std::string::npos;
       at = text.find_first_of("\"{", at + 1)) {
    const auto begin = text.begin() + static_cast<long>(at) + 1;
    const std::string name(begin, std::find_if(begin, text.end(), ends_it));
    if (!name.empty()) names.insert(relaxed(name));
  }
}

}  // namespace

void OwnCode::search(const Path& module) {
  constexpr size_t kAnnotationsLength = 250;
  static const Pattern kBean(
      R"((?:\b(\w*DataSource)\s+\w+\s*\(|\bfun\s+\w+\s*\([^)]*\)\s*:\s*(\w*DataSource)\b))");
  static const Pattern kPrefix(R"re(@ConfigurationProperties\s*\(\s*(?:\w+\s*=\s*)?"([\w.-]+)")re");
  if (!is_directory(module / "src/main")) return;
  for (const Path& file :
       std::set<Path>(std::filesystem::recursive_directory_iterator(module / "src/main"), {})) {
    if (!contains({".java", ".kt"}, file.extension().string()) || !is_regular_file(file)) continue;
    const std::string text = read_file(file);
    const auto mentions = [&](const char* word) { return text.find(word) != std::string::npos; };
    uses_jdbc_template |= mentions("JdbcTemplate") || mentions("JdbcClient") || mentions("JdbcOperations");
    takes_connections |= mentions("DataSource") && mentions(".getConnection(");
    makes_jdbc_template |= mentions("new JdbcTemplate(") || mentions("= JdbcTemplate(") ||
                           mentions("JdbcClient.create(") || mentions("NamedParameterJdbcTemplate(data") ||
                           mentions("new SimpleJdbcInsert(data") || mentions("JdbcDaoSupport");
    makes_session_factory |= mentions("SqlSessionFactoryBean(") || mentions("SqlSessionFactoryBuilder(");
    makes_transaction_manager |= mentions("@Bean") && mentions("TransactionManager(");
    add_names(text, names);
    for (size_t at = text.find("@Bean"); at != std::string::npos; at = text.find("@Bean", at + 1)) {
      // From the end of the member before, to the start of this one's body.
      const size_t start = std::max(text.find_last_of("};", at) + 1, at - std::min(at, kAnnotationsLength));
      const std::string head =
          text.substr(start, std::min(text.find('{', at), at + kAnnotationsLength) - start);
      const Match bean = kBean.find(head);
      if (!bean) continue;
      if (!contains(makers, file.filename().string())) makers.push_back(file.filename());
      always_makes_one |= !mentions("@Profile") && !mentions("@Conditional");
      if (const Match prefix = kPrefix.find(head)) {
        const size_t body = std::min(text.find('{', at), text.size());
        bound[relaxed(prefix[1])] = bean[1] + bean[2] + text.substr(body, text.find('}', body) - body);
      }
    }
  }
}

}  // namespace poolchaos
