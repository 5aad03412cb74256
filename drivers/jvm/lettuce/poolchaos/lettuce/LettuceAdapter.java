package poolchaos.lettuce;

import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisCommandExecutionException;
import io.lettuce.core.RedisCommandTimeoutException;
import io.lettuce.core.RedisURI;
import io.lettuce.core.SocketOptions;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.support.ConnectionPoolSupport;
import io.netty.channel.ConnectTimeoutException;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import org.apache.commons.pool2.impl.GenericObjectPool;
import org.apache.commons.pool2.impl.GenericObjectPoolConfig;
import org.json.JSONObject;
import poolchaos.driver.Adapter;
import poolchaos.driver.Asked;
import poolchaos.driver.Bean;
import poolchaos.driver.Effective;
import poolchaos.driver.Failure;
import poolchaos.driver.Lease;
import poolchaos.driver.Lender;
import poolchaos.driver.Redis;
import poolchaos.driver.Refusal;
import poolchaos.driver.Sockets;

/**
 * One connection that all calls share; or, given any of a pool's settings, one for each from
 * Commons Pool. Spring Data Redis has both at once, and pools only for transactions and blocking
 * commands.
 */
public final class LettuceAdapter implements Adapter {
  static {
    Sockets.follow("channelWriter");
    Sockets.follow("channel");
  }

  @Override
  public List<String> engines(String connector) {
    return Collections.singletonList("redis");
  }

  @Override
  public Lender open(JSONObject database, Asked asked) {
    asked.translate("max_size", "settings", "maxTotal");
    asked.translate("min_idle", "settings", "minIdle");
    asked.translate("timeouts.acquire", "settings", "maxWaitMillis");
    asked.translate("timeouts.connect", "connection", "connectTimeout");
    asked.translate("timeouts.statement", "connection", "timeout");
    asked.refuseTheRest("Lettuce");
    return new Open(database, asked);
  }

  static final class Open implements Lender {
    private final Effective effective = new Effective();
    private final RedisClient client;
    private final GenericObjectPool<StatefulRedisConnection<String, String>> pool;
    private final boolean shares;
    private StatefulRedisConnection<String, String> shared;

    Open(JSONObject database, Asked asked) {
      RedisURI.Builder uri =
          RedisURI.Builder.redis(database.getString("host"), database.getInt("port"))
              .withAuthentication(database.getString("user"), database.getString("password"))
              .withSsl(database.optBoolean("tls"))
              .withVerifyPeer(false);
      Duration timeout = asked.takeDuration("connection", "timeout");
      RedisURI server = (timeout == null ? uri : uri.withTimeout(timeout)).build();
      ClientOptions.Builder options = ClientOptions.builder().socketOptions(socketOptions(asked));
      asked.applyToBuilder(options, "connection", "ssl.*");
      client = RedisClient.create(server);
      client.setOptions(options.build());
      effective
          .timeout("statement", server.getTimeout().toMillis())
          .setting("autoReconnect", client.getOptions().isAutoReconnect());
      Object sharing = asked.group("settings").remove("shareNativeConnection");
      if (sharing != null && !(sharing instanceof Boolean)) {
        throw new Refusal("settings.shareNativeConnection: expected true or false");
      }
      boolean hasPool = Boolean.FALSE.equals(sharing) || !asked.group("settings").isEmpty();
      pool = hasPool ? pool(asked) : null;
      shares = !hasPool || Boolean.TRUE.equals(sharing);
      effective.setting("shareNativeConnection", shares);
      if (hasPool && sharing == null) {
        effective.warn(
            "every call borrows from the pool, as with Lettuce's ConnectionPoolSupport; for Spring"
                + " Data Redis, set settings.shareNativeConnection to true");
      }
    }

