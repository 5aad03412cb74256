package poolchaos.jdbc;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.json.JSONArray;
import org.json.JSONObject;
import poolchaos.driver.Bean;
import poolchaos.driver.Refusal;
import poolchaos.jdbc.PoolLibrary.Twin;

/** A pool file, and how it is applied to a pool library and its connector. */
final class PoolFile {
  /** They say where and how to connect, which the harness and "connection" do. */
  private static final List<String> RESERVED =
      Arrays.asList(
          "url",
          "jdbcUrl",
          "user",
          "username",
          "password",
          "driverClass",
          "driverClassName",
          "dataSourceClassName",
          "dataSourceJNDI",
          "connectionProperties",
          "configFile",
          "overrideDefaultUser",
          "overrideDefaultPassword");

  /** By max_size, min_idle or a layer's name. */
  final Map<String, Long> portable = new TreeMap<>();

  final JSONObject settings;
  final JSONObject connection;
  private final JSONArray defects;

  PoolFile(JSONObject file) {
    settings = file.optJSONObject("settings", new JSONObject());
    connection = file.optJSONObject("connection", new JSONObject());
    defects = file.optJSONArray("defects", new JSONArray());
    JSONObject timeouts = file.optJSONObject("timeouts", new JSONObject());
    timeouts.keySet().forEach(layer -> portable.put(layer, timeouts.getLong(layer)));
    for (String size : Arrays.asList("max_size", "min_idle")) {
      if (file.has(size)) {
        portable.put(size, file.getLong(size));
      }
    }
  }

  static boolean isSize(String key) {
    return key.equals("max_size") || key.equals("min_idle");
  }

  /** A portable key as the file spells it. */
  static String path(String key) {
    return isSize(key) ? key : "timeouts." + key;
  }

  /** The settings that a file may give. */
  static Set<String> names(PoolLibrary library) {
    Set<String> names = new TreeSet<>(library.settings.names());
    names.removeAll(RESERVED);
    return names;
  }

  /** Throws a Refusal for whatever cannot be applied exactly as written. */
  void applyTo(PoolLibrary library, Connector connector) throws Exception {
    checkSettingNames(library);
    connection.keySet().forEach(name -> connector.set(name, connection.get(name)));
    defects.forEach(defect -> library.addDefect(defect.toString()));
    Map<String, String> portableKeyOf = new HashMap<>();
    // In name order, maxima come before the minima that setters compare with them.
    Map<String, Object> values = new TreeMap<>();
    settings.keySet().forEach(name -> values.put(name, settings.get(name)));
    portable.forEach(
        (key, value) -> {
          Twin twin = library.twins.get(key);
          if (twin != null && !library.settings.names().contains(twin.setting)) {
            twin = null;
          }
          refuseTwins(key, twin);
          if (key.equals("statement") || key.equals("transaction")) {
            inUnits(key, PoolLibrary.SECONDS); // The application applies these itself.
          } else if (twin != null) {
            if (key.equals("connect")) {
              inUnits(key, connector.unit());
            }
            values.put(twin.setting, inUnits(key, twin.unit));
            portableKeyOf.put(twin.setting, key);
          } else if (key.equals("validation")) {
            library.limitValidation(inUnits(key, PoolLibrary.SECONDS));
          } else if (Connector.TIMEOUTS.containsKey(key)) {
            connector.set(Connector.TIMEOUTS.get(key), inUnits(key, connector.unit()));
          } else {
            throw Refusal.unsupported(path(key), "this version of the pool has no such setting");
          }
        });
    library.pointAt(connector);
    values.forEach((name, value) -> set(library.settings, name, value, portableKeyOf.get(name)));
  }

  private void checkSettingNames(PoolLibrary library) {
    for (String name : settings.keySet()) {
      if (RESERVED.contains(name) || name.matches("(dataSource|driver|db|connect)Properties")) {
        throw new Refusal(
            "settings."
                + name
                + ": the harness chooses the server and the account;"
                + " the database driver's properties go under \"connection\"");
      }
      if (!library.settings.names().contains(name)) {
        throw Refusal.unknown("settings", name, "this version of the pool", names(library));
      }
    }
  }

  private void refuseTwins(String key, Twin twin) {
    List<String> names = new ArrayList<>();
    if (twin != null) {
      names.add(twin.setting);
      twin.aliases.forEach(alias -> names.add(alias.toString()));
    }
    for (String name : names) {
      if (settings.has(name)) {
        throw Refusal.twins(path(key), "settings." + name);
      }
    }
    if (key.equals("statement")
        && settings.optString("jdbcInterceptors").contains("QueryTimeout")) {
      throw Refusal.twins(path(key), "the QueryTimeoutInterceptor in settings.jdbcInterceptors");
    }
    String property = Connector.TIMEOUTS.get(key);
    if (property != null && connection.has(property)) {
      throw Refusal.twins(path(key), "connection." + property);
    }
  }

  private long inUnits(String key, long unit) {
    long value = portable.get(key);
    if (value % unit != 0) {
      throw Refusal.unsupported(
          path(key), "the library takes whole seconds, and " + value + " ms is not");
    }
    return value / unit;
  }

  private static void set(Bean bean, String name, Object value, String portableKey) {
    try {
      bean.set(name, value);
    } catch (Exception e) {
      String reason = e.getMessage() == null ? e.toString() : e.getMessage();
      throw portableKey == null
          ? new Refusal("settings." + name + ": " + reason)
          : Refusal.unsupported(path(portableKey), reason);
    }
  }
}
