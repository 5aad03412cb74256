#include "harness/lab/wire/sql_reader.hpp"

#include "harness/lab/wire/sql_text.hpp"

namespace poolchaos {

std::vector<Statement> SqlReader::client_sent(std::span<const uint8_t> bytes) {
  std::vector<Statement> statements;
  if (!syntax_) {
    const Utterance said = requests_->read(bytes, nullptr);
    if (!said.request.empty() && said.purpose == Utterance::Purpose::work)
      statements.push_back({.text = said.request, .is_sql = false});
    return statements;
  }
  requests_->read(bytes, [&](std::string_view message, const std::string& sql) {
    for (const std::string& text : statements_in(sql, *syntax_)) {
      Statement& statement = statements.emplace_back(follow_transaction(text));
      statement.in_transaction = in_transaction_;
      statement.message = message;
    }
  });
  return statements;
}

std::string SqlReader::hidden_by() const {
  if (!syntax_) return "";
  return requests_->is_encrypted() ? "TLS" : requests_->is_compressed() ? "compression" : "";
}

Statement SqlReader::follow_transaction(const std::string& text) {
  if (begins_with(text, "set")) {
    const std::string setting = replaced(text, " ", "");
    const auto has = [&](const char* part) { return setting.find(part) != std::string::npos; };
    if (!has("autocommit=")) return {text};
    const bool was_on =
        std::exchange(autocommit_, has("autocommit=1") || has("autocommit=on") || has("autocommit=true"));
    // Turning it on commits.
    return {text, autocommit_ && !was_on && std::exchange(in_transaction_, false)};
  }
  const bool rolls_back = contains({"rollback", "rollback work", "rollback transaction", "abort"}, text);
  if (begins_with(text, "commit") || begins_with(text, "end") || rolls_back) {
    in_transaction_ = false;
    return {text, !rolls_back};
  }
  const bool writes = changes_rows(text);
  const bool opens = begins_with(text, "begin") || begins_with(text, "start transaction") ||
                     (!autocommit_ && (writes || reads_rows(text)));
  const bool was_in_one = std::exchange(in_transaction_, in_transaction_ || opens);
  return {text, writes && !in_transaction_, !was_in_one && (opens || writes)};
}

}  // namespace poolchaos
