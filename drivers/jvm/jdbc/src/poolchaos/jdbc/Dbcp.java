package poolchaos.jdbc;

import java.util.NoSuchElementException;
import javax.sql.DataSource;
import poolchaos.driver.Reflection;

/** Apache Commons DBCP 2. */
final class Dbcp extends PoolLibrary {
  Dbcp() throws Exception {
    super(Reflection.create("org.apache.commons.dbcp2.BasicDataSource"));
  }

  @Override
  void start() throws Exception {
    // The documented way to start every version without borrowing.
    ((DataSource) settings.target()).getLogWriter();
  }

  @Override
  boolean isAcquireTimeout(Throwable failure) {
    return failure instanceof NoSuchElementException && says(failure, "Timeout waiting");
  }
}
