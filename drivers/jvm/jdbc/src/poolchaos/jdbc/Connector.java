package poolchaos.jdbc;

import java.io.UnsupportedEncodingException;
import java.net.URLEncoder;
import java.sql.Driver;
import java.sql.DriverManager;
import java.sql.DriverPropertyInfo;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.StringJoiner;
import java.util.TreeMap;
import org.json.JSONObject;
import poolchaos.driver.Refusal;

/** The database driver, and the URL that carries its properties through any pool. */
final class Connector {
  /** The layers that a database driver limits, and its names for them. */
  static final Map<String, String> TIMEOUTS = byLayer("connectTimeout", "socketTimeout");

  /** They say where to connect and as whom, which is for the harness to say. */
  private static final List<String> RESERVED =
      Arrays.asList(
          "user",
          "password",
          "host",
          "port",
          "dbname",
          "database",
          "HOST",
          "PORT",
          "DBNAME",
          "PGHOST",
          "PGPORT",
          "PGDBNAME",
          "addresses",
          "localSocket",
          "pipe");

  /** A process has one database driver, which is slow to say what it takes. */
  private static Set<String> known;

  private final String name;
  private final JSONObject database;
  private final Driver driver;

  private final Map<String, String> properties = new TreeMap<>();

  Connector(String name, JSONObject database) throws SQLException {
    this.name = name;
    this.database = database;
    driver = DriverManager.getDriver(url());
    if (known == null) {
      known = new HashSet<>(read().keySet());
      known.addAll(aliases());
      known.removeAll(RESERVED);
    }
    chooseTls(database.optBoolean("tls"));
  }

  static List<String> engines(String name) {
    return name.equals("postgresql")
        ? Arrays.asList("postgresql")
        : Arrays.asList("mariadb", "mysql");
  }

  String name() {
    return name;
  }

  Driver driver() {
    return driver;
  }

  String user() {
    return database.getString("user");
  }

  String password() {
    return database.getString("password");
  }

  /** How many milliseconds one unit of its timeouts is. */
  long unit() {
    return name.equals("postgresql") ? 1000 : 1;
  }

  Set<String> names() {
    return known;
  }

  boolean has(String property) {
    return properties.containsKey(property);
  }

  void set(String property, Object value) {
    String key = "connection." + property;
    if (RESERVED.contains(property)) {
      throw new Refusal(key + ": the harness chooses the server and the account");
    }
    if (!known.contains(property)) {
      throw Refusal.unknown("connection", property, "the " + name + " connector", known);
    }
    if (!(value instanceof String || value instanceof Number || value instanceof Boolean)) {
      throw new Refusal(key + ": expected a string, a number, true or false");
    }
    if (TIMEOUTS.containsValue(property) && !value.toString().matches("[0-9]{1,9}")) {
      throw new Refusal(
          key + ": expected a whole number of " + (unit() == 1 ? "milliseconds" : "seconds"));
    }
    if (name.equals("mariadb") && value.toString().contains("&")) {
      throw new Refusal(key + ": the mariadb connector's URL cannot hold \"&\" in a value");
    }
    properties.put(property, value.toString());
  }

  String url() {
    if (!database.has("hosts")) {
      return url(database.getString("host"), database.getInt("port"));
    }
    StringJoiner addresses = new StringJoiner(",");
    database
        .getJSONArray("hosts")
        .forEach(host -> addresses.add(host + ":" + database.get("port")));
    String mode = database.optString("hosts_mode");
    if (!mode.isEmpty()
        && (name.equals("postgresql") || name.equals("mysql") && mode.equals("sequential"))) {
      throw new Refusal("hosts_mode: the " + name + " connector has no \"" + mode + "\" URL");
    }
    return url(mode.isEmpty() ? name : name + ":" + mode, addresses.toString());
  }

  String url(String host, int port) {
    return url(name, host + ":" + port);
  }

  private String url(String scheme, String addresses) {
    StringJoiner query = new StringJoiner("&", "?", "").setEmptyValue("");
    // MariaDB Connector/J alone does not decode its URL.
    properties.forEach(
        (key, value) -> query.add(key + "=" + (name.equals("mariadb") ? value : encoded(value))));
    return "jdbc:" + scheme + "://" + addresses + "/" + database.getString("name") + query;
  }

  /** Every property as the driver understands the URL, defaults included. Some values are null. */
  Map<String, String> read() throws SQLException {
    Map<String, String> values = new HashMap<>();
    for (DriverPropertyInfo property : driver.getPropertyInfo(url(), new Properties())) {
      values.put(property.name, property.value);
    }
    return values;
  }

  /** In milliseconds, zero for none. Ask after the pool has started: it may set a login timeout. */
  Map<String, Long> timeouts() throws SQLException {
    Map<String, String> values = read();
    long connect = millis(values.get("connectTimeout"));
    long login = DriverManager.getLoginTimeout() * 1000L;
    if (name.equals("mariadb")) {
      // There the login timeout is only the default, which the driver has already applied.
      login = 0;
    } else if (values.get("loginTimeout") != null) {
      login = millis(values.get("loginTimeout"));
    }
    if (login > 0 && (connect == 0 || login < connect)) {
      connect = login;
    }
    return byLayer(connect, millis(values.get("socketTimeout")));
  }

  private static <T> Map<String, T> byLayer(T connect, T socket) {
    Map<String, T> both = new TreeMap<>();
    both.put("connect", connect);
    both.put("socket", socket);
    return both;
  }

  private static String encoded(String value) {
    try {
      return URLEncoder.encode(value, "UTF-8");
    } catch (UnsupportedEncodingException never) {
      throw new AssertionError(never);
    }
  }

  private long millis(String value) {
    return value == null ? 0 : Math.round(Double.parseDouble(value) * unit());
  }

  /** Connector/J 8 and later take some properties under older names too, such as serverTimezone. */
  private Set<String> aliases() {
    Set<String> aliases = new HashSet<>();
    try {
      Class<?> keys = Class.forName("com.mysql.cj.conf.PropertyKey");
      for (Object key : name.equals("mysql") ? keys.getEnumConstants() : new Object[0]) {
        aliases.add((String) keys.getMethod("getCcAlias").invoke(key));
      }
    } catch (ReflectiveOperationException anotherDriver) {
      return aliases;
    }
    aliases.remove(null);
    return aliases;
  }

  /** Each generation of each driver has its own words for TLS without verification. */
  private void chooseTls(boolean tls) {
    if (name.equals("postgresql")) {
      set("sslmode", tls ? "require" : "disable");
    } else if (known.contains("sslMode")) {
      boolean mysql = name.equals("mysql");
      set("sslMode", tls ? (mysql ? "REQUIRED" : "trust") : (mysql ? "DISABLED" : "disable"));
    } else {
      setIfKnown(name.equals("mysql") ? "useSSL" : "useSsl", tls);
      if (tls) {
        setIfKnown("requireSSL", true);
        setIfKnown("verifyServerCertificate", false);
        setIfKnown("trustServerCertificate", true);
        // Connector/J 5.1 offers MariaDB only versions that Java no longer speaks.
        setIfKnown("enabledTLSProtocols", "TLSv1.2");
      }
    }
    if (!tls) {
      // MySQL 8's default login needs the server's key when there is no TLS.
      setIfKnown("allowPublicKeyRetrieval", true);
    }
  }

  private void setIfKnown(String property, Object value) {
    if (known.contains(property)) {
      set(property, value);
    }
  }
}