    private SocketOptions socketOptions(Asked asked) {
      SocketOptions.Builder socket = SocketOptions.builder();
      Duration connect = asked.takeDuration("connection", "connectTimeout");
      if (connect != null) {
        socket.connectTimeout(connect);
      }
      Duration idle = asked.takeDuration("connection", "keepAliveIdle");
      Duration interval = asked.takeDuration("connection", "keepAliveInterval");
      Object count = asked.group("connection").remove("keepAliveCount");
      if (count != null && !(count instanceof Integer)) {
        throw new Refusal("connection.keepAliveCount: expected a whole number");
      }
      if (idle != null || interval != null || count != null) {
        SocketOptions.KeepAliveOptions.Builder probes =
            SocketOptions.KeepAliveOptions.builder().enable();
        Optional.ofNullable(idle).ifPresent(probes::idle);
        Optional.ofNullable(interval).ifPresent(probes::interval);
        Optional.ofNullable((Integer) count).ifPresent(probes::count);
        SocketOptions.KeepAliveOptions keepAlive = probes.build();
        socket.keepAlive(keepAlive);
        effective
            .setting("keepAliveIdle", keepAlive.getIdle())
            .setting("keepAliveInterval", keepAlive.getInterval())
            .setting("keepAliveCount", keepAlive.getCount());
      }
      Duration unacknowledged = asked.takeDuration("connection", "tcpUserTimeout");
      if (unacknowledged != null) {
        socket.tcpUserTimeout(
            SocketOptions.TcpUserTimeoutOptions.builder()
                .tcpUserTimeout(unacknowledged)
                .enable()
                .build());
      }
      SocketOptions options = socket.build();
      effective
          .timeout("connect", options.getConnectTimeout().toMillis())
          .setting("tcpUserTimeout", unacknowledged);
      return options;
    }

    private GenericObjectPool<StatefulRedisConnection<String, String>> pool(Asked asked) {
      GenericObjectPoolConfig<StatefulRedisConnection<String, String>> config =
          new GenericObjectPoolConfig<>();
      config.setJmxEnabled(false);
      asked.applyTo(new Bean(config), "settings");
      effective
          .sizes(config.getMaxTotal(), config.getMinIdle())
          .settings(new Bean(config))
          .timeout(
              "acquire",
              config.getBlockWhenExhausted() ? config.getMaxWaitDuration().toMillis() : 0);
      return ConnectionPoolSupport.createGenericObjectPool(client::connect, config);
    }

    @Override
    public JSONObject describe() {
      return effective.describe();
    }

    @Override
    public Lease borrow() throws Exception {
      return shares
          ? new Commands(shared(), this::connection)
          : new Commands(pool.borrowObject(), null);
    }

    /** Closing one of the pool's gives it back. */
    private StatefulRedisConnection<String, String> connection() {
      try {
        return pool == null ? client.connect() : pool.borrowObject();
      } catch (RuntimeException failure) {
        throw failure;
      } catch (Exception failure) {
        throw new IllegalStateException(failure);
      }
    }

    /** As in Spring Data Redis, the first call opens it, and the others wait for that. */
    private synchronized StatefulRedisConnection<String, String> shared() {
      if (shared == null) {
        shared = connection();
      }
      return shared;
    }

    @Override
    public JSONObject describeFailure(Throwable failure, long elapsedMillis) {
      String layer = null;
      if (Failure.waitedForCommonsPool(failure)) {
        layer = "acquire";
      } else if (Failure.find(failure, ConnectTimeoutException.class::isInstance) != null) {
        layer = "connect";
      } else if (Failure.find(failure, RedisCommandTimeoutException.class::isInstance) != null) {
        layer = effective.lasted("statement", elapsedMillis) ? "statement" : "unknown";
      }
      return Redis.describe(failure, RedisCommandExecutionException.class).put("layer", layer);
    }

    @Override
    public void close() {
      if (pool != null) {
        pool.close();
      }
      client.shutdown(Duration.ZERO, Duration.ofSeconds(2));
    }
  }
}
