package poolchaos.jdbc;

import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import poolchaos.driver.Reflection;

/** Tomcat's JDBC pool. */
final class Tomcat extends PoolLibrary {
  private static final Pattern QUERY_TIMEOUT =
      Pattern.compile("QueryTimeoutInterceptor\\s*\\([^)]*queryTimeout\\s*=\\s*([0-9]{1,9})");

  Tomcat() throws Exception {
    super(Reflection.create("org.apache.tomcat.jdbc.pool.DataSource"));
  }

  @Override
  void start() throws Exception {
    Reflection.call(settings.target(), "createPool");
  }

  @Override
  boolean isAcquireTimeout(Throwable failure) {
    return failure.getClass().getSimpleName().equals("PoolExhaustedException");
  }

  @Override
  Map<String, Long> limits(Connector connector) throws Exception {
    Map<String, Long> limits = super.limits(connector);
    Matcher interceptor = QUERY_TIMEOUT.matcher(String.valueOf(settings.get("jdbcInterceptors")));
    if (interceptor.find()) {
      limits.put("statement", Long.parseLong(interceptor.group(1)) * SECONDS);
    }
    return limits;
  }
}
