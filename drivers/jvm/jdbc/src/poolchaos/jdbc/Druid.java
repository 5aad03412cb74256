package poolchaos.jdbc;

import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.Map;
import poolchaos.driver.Reflection;

/** Alibaba's Druid. */
final class Druid extends PoolLibrary {
  Druid() throws Exception {
    super(Reflection.create("com.alibaba.druid.pool.DruidDataSource"));
  }

  @Override
  void start() throws Exception {
    Reflection.call(settings.target(), "init");
  }

  @Override
  boolean isAcquireTimeout(Throwable failure) {
    return failure.getClass().getSimpleName().equals("GetConnectionTimeoutException");
  }

  @Override
  Map<String, Long> limits(Connector connector) throws Exception {
    Map<String, Long> limits = super.limits(connector);
    limits.put("validation", validationLimit(connector, limits.get("validation")));
    // From 1.2.12 Druid has network timeouts of its own, which win where they are set. It reads
    // them from the URL too, always as milliseconds, although pgjdbc's are seconds.
    if (connector.unit() == SECONDS) {
      long connect = limits.get("connect");
      limits.put("connect", connector.has("connectTimeout") ? 0 : connect - connect % SECONDS);
    }
    limits
        .entrySet()
        .removeIf(e -> Connector.TIMEOUTS.containsKey(e.getKey()) && e.getValue() <= 0);
    return limits;
  }

  /** With Connector/J, Druid validates by ping, and few versions give that the configured limit. */
  private long validationLimit(Connector connector, long configured) throws Exception {
    Object checker = settings.get("validConnectionChecker");
    if (checker == null || !connector.name().equals("mysql")) {
      return configured;
    }
    boolean usesPing = Boolean.TRUE.equals(Reflection.field(checker, "usePingMethod"));
    if (!isBefore("1.2.21")) {
      String query = (String) settings.get("validationQuery");
      return usesPing || query == null || query.isEmpty() || query.startsWith("/* ping */")
          ? 0
          : configured;
    }
    Method ping = (Method) Reflection.field(checker, "ping");
    if (!usesPing || ping == null) {
      return configured;
    }
    if (ping.getParameterCount() == 0) {
      return 0;
    }
    if (configured > 0) {
      return isBefore("1.0.21") ? configured / SECONDS : configured;
    }
    return isBefore("1.0.21") || !isBefore("1.0.29") ? SECONDS : 1000 * SECONDS;
  }

  private boolean isBefore(String other) {
    return rank(versions.getString("com.alibaba:druid")) < rank(other);
  }

  /** By its first three numbers. */
  private static long rank(String version) {
    return Arrays.stream((version + ".0.0").split("[^0-9]+"))
        .limit(3)
        .mapToLong(Long::parseLong)
        .reduce(0, (sum, part) -> sum * 1000 + part);
  }
}
