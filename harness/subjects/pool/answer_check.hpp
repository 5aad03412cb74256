#pragma once

#include <map>
#include <optional>

#include "harness/base/json.hpp"
#include "harness/base/time.hpp"

namespace poolchaos {

/// What a call has done with a connection since it borrowed it.
struct LoanUse {
  long long call = 0;
  Instant call_began;
  std::optional<int> connection;
  bool has_run_statement = false;
  bool has_run_own_sql = false;
  bool in_transaction = false;
  /// Whether it has begun a transaction, and has not committed it.
  bool is_uncommitted = false;
};

/// Tells whether what a pool's caller gets is its own: the reply, the transaction and the session's settings.
/// docs/reference/checks.md has the rules. Findings are members for the operation's `operation_end`.
class AnswerCheck {
 public:
  /// Unless the driver is known to give values, an answer without one is wrong only once another has had one.
  explicit AnswerCheck(bool gives_values) : gives_values_(gives_values) {}

  /// For a read or a write that succeeded, whose answer should carry `tag`.
  Json of_answer(const LoanUse& use, const std::string& tag, const std::optional<std::string>& value);
  /// For any other statement that succeeded.
  static Json of_other_answer(const LoanUse& use, const std::optional<std::string>& value);
  Json of_error(const LoanUse& use, const Json& error);
  void note_return(const LoanUse& use, bool has_failed);

 private:
  using Settings = std::map<std::string, std::string>;

  /// A call that may have left something behind.
  struct Suspect {
    long long call = 0;
    Instant returned;
  };

  struct Session {
    std::optional<Settings> settings;
    std::optional<Suspect> of_transaction;
    std::optional<Suspect> of_settings;
    /// Since `settings` were seen, a call has run its own SQL to its end, and so may have meant to change
    /// them.
    bool was_set_up = false;
  };

  Json of_transaction(const LoanUse& use, const Settings& state);
  Json of_settings(const LoanUse& use, const std::string& server, const Settings& settings);

  /// By connection, with 0 for those that are not known.
  std::map<int, Session> sessions_;
  /// By server, those of a session that no call has changed.
  std::map<std::string, Settings> usual_;
  bool gives_values_;
};

}  // namespace poolchaos
