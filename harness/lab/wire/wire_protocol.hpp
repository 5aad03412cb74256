#pragma once

#include <memory>

#include "harness/base/json.hpp"
#include "harness/base/registered.hpp"
#include "harness/lab/wire/requests.hpp"
#include "harness/lab/wire/segment.hpp"
#include "harness/lab/wire/sql_text.hpp"
#include "harness/scenario/engines.hpp"
#include "harness/scenario/types.hpp"

namespace poolchaos {

/// The little that is read of a protocol's messages. As it is, it serves for any protocol over TCP.
class WireProtocol {
 public:
  virtual ~WireProtocol() = default;

  /// For one connection, from its start.
  virtual std::unique_ptr<Requests> follow() const { return std::make_unique<Requests>(); }
  /// The `code` or `sqlstate`, if a server's answer visibly begins with an error; else null.
  virtual Json error_in(const Segment& /*segment*/) const { return {}; }
  /// The same for a later piece of an answer, which may begin in the middle of a row.
  virtual Json error_in_rest(const Segment& /*segment*/) const { return {}; }
  /// How many of the first bytes that a client sends come before its TLS handshake or, without TLS, its
  /// login. None until `sent` holds enough to tell.
  virtual std::optional<size_t> preamble_size(std::string_view /*sent*/) const { return 0; }
  /// If so, a client is connected only once it is greeted.
  virtual bool server_speaks_first() const { return false; }
  /// None unless its messages carry SQL.
  virtual std::optional<SqlSyntax> syntax() const { return std::nullopt; }
};

using KnownWireProtocol = Registered<std::shared_ptr<const WireProtocol>>;

inline const WireProtocol& wire_protocol_of(const std::string& engine) {
  return *KnownWireProtocol::under(named(kEngines, engine).protocol_name);
}

}  // namespace poolchaos
