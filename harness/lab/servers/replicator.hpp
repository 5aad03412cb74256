#pragma once

#include "harness/lab/servers/dialect.hpp"

namespace poolchaos {

/// How a kind of server is made to replicate, by its own mechanism. Each call goes by `site.replication`.
class Replicator {
 public:
  virtual ~Replicator() = default;

  /// Lets replicas log in, and makes commits wait for those that are `awaited`.
  virtual void lead(Session& session, const ServerSite& site) const = 0;
  virtual void follow(Session& session, const ServerSite& site) const = 0;
  /// Whether that many replicas are being sent its log, and it waits for one if it should.
  virtual bool is_followed(Session& session, const ServerSite& site, long long replicas) const = 0;
  /// How far a primary's log has got.
  virtual std::string position(Session& session) const = 0;
  virtual bool has_applied(Session& session, const std::string& position) const = 0;
  /// Stops following, and returns once it has applied all that it had received.
  virtual void promote(Session& session) const = 0;

 protected:
  static std::string one_value(Session& session, const std::string& sql, size_t column = 0) {
    return session.query(sql).at(0).at(column).value_or("");
  }
};

using KnownReplicator = Registered<std::shared_ptr<const Replicator>>;

}  // namespace poolchaos
