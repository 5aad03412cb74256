package poolchaos.r2dbc;

import io.netty.channel.ConnectTimeoutException;
import io.r2dbc.pool.ConnectionPool;
import io.r2dbc.pool.ConnectionPoolConfiguration;
import io.r2dbc.spi.ConnectionFactories;
import io.r2dbc.spi.ConnectionFactoryOptions;
import io.r2dbc.spi.Option;
import io.r2dbc.spi.R2dbcException;
import io.r2dbc.spi.R2dbcTimeoutException;
import java.lang.reflect.Field;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.TimeoutException;
import org.json.JSONObject;
import poolchaos.driver.Adapter;
import poolchaos.driver.Asked;
import poolchaos.driver.Effective;
import poolchaos.driver.Failure;
import poolchaos.driver.Lease;
import poolchaos.driver.Lender;
import poolchaos.driver.Reflection;
import poolchaos.driver.Refusal;

/** r2dbc-pool, over the connectors of MariaDB and PostgreSQL. */
public final class R2dbcAdapter implements Adapter {
  private static final List<String> READ_BACK =
      Arrays.asList(
          "acquireRetry",
          "initialSize",
          "maxSize",
          "minIdle",
          "maxIdleTime",
          "maxLifeTime",
          "maxAcquireTime",
          "validationQuery");

  @Override
  public List<String> engines(String connector) {
    return connector.equals("postgresql")
        ? Collections.singletonList(connector)
        : Arrays.asList("mariadb", "mysql");
  }

  @Override
  public List<String> capabilities() {
    return Arrays.asList("layers", "ports", "shutdown", "statement_timeout");
  }

  @Override
  public Lender open(JSONObject database, Asked asked) throws Exception {
    JSONObject settings = asked.group("settings");
    asked.translate("max_size", "settings", "maxSize");
    asked.translate("min_idle", "settings", "minIdle");
    // Each retry would wait that long again.
    if (asked.translate("timeouts.acquire", "settings", "maxAcquireTime")
        && !settings.has("acquireRetry")) {
      settings.put("acquireRetry", 0);
    }
    asked.translate("timeouts.connect", "settings", "maxCreateConnectionTime");
    asked.translate("timeouts.validation", "settings", "maxValidationTime");
    long statement = asked.take("timeouts.statement");
    asked.refuseTheRest("r2dbc-pool");
    Duration connect = asked.takeDuration("connection", "connectTimeout");
    ConnectionPoolConfiguration.Builder builder =
        ConnectionPoolConfiguration.builder(
            ConnectionFactories.get(options(database, asked.group("connection"), connect)));
    asked.applyToBuilder(builder, "settings", "");
    ConnectionPoolConfiguration configuration = builder.build();
    // MariaDB's connector has a default of its own, and PostgreSQL's has Netty's.
    long usualConnect = database.getString("connector").equals("postgresql") ? 30_000 : 10_000;
    Effective effective =
        readBack(configuration)
            .timeout("statement", statement)
            .timeout("connect", connect == null ? usualConnect : connect.toMillis());
    return new Open(new ConnectionPool(configuration), effective, statement);
  }

