#pragma once
#include "harness/lab/wire/wire_protocol.hpp"

namespace poolchaos {

/// One that a client has told its server to run. Outside SQL it is a request, and its text says only what
/// kind.
struct Statement {
  /// As statements_in() gives it.
  std::string text;
  /// A COMMIT, or a write outside any transaction.
  bool commits = false;
  /// Or a write outside any.
  bool begins_transaction = false;
  /// Whether a transaction is open once it has run.
  bool in_transaction = false;
  /// The start of the message that ran it, where its values are, whether they are bound or in its text.
  std::string message;
  int connection = 0;
  size_t server = 0;
  bool is_sql = true;
};

/// Is asked about each statement in turn.
using StatementFilter = std::function<bool(const Statement&)>;

/// Follows the statements on one connection, from its start. A prepared one counts each time that it is run,
/// although its text has crossed the wire only once. It does no I/O.
class SqlReader {
 public:
  explicit SqlReader(const WireProtocol& protocol)
      : syntax_(protocol.syntax()), requests_(protocol.follow()) {}

  /// Takes the next bytes, and gives the statements that they complete.
  std::vector<Statement> client_sent(std::span<const uint8_t> bytes);
  void server_sent(std::span<const uint8_t> bytes) { requests_->server_sent(bytes); }
  /// "TLS" or "compression" if that hides its statements, and else empty.
  std::string hidden_by() const;

 private:
  Statement follow_transaction(const std::string& text);

  std::optional<SqlSyntax> syntax_;
  std::unique_ptr<Requests> requests_;
  bool autocommit_ = true;
  bool in_transaction_ = false;
};

}  // namespace poolchaos
