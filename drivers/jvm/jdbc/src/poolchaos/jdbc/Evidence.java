package poolchaos.jdbc;

import java.io.IOException;
import java.net.SocketTimeoutException;
import java.util.Arrays;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.springframework.transaction.TransactionTimedOutException;
import poolchaos.driver.Failure;
import poolchaos.driver.Worker;

/**
 * Works out which timeout ended an operation: a layer, null for none, or "unknown".
 *
 * <p>An exception's type is not enough. Libraries attach the failures of earlier operations and of
 * other threads as causes, so a timer counts only if the operation lasted as long as its limit.
 * Java reports its own socket timers as SocketTimeoutException, and the kernel's as other kinds.
 */
final class Evidence {
  private static final String UNKNOWN = "unknown";

  /** Timers that count in whole milliseconds, or on another clock, can look a little early. */
  private static final long SLACK_MILLIS = 20;

  /** The MySQL family's: query killed, and MariaDB's and MySQL's own statement timers. */
  private static final List<Integer> CANCEL_CODES = Arrays.asList(1317, 1969, 3024);

  private final Throwable failure;
  private final long elapsedMillis;
  private final OpenPool pool;

  Evidence(Throwable failure, long elapsedMillis, OpenPool pool) {
    this.failure = failure;
    this.elapsedMillis = elapsedMillis;
    this.pool = pool;
  }

  String layerOfBorrow() {
    if (has(pool.library()::isAcquireTimeout)) {
      return pool.limit("acquire") > 0 ? "acquire" : null;
    }
    List<String> expired = expired("connect", "validation", "socket");
    if (expired.isEmpty()) {
      return null;
    }
    Throwable timeout = Failure.find(failure, SocketTimeoutException.class::isInstance);
    if (timeout == null) {
      if (has(e -> PoolLibrary.says(e, "Connection attempt timed out"))) {
        return expired.contains("connect") ? "connect" : UNKNOWN; // pgjdbc's loginTimeout.
      }
      // Pools drop the cause of a failed validation, and of a connect on another thread.
      return has(Evidence::isDefinite) ? null : UNKNOWN;
    }
    if (!isFromWorker(timeout)) {
      return UNKNOWN;
    }
    if (PoolLibrary.says(timeout, "onnect timed out")) {
      return expired.contains("connect") ? "connect" : UNKNOWN;
    }
    // Which limit governs a read during login or validation differs from driver to driver.
    return expired.size() == 1 ? expired.get(0) : UNKNOWN;
  }

  String layerOfStatement(Loan.Deadline deadline) {
    if (has(TransactionTimedOutException.class::isInstance)) {
      return "transaction";
    }
    if (lasted(deadline.millis) && !has(SocketTimeoutException.class::isInstance)) {
      if (has(Evidence::isCancel)) {
        return deadline.layer;
      }
      // A driver may enforce the deadline by closing its own socket, and so may a pool that closes.
      if (has(e -> PoolLibrary.says(e, "Socket closed")) || !has(Evidence::isDefinite)) {
        return UNKNOWN;
      }
    }
    return layerOfExchange();
  }

  /** For an operation on a borrowed connection that only the socket timeout limits. */
  String layerOfExchange() {
    Throwable timeout = Failure.find(failure, SocketTimeoutException.class::isInstance);
    boolean socketExpired = lasted(pool.limit("socket"));
    if (timeout == null) {
      return socketExpired && !has(Evidence::isDefinite) ? UNKNOWN : null;
    }
    if (socketExpired && isFromWorker(timeout)) {
      return "socket";
    }
    // A closed connection repeats the reason why it was closed, at once.
    return elapsedMillis <= SLACK_MILLIS || has(e -> hasState(e, "08003")) ? null : UNKNOWN;
  }

  private List<String> expired(String... layers) {
    return Arrays.stream(layers)
        .filter(layer -> lasted(pool.limit(layer)))
        .collect(Collectors.toList());
  }

  private boolean lasted(long limitMillis) {
    return limitMillis > 0 && elapsedMillis + SLACK_MILLIS >= limitMillis;
  }

  private boolean has(Predicate<Throwable> matches) {
    return Failure.find(failure, matches) != null;
  }

  private static boolean isCancel(Throwable e) {
    return e.getClass().getSimpleName().equals("MySQLTimeoutException")
        || CANCEL_CODES.contains(Failure.code(e))
        // PostgreSQL's own statement_timeout has the same state, and says so.
        || (hasState(e, "57014") && !PoolLibrary.says(e, "statement timeout"));
  }

  /** Whether it names a reason that is no timer of ours: the network's word, or the server's. */
  private static boolean isDefinite(Throwable e) {
    return e instanceof IOException
        || Failure.code(e) > 0
        || (Failure.state(e) != null && !Failure.state(e).matches("08...|S1...|HY..."));
  }

  private static boolean hasState(Throwable e, String state) {
    return state.equals(Failure.state(e));
  }

  private static boolean isFromWorker(Throwable e) {
    return Arrays.stream(e.getStackTrace())
        .anyMatch(frame -> frame.getClassName().equals(Worker.class.getName()));
  }
}
