package poolchaos.dubbo;

/** The remote interface. */
public interface Statements {
  /** Borrows a connection, runs the SQL, and returns the first value or null. */
  String run(String sql);
}
