package poolchaos.jdbc;

import java.sql.Connection;
import java.sql.SQLException;
import org.json.JSONObject;
import poolchaos.driver.Application;
import poolchaos.driver.Failure;
import poolchaos.driver.Lease;
import poolchaos.driver.Sockets;

/** A loan, under its pool file's timeouts. */
final class JdbcLease implements Lease {
  private final OpenPool pool;
  private final Loan loan;

  JdbcLease(OpenPool pool, Connection connection) {
    this.pool = pool;
    loan = new Loan(connection);
  }

  @Override
  public void locate(JSONObject reply) {
    Sockets.describe(loan.connection(), reply);
  }

  @Override
  public String query(String statement, long timeoutMillis) throws SQLException {
    long millis = timeoutMillis > 0 ? timeoutMillis : pool.asked("statement");
    if (millis % 1000 != 0) {
      Application.giveUp(
          "a step's timeout is " + millis + " ms, but setQueryTimeout takes whole seconds");
    }
    return loan.query(statement, (int) (millis / 1000));
  }

  @Override
  public void begin() {
    loan.begin((int) (pool.asked("transaction") / 1000));
  }

  @Override
  public void commit() {
    loan.commit();
  }

  @Override
  public void rollBack() {
    loan.rollBack();
  }

  @Override
  public void giveBack() throws Exception {
    pool.library().giveBack(loan.connection());
  }

  @Override
  public void abandon() {
    loan.abandon();
  }

  @Override
  public JSONObject describeFailure(Throwable failure, String operation, long elapsedMillis) {
    Evidence evidence = new Evidence(failure, elapsedMillis, pool);
    return Failure.describe(failure)
        .put(
            "layer",
            operation.equals("query")
                ? evidence.layerOfStatement(loan.deadline())
                : evidence.layerOfExchange());
  }
}
