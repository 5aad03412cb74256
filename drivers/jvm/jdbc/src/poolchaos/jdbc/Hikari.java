package poolchaos.jdbc;

import java.sql.SQLTransientConnectionException;
import poolchaos.driver.Bean;
import poolchaos.driver.Reflection;

/** HikariCP. */
final class Hikari extends PoolLibrary {
  private static final String DATA_SOURCE = "com.zaxxer.hikari.HikariDataSource";

  Hikari() throws Exception {
    super(Reflection.create(DATA_SOURCE));
  }

  @Override
  void start() throws Exception {
    settings =
        new Bean(
            Reflection.create(DATA_SOURCE, "com.zaxxer.hikari.HikariConfig", settings.target()));
  }

  @Override
  boolean isAcquireTimeout(Throwable failure) {
    // The wording of 2.4 and later, of 2.3, and of the versions before.
    return (failure instanceof SQLTransientConnectionException
            && says(failure, "request timed out"))
        || says(failure, "ms of waiting for a connection")
        || says(failure, "ms encountered waiting for connection");
  }
}
