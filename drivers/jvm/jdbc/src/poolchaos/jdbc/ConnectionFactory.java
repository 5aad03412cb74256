package poolchaos.jdbc;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.apache.commons.pool.BasePoolableObjectFactory;

/** Makes, tests and destroys connections for Commons Pool, whose evictor calls it too. */
final class ConnectionFactory extends BasePoolableObjectFactory<Connection> {
  /** Kept, because the garbage collector would otherwise close their sockets and hide the leak. */
  private final Queue<Connection> leaked = new ConcurrentLinkedQueue<>();

  volatile Connector connector;
  volatile int validationSeconds;
  volatile boolean leaksSockets;

  @Override
  public Connection makeObject() throws SQLException {
    return DriverManager.getConnection(connector.url(), connector.user(), connector.password());
  }

  @Override
  public boolean validateObject(Connection connection) {
    try {
      return connection.isValid(validationSeconds);
    } catch (SQLException e) {
      return false;
    }
  }

  @Override
  public void destroyObject(Connection connection) throws SQLException {
    if (leaksSockets) {
      leaked.add(connection);
    } else {
      connection.close();
    }
  }
}
