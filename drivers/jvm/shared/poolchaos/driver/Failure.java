package poolchaos.driver;

import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.function.Predicate;
import org.json.JSONObject;

/** Reads an exception together with its causes. */
public final class Failure {
  private static final int LONGEST_MESSAGE = 2000;

  private Failure() {}

  /** The outermost exception of the chain that matches, or null. */
  public static Throwable find(Throwable failure, Predicate<Throwable> matches) {
    return chain(failure).stream().filter(matches).findFirst().orElse(null);
  }

  /** Whether Commons Pool's wait for an object ran out. */
  public static boolean waitedForCommonsPool(Throwable failure) {
    Throwable none = find(failure, NoSuchElementException.class::isInstance);
    return none != null && String.valueOf(none.getMessage()).contains("Timeout waiting");
  }

  /** The protocol's error, without a layer. Code and state come from one exception. */
  public static JSONObject describe(Throwable failure) {
    List<Throwable> chain = chain(failure);
    String message = failure.toString();
    Throwable root = chain.get(chain.size() - 1);
    if (root != failure && !message.contains(String.valueOf(root.getMessage()))) {
      message += "; caused by " + root;
    }
    message = message.replaceAll("\\s+", " ");
    JSONObject error =
        new JSONObject()
            .put("message", message.substring(0, Math.min(message.length(), LONGEST_MESSAGE)));
    for (Throwable each : chain) {
      if (state(each) != null || code(each) > 0) {
        error.put("sqlstate", state(each));
        return code(each) > 0 ? error.put("code", code(each)) : error;
      }
    }
    return error;
  }

  /** The server's or the driver's, or zero. */
  public static int code(Throwable e) {
    return e instanceof SQLException ? ((SQLException) e).getErrorCode() : 0;
  }

  /** The SQLSTATE, or null. */
  public static String state(Throwable e) {
    return e instanceof SQLException ? ((SQLException) e).getSQLState() : null;
  }

  private static List<Throwable> chain(Throwable failure) {
    List<Throwable> chain = new ArrayList<>();
    for (Throwable each = failure; each != null && !chain.contains(each); each = each.getCause()) {
      chain.add(each);
    }
    return chain;
  }
}
