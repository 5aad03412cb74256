package poolchaos.jdbc;

import java.sql.SQLTransientConnectionException;
import java.util.Map;

/** HikariCP. */
final class Hikari extends PoolLibrary {
  private static final String DATA_SOURCE = "com.zaxxer.hikari.HikariDataSource";

  Hikari() throws Exception {
    super(Reflection.create(DATA_SOURCE));
  }

  @Override
  Map<String, Twin> twins() {
    return Map.of(
        "max_size", new Twin("maximumPoolSize", 1),
        "min_idle", new Twin("minimumIdle", 1),
        "acquire", new Twin("connectionTimeout", 1),
        "validation", new Twin("validationTimeout", 1));
  }

  @Override
  void start() throws Exception {
    settings =
        new Bean(
            Reflection.create(DATA_SOURCE, "com.zaxxer.hikari.HikariConfig", settings.target()));
  }

  @Override
  boolean isAcquireTimeout(Throwable failure) {
    return failure instanceof SQLTransientConnectionException && says(failure, "request timed out");
  }
}
