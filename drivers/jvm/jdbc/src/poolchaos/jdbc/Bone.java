package poolchaos.jdbc;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;
import poolchaos.driver.Bean;
import poolchaos.driver.Reflection;

/** BoneCP. */
final class Bone extends PoolLibrary {
  private static final String TIMED_OUT = "Timed out waiting for a free available connection";

  /** The pool proper once it has started; until then the DataSource, which starts one on demand. */
  private Object source;

  Bone() throws Exception {
    super(Reflection.create("com.jolbox.bonecp.BoneCPDataSource"));
    source = settings.target();
  }

  @Override
  void start() throws Exception {
    source =
        Reflection.create(
            "com.jolbox.bonecp.BoneCP", "com.jolbox.bonecp.BoneCPConfig", settings.target());
    settings = new Bean(Reflection.call(source, "getConfig"));
  }

  @Override
  boolean isAcquireTimeout(Throwable failure) {
    return says(failure, TIMED_OUT);
  }

  @Override
  Map<String, Long> limits(Connector connector) throws Exception {
    Map<String, Long> limits = super.limits(connector);
    long partitions = settings.number("partitionCount");
    limits.compute("max_size", (key, each) -> each * partitions);
    limits.compute("min_idle", (key, each) -> each * partitions);
    return limits;
  }

  @Override
  Connection borrow() throws Exception {
    Connection connection = (Connection) Reflection.call(source, "getConnection");
    if (connection != null) {
      return connection;
    }
    throw new SQLException(TIMED_OUT + ", and got null (nullOnConnectionTimeout)");
  }

  @Override
  void close() throws Exception {
    Reflection.call(source, "close");
  }
}
