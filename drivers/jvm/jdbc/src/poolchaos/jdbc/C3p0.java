package poolchaos.jdbc;

import java.util.Map;
import poolchaos.driver.Reflection;

/** c3p0. */
final class C3p0 extends PoolLibrary {
  C3p0() throws Exception {
    super(Reflection.create("com.mchange.v2.c3p0.ComboPooledDataSource"));
  }

  @Override
  void start() throws Exception {
    // Asking for a count creates the pool, which fills in the background.
    Reflection.call(settings.target(), "getNumConnectionsDefaultUser");
  }

  @Override
  boolean isAcquireTimeout(Throwable failure) {
    return failure.getClass().getName().equals("com.mchange.v2.resourcepool.TimeoutException");
  }

  @Override
  Map<String, Long> limits(Connector connector) throws Exception {
    Map<String, Long> limits = super.limits(connector);
    // The pool lowers its minimum to its maximum without telling the DataSource.
    limits.merge("min_idle", limits.get("max_size"), Math::min);
    if (settings.get("preferredTestQuery") != null || settings.get("automaticTestTable") != null) {
      limits.remove("validation"); // Only isValid() takes the limit.
    }
    return limits;
  }
}
