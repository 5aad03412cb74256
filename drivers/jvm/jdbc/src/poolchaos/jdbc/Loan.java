package poolchaos.jdbc;

import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import javax.sql.DataSource;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.DataSourceUtils;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;
import org.springframework.jdbc.support.JdbcUtils;
import org.springframework.transaction.TransactionStatus;
import org.springframework.transaction.support.DefaultTransactionDefinition;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** A borrowed connection, used as Spring's JdbcTemplate and transaction manager use one. */
final class Loan {
  /** The query timeout that a statement ran under, zero for none, and the layer that set it. */
  static final class Deadline {
    final String layer;
    final long millis;

    Deadline(String layer, long millis) {
      this.layer = layer;
      this.millis = millis;
    }
  }

  private final Connection connection;

  /** Lends Spring this one connection, because the harness borrows and begins in two steps. */
  private final DataSource source;

  private DataSourceTransactionManager manager;
  private TransactionStatus transaction;
  private boolean transactionIsTimed;
  private Deadline deadline;

  Loan(Connection connection) {
    this.connection = connection;
    source = new SingleConnectionDataSource(connection, false);
  }

  Connection connection() {
    return connection;
  }

  /** That of the latest query. */
  Deadline deadline() {
    return deadline;
  }

  /**
   * Reads every result, and returns the first value or null. Zero seconds is the pool's default.
   */
  String query(String sql, int seconds) throws SQLException {
    String layer = transaction != null && transactionIsTimed ? "transaction" : "statement";
    deadline = new Deadline(layer, 0);
    Statement statement = connection.createStatement();
    try {
      statement.setEscapeProcessing(false);
      DataSourceUtils.applyTimeout(statement, source, seconds > 0 ? seconds : -1);
      deadline = new Deadline(layer, statement.getQueryTimeout() * 1000L);
      String value = null;
      boolean hasRows = statement.execute(sql);
      while (hasRows || statement.getUpdateCount() != -1) {
        if (hasRows) {
          String first = readAll(statement.getResultSet());
          value = value == null ? first : value;
        }
        hasRows = statement.getMoreResults();
      }
      return value;
    } finally {
      JdbcUtils.closeStatement(statement);
    }
  }

  /** Zero seconds is no timeout. */
  void begin(int seconds) {
    manager = new DataSourceTransactionManager(source);
    // Synchronization is one per thread, and a worker may have a transaction in each slot.
    manager.setTransactionSynchronization(DataSourceTransactionManager.SYNCHRONIZATION_NEVER);
    DefaultTransactionDefinition definition = new DefaultTransactionDefinition();
    transactionIsTimed = seconds > 0;
    if (transactionIsTimed) {
      definition.setTimeout(seconds);
    }
    transaction = manager.getTransaction(definition);
  }

  void commit() {
    manager.commit(endTransaction());
  }

  /** After a failed begin or commit, Spring has already cleaned up. */
  void rollBack() {
    if (transaction != null) {
      manager.rollback(endTransaction());
    }
  }

  void abandon() {
    TransactionSynchronizationManager.unbindResourceIfPossible(source);
  }

  private TransactionStatus endTransaction() {
    TransactionStatus ending = transaction;
    transaction = null;
    return ending;
  }

  private static String readAll(ResultSet rows) throws SQLException {
    String first = null;
    for (boolean isFirst = true; rows.next(); isFirst = false) {
      if (isFirst && rows.getMetaData().getColumnCount() > 0) {
        first = rows.getString(1);
      }
    }
    return first;
  }
}
