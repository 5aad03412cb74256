package poolchaos.jdbc;

import java.sql.Connection;
import java.util.Map;
import java.util.NoSuchElementException;
import org.apache.commons.pool.impl.GenericObjectPool;

/** Apache Commons Pool 1.x. It pools any object, so the JDBC part is the application's. */
final class CommonsPool extends PoolLibrary {
  private final GenericObjectPool<Connection> pool;
  private final ConnectionFactory factory;

  CommonsPool() {
    this(new ConnectionFactory());
  }

  private CommonsPool(ConnectionFactory factory) {
    this(new GenericObjectPool<>(factory), factory);
  }

  private CommonsPool(GenericObjectPool<Connection> pool, ConnectionFactory factory) {
    super(pool);
    this.pool = pool;
    this.factory = factory;
  }

  @Override
  void pointAt(Connector connector) {
    factory.connector = connector;
  }

  @Override
  void limitValidation(long seconds) {
    factory.validationSeconds = Math.toIntExact(seconds);
  }

  @Override
  void addDefect(String defect) {
    if (!defect.equals("leak_socket")) {
      super.addDefect(defect);
    }
    factory.leaksSockets = true;
  }

  @Override
  void start() {
    // Setting timeBetweenEvictionRunsMillis has already started all that there is to start.
  }

  @Override
  boolean isAcquireTimeout(Throwable failure) {
    return failure instanceof NoSuchElementException && says(failure, "Timeout waiting");
  }

  @Override
  Map<String, Long> limits(Connector connector) throws Exception {
    Map<String, Long> limits = super.limits(connector);
    limits.put("validation", factory.validationSeconds * SECONDS);
    if (pool.getWhenExhaustedAction() != GenericObjectPool.WHEN_EXHAUSTED_BLOCK) {
      limits.remove("acquire");
    }
    if (pool.getWhenExhaustedAction() == GenericObjectPool.WHEN_EXHAUSTED_GROW) {
      limits.remove("max_size");
    }
    return limits;
  }

  @Override
  Connection borrow() throws Exception {
    return pool.borrowObject();
  }

  @Override
  void giveBack(Connection connection) throws Exception {
    if (connection.isClosed()) {
      pool.invalidateObject(connection);
    } else {
      pool.returnObject(connection);
    }
  }
}
