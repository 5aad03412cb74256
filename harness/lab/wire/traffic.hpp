#pragma once

#include <map>
#include <set>

#include "harness/lab/wire/sql_reader.hpp"

namespace poolchaos {

/// What the client has sent in a stretch of time.
struct Transcript {
  std::vector<Statement> statements;
  /// The positions of those that it sent anything to, even if that could not be read.
  std::set<size_t> servers;
};

/// Follows the statements on all of the client's connections.
class Traffic {
 public:
  /// `segment` holds the statement's last bytes.
  using OnStatement = std::function<void(const Statement& statement, const Segment& segment)>;

  /// `bytes` are those of the segment that are new.
  void sent(int connection, const WireProtocol& protocol, const Segment& segment,
            std::span<const uint8_t> bytes) {
    SqlReader& reader = readers_.try_emplace(connection, protocol).first->second;
    // An answer may stop halfway, so only the next message makes the last statement an old one.
    if (!bytes.empty() && !segment.to_server) answered_.insert(connection);
    if (!bytes.empty() && segment.to_server && answered_.erase(connection) > 0) awaited_.erase(connection);
    if (!segment.to_server) return reader.server_sent(bytes);
    if (transcript_ && !bytes.empty()) transcript_->servers.insert(segment.flow.server);
    for (Statement& statement : reader.client_sent(bytes)) {
      statement.connection = connection;
      statement.server = segment.flow.server;
      if (transcript_) transcript_->statements.push_back(statement);
      awaited_.try_emplace(connection, statement);
      if (on_statement_) on_statement_(statement, segment);
    }
    if (hidden_by_.empty()) hidden_by_ = reader.hidden_by();
  }
  void closed(int connection) {
    readers_.erase(connection);
    awaited_.erase(connection);
    answered_.erase(connection);
  }

  /// Of a connection that is waiting: the first statement of those that it last sent together, or null.
  const Statement* awaited_on(int connection) const {
    return awaited_.contains(connection) ? &awaited_.at(connection) : nullptr;
  }

  void on_statement(OnStatement listener) { on_statement_ = std::move(listener); }
  /// Keeps the statements from now on, until end_transcript() gives them.
  void begin_transcript() { transcript_.emplace(); }
  Transcript end_transcript() { return std::exchange(transcript_, std::nullopt).value(); }
  /// What has hidden the statements of some connection, or empty.
  const std::string& hidden_by() const { return hidden_by_; }

 private:
  std::map<int, SqlReader> readers_;
  std::map<int, Statement> awaited_;
  std::set<int> answered_;
  OnStatement on_statement_;
  std::optional<Transcript> transcript_;
  std::string hidden_by_;
};

}  // namespace poolchaos
