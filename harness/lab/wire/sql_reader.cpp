#include "harness/lab/wire/sql_reader.hpp"

#include "harness/lab/wire/sql_text.hpp"

namespace poolchaos {
namespace {

/// Both protocols have five bytes before a message's content.
constexpr size_t kBeforeContent = 5;
constexpr size_t kNumberSize = 4;
/// MariaDB's clients run a statement under this number before they have been told its own.
constexpr const char* kLastPrepared = "\xff\xff\xff\xff";

/// Takes a text that ends with a zero byte off the front.
std::string take_text(std::string_view& content) {
  const std::string text(content.substr(0, content.find('\0')));
  content.remove_prefix(std::min(text.size() + 1, content.size()));
  return text;
}

}  // namespace

std::vector<Statement> SqlReader::client_sent(std::span<const uint8_t> bytes) {
  std::vector<Statement> statements;
  requests_.read(bytes, [&](std::string_view message) {
    if (message.size() < kBeforeContent) return;
    const std::string sql = protocol_ == Protocol::mysql ? take_mysql(message) : take_postgresql(message);
    for (const std::string& text : statements_in(sql, protocol_)) {
      Statement& statement = statements.emplace_back(follow_transaction(text));
      statement.in_transaction = in_transaction_;
      statement.message = message;
    }
  });
  return statements;
}

void SqlReader::server_sent(std::span<const uint8_t> bytes) {
  // COM_STMT_PREPARE_OK is packet 1 of its answer, begins with 0, and is longer than an OK with no text.
  constexpr size_t kLeastPrepareOk = 12;
  if (!awaits_number_ || bytes.size() < kLeastPrepareOk || bytes[0] < kLeastPrepareOk || bytes[3] != 1)
    return;
  awaits_number_ = false;
  const auto number = bytes.subspan(kBeforeContent, kNumberSize);
  if (bytes[4] == 0) prepared_[std::string(number.begin(), number.end())] = prepared(kLastPrepared);
}

std::string SqlReader::hidden_by() const {
  return requests_.is_encrypted() ? "TLS" : requests_.is_compressed() ? "compression" : "";
}

std::string SqlReader::prepared(std::string_view name) const {
  const auto found = prepared_.find(name);
  return found == prepared_.end() ? "" : found->second;
}

std::string SqlReader::take_mysql(std::string_view message) {
  enum Command : uint8_t { query = 0x03, prepare = 0x16, execute = 0x17, close = 0x19, bulk_execute = 0xfa };
  // Only a packet with number 0 begins a command.
  if (message[3] != 0) return "";
  const std::string_view content = message.substr(kBeforeContent);
  switch (static_cast<uint8_t>(message[4])) {
    case query:
      return std::string(content);
    case execute:
    case bulk_execute:
      return prepared(content.substr(0, kNumberSize));
    case prepare:
      prepared_[kLastPrepared] = content;
      awaits_number_ = true;
      return "";
    case close:
      prepared_.erase(std::string(content));
      return "";
    default:
      return "";
  }
}

std::string SqlReader::take_postgresql(std::string_view message) {
  std::string_view content = message.substr(kBeforeContent);
  const std::string first = take_text(content);
  if (message[0] == 'P') prepared_[first] = take_text(content);
  if (message[0] == 'C' && first.starts_with('S')) prepared_.erase(first.substr(1));
  // A Bind names a portal and then a statement. The Executes that follow may only fetch more rows.
  return message[0] == 'Q' ? first : message[0] == 'B' ? prepared(take_text(content)) : "";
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
