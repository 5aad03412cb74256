#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "harness/base/json.hpp"
#include "harness/os/process.hpp"

namespace poolchaos {

/// The database and user that every pool logs in with.
inline constexpr const char* kAccount = "poolchaos";

using Row = std::vector<std::optional<std::string>>;
using Rows = std::vector<Row>;

/// The harness's own connection to a server, over a Unix socket that no fault touches. The server's own
/// timeouts and read-only mode do not bind it. Calls block, within limits.
class Session {
 public:
  virtual ~Session() = default;
  virtual Rows query(const std::string& sql) = 0;
};

/// One server's place in the lab, and how it is to run.
struct ServerSite {
  Path program;
  /// Holds `data`, the Unix socket and, with `tls`, cert.pem and key.pem.
  Path folder;
  /// From 1. Reads and writes return it, which shows who answered.
  int number = 0;
  /// Where it listens.
  std::string address;
  /// The user's, under the engine's own names.
  std::map<std::string, std::string> settings;
  bool tls = false;
  bool read_only = false;
};

/// All that differs from one kind of database server to another.
class Engine {
 public:
  virtual ~Engine() = default;

  virtual std::string name() const = 0;
  virtual int port() const = 0;
  virtual std::string password() const { return kAccount; }

  /// Throws, with the command that installs it, if this machine has none.
  virtual Path find_program() const = 0;
  /// Fills the empty folder `data` with a database that has the account and the tables for writes and locks.
  virtual void initialise(const Path& program, const Path& data) const = 0;
  /// False if only the lab can, and not this process.
  virtual bool can_initialise_here() const { return true; }
  /// Changes whenever initialise() would give something else.
  virtual std::string recipe() const = 0;
  /// Also writes whatever configuration files the command needs.
  virtual Command command(const ServerSite& site) const = 0;
  /// The signal that makes it end its sessions and stop cleanly.
  virtual int stop_signal() const = 0;
  virtual std::unique_ptr<Session> connect(const ServerSite& site) const = 0;

  /// Puts `site.read_only` into force, for open sessions too.
  virtual void apply_read_only(Session& session, const ServerSite& site) const = 0;
  /// Ends each of the pool's sessions, as an administrator would.
  virtual void kill_sessions(Session& session) const = 0;

  virtual std::string read_sql() const = 0;
  virtual std::string write_sql(const std::string& tag) const = 0;
  /// Runs for `length` even if its client goes away, and fails if it is cancelled.
  virtual std::string slow_sql(Duration length) const = 0;
  virtual std::string fetch_sql(long long rows, long long bytes_each) const = 0;
  /// A row for each of the pool's sessions: client port, running SQL or null, "1" if a transaction is open.
  virtual std::string sessions_sql() const = 0;
  /// Whether a driver's error means that one of the server's own timeouts expired.
  virtual bool is_server_timeout(const Json& error) const = 0;

  /// How many of the first bytes that a client sends come before its TLS handshake or, without TLS, its
  /// login. None until `sent` holds enough to tell.
  virtual std::optional<size_t> preamble(std::string_view sent) const = 0;
};

/// The first is the default.
Names engine_names();
const Engine& engine_named(const std::string& name);

}  // namespace poolchaos
