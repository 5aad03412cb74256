package example;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.zaxxer.hikari.HikariDataSource;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import poolchaos.junit.Fault;
import poolchaos.junit.Lab;
import poolchaos.junit.PoolChaos;

/** A connection goes silent after the pool has lent it, so no validation can help. */
@ExtendWith(PoolChaos.class)
class LostRequestTest {
  @Test
  void waitsFifteenMinutesByDefault(Lab lab) throws SQLException {
    try (HikariDataSource pool = pool("")) {
      assertEquals(15, waitOnASilentConnection(lab, pool).toMinutes());
    }
  }

  @Test
  void isCuredByASocketTimeout(Lab lab) throws SQLException {
    try (HikariDataSource pool = pool("?socketTimeout=10000")) {
      assertEquals(10, waitOnASilentConnection(lab, pool).toSeconds());
      query(pool);
    }
  }

  private static Duration waitOnASilentConnection(Lab lab, HikariDataSource pool)
      throws SQLException {
    query(pool);
    try (Fault drop =
        lab.fault("drop", Map.of("flows", "existing", "on", Map.of("sql", "SELECT 42")))) {
      long start = System.nanoTime();
      assertThrows(SQLException.class, () -> query(pool));
      Duration waited = Duration.ofNanos(System.nanoTime() - start);
      assertTrue(drop.hit());
      return waited;
    }
  }

  private static HikariDataSource pool(String options) {
    HikariDataSource pool = new HikariDataSource();
    pool.setJdbcUrl(System.getenv("POOLCHAOS_JDBC_URL") + options);
    pool.setUsername(System.getenv("POOLCHAOS_USER"));
    pool.setPassword(System.getenv("POOLCHAOS_PASSWORD"));
    pool.setMaximumPoolSize(2);
    return pool;
  }

  private static void query(HikariDataSource pool) throws SQLException {
    try (Connection connection = pool.getConnection();
        Statement statement = connection.createStatement()) {
      statement.execute("SELECT 42");
    }
  }
}