  private static ConnectionFactoryOptions options(
      JSONObject database, JSONObject own, Duration connect) throws ReflectiveOperationException {
    String connector = database.getString("connector");
    boolean isPostgres = connector.equals("postgresql");
    Set<String> known =
        new TreeSet<>(Arrays.asList("connectTimeout", "lockWaitTimeout", "statementTimeout"));
    String provider = isPostgres ? "io.r2dbc.postgresql.Postgresql" : "org.mariadb.r2dbc.Mariadb";
    for (Field field : Class.forName(provider + "ConnectionFactoryProvider").getFields()) {
      if (field.getType() == Option.class) {
        known.add(((Option<?>) field.get(null)).name());
      }
    }
    known.removeIf(name -> name.matches("(?i).*(ssl|tls|socket).*"));
    ConnectionFactoryOptions.Builder options = ConnectionFactoryOptions.builder();
    for (String name : own.keySet()) {
      if (!known.contains(name)) {
        throw Refusal.unknown(
            "connection", name, "this connector, apart from its address and TLS,", known);
      }
      options.option(Option.valueOf(name), own.get(name).toString());
    }
    if (connect != null) {
      options.option(ConnectionFactoryOptions.CONNECT_TIMEOUT, connect);
    }
    if (database.optBoolean("tls")) {
      options.option(Option.valueOf("sslMode"), isPostgres ? "require" : "trust");
    }
    return options
        .option(ConnectionFactoryOptions.DRIVER, connector)
        .option(ConnectionFactoryOptions.HOST, database.getString("host"))
        .option(ConnectionFactoryOptions.PORT, database.getInt("port"))
        .option(ConnectionFactoryOptions.DATABASE, database.getString("name"))
        .option(ConnectionFactoryOptions.USER, database.getString("user"))
        .option(ConnectionFactoryOptions.PASSWORD, database.getString("password"))
        .build();
  }

  /** The configuration has no public getters. */
  private static Effective readBack(ConnectionPoolConfiguration configuration)
      throws IllegalAccessException {
    Effective effective = new Effective();
    for (String name : READ_BACK) {
      effective.setting(name, Reflection.field(configuration, name));
    }
    return effective
        .sizes(number(configuration, "maxSize"), number(configuration, "minIdle"))
        .timeout(
            "acquire",
            number(configuration, "maxAcquireTime") * (number(configuration, "acquireRetry") + 1))
        .timeout("connect", number(configuration, "maxCreateConnectionTime"))
        .timeout("validation", number(configuration, "maxValidationTime"));
  }

  /** Zero if this version lacks it. */
  private static long number(Object configuration, String name) throws IllegalAccessException {
    Object value = Reflection.field(configuration, name);
    return value instanceof Duration
        ? ((Duration) value).toMillis()
        : value == null ? 0 : (Integer) value;
  }

  /** The protocol's error, without a layer. */
  static JSONObject describe(Throwable failure) {
    JSONObject error = Failure.describe(failure);
    if (failure instanceof R2dbcTimeoutException) {
      // Its cause only adds the connector's whole configuration.
      error.put("message", failure.toString());
    }
    R2dbcException said =
        (R2dbcException)
            Failure.find(
                failure,
                e -> e instanceof R2dbcException && ((R2dbcException) e).getSqlState() != null);
    return said == null
        ? error
        : error
            .put("sqlstate", said.getSqlState())
            .put("code", said.getErrorCode() > 0 ? said.getErrorCode() : null);
  }

  private static final class Open implements Lender {
    private final ConnectionPool pool;
    private final Effective effective;
    private final long statementMillis;

    Open(ConnectionPool pool, Effective effective, long statementMillis) {
      this.pool = pool;
      this.effective = effective;
      this.statementMillis = statementMillis;
    }

    @Override
    public JSONObject describe() {
      return effective.describe();
    }

    @Override
    public Lease borrow() {
      return new Subscriptions(pool.create().block(), statementMillis);
    }

    @Override
    public JSONObject describeFailure(Throwable failure, long elapsedMillis) {
      String words = String.valueOf(failure.getMessage());
      String layer = null;
      if (words.startsWith("Connection acquisition timed out")) {
        layer = effective.lasted("acquire", elapsedMillis) ? "acquire" : "unknown";
      } else if (words.startsWith("Validation timed out")) {
        layer = "validation";
      } else if (Failure.find(
              failure, e -> e instanceof TimeoutException || e instanceof ConnectTimeoutException)
          != null) {
        // It may have been begun for another borrower, or be one of several tries.
        boolean wasOneTry =
            effective.lasted("connect", elapsedMillis)
                && !effective.lasted("connect", elapsedMillis * 2 / 3);
        layer = wasOneTry ? "connect" : "unknown";
      }
      return R2dbcAdapter.describe(failure).put("layer", layer);
    }

    @Override
    public void close() {
      pool.disposeLater().block(Duration.ofSeconds(2));
    }
  }
}
