#pragma once

#include <map>

#include "harness/lab/wire/sql_reader.hpp"

namespace poolchaos {

/// Follows the statements on all of the client's connections.
class Traffic {
 public:
  /// `segment` holds the statement's last bytes.
  using OnStatement = std::function<void(const Statement& statement, const Segment& segment)>;

  /// `bytes` are those of the segment that are new.
  void sent(int connection, const WireProtocol& protocol, const Segment& segment,
            std::span<const uint8_t> bytes) {
    SqlReader& reader = readers_.try_emplace(connection, protocol).first->second;
    if (!segment.to_server) return reader.server_sent(bytes);
    for (Statement& statement : reader.client_sent(bytes)) {
      statement.connection = connection;
      if (transcript_) transcript_->push_back(statement);
      if (on_statement_) on_statement_(statement, segment);
    }
    if (hidden_by_.empty()) hidden_by_ = reader.hidden_by();
  }
  void closed(int connection) { readers_.erase(connection); }

  void on_statement(OnStatement listener) { on_statement_ = std::move(listener); }
  /// Keeps the statements from now on, until end_transcript() gives them.
  void begin_transcript() { transcript_.emplace(); }
  std::vector<Statement> end_transcript() { return std::exchange(transcript_, std::nullopt).value(); }
  /// What has hidden the statements of some connection, or empty.
  const std::string& hidden_by() const { return hidden_by_; }

 private:
  std::map<int, SqlReader> readers_;
  OnStatement on_statement_;
  std::optional<std::vector<Statement>> transcript_;
  std::string hidden_by_;
};

}  // namespace poolchaos
