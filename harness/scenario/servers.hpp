#pragma once

#include <map>

#include "harness/scenario/engines.hpp"

namespace poolchaos {

inline constexpr const char* kProvidedProgram = "{program}";

struct ServerSpec {
  /// The harness administers only its own. Of a `command` it has the process, and of an `external` nothing.
  enum class Kind { own, command, external };

  std::string name;
  /// The engine, or the one whose protocol it speaks.
  std::string engine;
  Kind kind = Kind::own;
  /// Under the engine's own names.
  std::map<std::string, std::string> settings;
  /// SQL statements to run before the pool opens.
  Names setup;
  bool tls = false;
  /// The server that it follows, if any; and whether that one's commits wait for it.
  std::string replica_of;
  bool is_synchronous = false;

  /// Of a `command`: the program with its arguments, and the files to write in its folder.
  Names command;
  std::map<std::string, std::string> files;

  /// Of a command whose program the host provides, in place of kProvidedProgram: its engine's name.
  std::string provided;

  /// Of a command that is one of kProxies: which, and the servers behind it.
  std::string proxy;
  Names backends;

  /// Of an `external`. The port is 0 for the engine's usual one.
  std::string host;
  int port = 0;
  std::string user;
  std::string database;
  std::string password_variable;

  /// `server "a" is external`, to begin a refusal.
  std::string why_not_own() const;
};

/// A group of servers that the subject reaches under one name, with one engine and one account.
struct Dependency {
  std::string name;
  std::string engine;
  Names servers;
  /// The servers that its name stands for at first, and for how long an answer holds.
  Names to;
  Duration ttl{};
  /// Further names that resolve as its own does.
  Names aliases;

  const EngineKind& engine_kind() const { return named(kEngines, engine); }
};

const Keys& server_keys();

/// The `servers` of a scenario, which may have none.
std::vector<ServerSpec> read_servers(const Node& scenario);

}  // namespace poolchaos
