package poolchaos.driver;

import org.json.JSONObject;

/** A borrowed connection. One thread makes all its calls. */
public interface Lease {
  /** Adds the port and peer of the connection that it last used, if they are known. */
  void locate(JSONObject reply);

  /** Whether its operations may use other connections than the one that was lent. */
  default boolean moves() {
    return false;
  }

  /** Reads every result, and returns the first value or null. Zero is the pool's own timeout. */
  String query(String statement, long timeoutMillis) throws Exception;

  /** The harness sends no transaction to a driver or an engine that is declared to lack them. */
  default void begin() throws Exception {
    Application.giveUp("this driver has no transactions");
  }

  default void commit() throws Exception {
    begin();
  }

  /** Also follows a begin or a commit that failed. */
  default void rollBack() throws Exception {
    begin();
  }

  void giveBack() throws Exception;

  /** The application forgets it, though the garbage collector never finds it. */
  default void abandon() {}

  /**
   * The protocol's error, with its layer, for an operation that failed after that long. Null leaves
   * that to its pool.
   */
  default JSONObject describeFailure(Throwable failure, String operation, long elapsedMillis) {
    return null;
  }
}
