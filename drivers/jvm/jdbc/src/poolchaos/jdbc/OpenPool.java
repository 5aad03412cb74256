package poolchaos.jdbc;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeSet;
import java.util.stream.Collectors;
import javax.net.ssl.SSLException;
import org.json.JSONObject;
import poolchaos.driver.Failure;
import poolchaos.driver.Lease;
import poolchaos.driver.Lender;

/** A pool that has been configured and started, and the values that it turned out to use. */
final class OpenPool implements Lender {
  private final PoolLibrary library;
  private final PoolFile file;
  private final Map<String, Long> limits = new HashMap<>();
  private final List<String> warnings = new ArrayList<>();

  OpenPool(PoolLibrary library, Connector connector, JSONObject json) throws Exception {
    this.library = library;
    file = new PoolFile(json);
    file.applyTo(library, connector);
    connector.read(); // Drivers check their values here, and some pools would only retry.
    start();
    limits.putAll(connector.timeouts());
    limits.putAll(library.limits(connector));
    for (String layer : Arrays.asList("statement", "transaction")) {
      if (asked(layer) > 0) {
        limits.put(layer, asked(layer));
      }
    }
    compareLimits(connector);
    compareSettings();
  }

  PoolLibrary library() {
    return library;
  }

  @Override
  public Lease borrow() throws Exception {
    return new JdbcLease(this, library.borrow());
  }

  @Override
  public JSONObject describeFailure(Throwable failure, long elapsedMillis) {
    return Failure.describe(failure)
        .put("layer", new Evidence(failure, elapsedMillis, this).layerOfBorrow());
  }

  @Override
  public void close() throws Exception {
    library.close();
  }

  /** The file's portable value, or zero. */
  long asked(String key) {
    return file.portable.getOrDefault(key, 0L);
  }

  /** The value in use for a portable key, or zero if there is no limit. */
  long limit(String key) {
    return Math.max(0, limits.getOrDefault(key, 0L));
  }

  @Override
  public JSONObject describe() {
    JSONObject timeouts = new JSONObject();
    JSONObject settings = new JSONObject();
    JSONObject effective = new JSONObject().put("timeouts", timeouts).put("settings", settings);
    for (String key : limits.keySet()) {
      if (limit(key) > 0 || key.equals("min_idle")) {
        (PoolFile.isSize(key) ? effective : timeouts).put(key, limit(key));
      }
    }
    for (String name : PoolFile.names(library)) {
      if (!isSecret(name)) {
        settings.put(name, plain(library.settings.get(name)));
      }
    }
    return new JSONObject().put("effective", effective).put("warnings", warnings);
  }

  /** A fault may be in force already, and what the pool does about it is the thing under test. */
  private void start() throws Exception {
    try {
      library.start();
    } catch (Exception e) {
      if (Failure.find(e, c -> c instanceof IOException && !(c instanceof SSLException)) == null) {
        throw e; // The network is not to blame, so the configuration is.
      }
      e.printStackTrace();
      warnings.add(
          "the pool could not start, and is left to try again at the first borrow: "
              + Failure.describe(e).getString("message"));
    }
  }

  private void compareLimits(Connector connector) {
    file.portable.forEach((key, asked) -> compareLimit(PoolFile.path(key), key, asked));
    Connector.TIMEOUTS.forEach(
        (layer, property) -> {
          if (file.connection.has(property)) {
            long asked = file.connection.getLong(property) * connector.unit();
            compareLimit("connection." + property, layer, asked);
          }
        });
    PoolLibrary.Twin validation = library.twins.get("validation");
    if (validation != null && file.settings.optLong(validation.setting) > 0) {
      long asked = file.settings.getLong(validation.setting) * validation.unit;
      compareLimit("settings." + validation.setting, "validation", asked);
    }
  }

  private void compareLimit(String path, String key, long asked) {
    if (asked != limit(key)) {
      warnOfChange(path, amount(key, asked), amount(key, limit(key)));
    }
  }

  private void compareSettings() {
    for (String name : new TreeSet<>(file.settings.keySet())) {
      Object asked = plain(library.settings.converted(name, file.settings.get(name)));
      Object used = plain(library.settings.get(name));
      if (used != null && !isSecret(name) && !asked.toString().equalsIgnoreCase(used.toString())) {
        warnOfChange("settings." + name, asked, used);
      }
    }
  }

  private void warnOfChange(String path, Object asked, Object used) {
    warnings.add(path + " asks for " + asked + ", but the pool uses " + used);
  }

  private static String amount(String key, long value) {
    if (value == 0 && !key.equals("min_idle")) {
      return "no limit";
    }
    return PoolFile.isSize(key) ? Long.toString(value) : value + " ms";
  }

  private static boolean isSecret(String name) {
    return name.toLowerCase(Locale.ROOT).contains("password");
  }

  /** As JSON can hold it, or null. */
  private static Object plain(Object value) {
    if (value instanceof Collection) {
      return ((Collection<?>) value).stream().map(String::valueOf).collect(Collectors.toList());
    }
    if (value instanceof Duration || value instanceof String) {
      return value.toString();
    }
    return value instanceof Number || value instanceof Boolean ? value : null;
  }
}
