package poolchaos.jdbc;

import java.sql.Connection;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import javax.sql.DataSource;
import org.json.JSONArray;
import org.json.JSONObject;
import poolchaos.driver.Bean;
import poolchaos.driver.Reflection;
import poolchaos.driver.Refusal;
import poolchaos.driver.Sockets;

/** What differs from one pool library to the next. The defaults suit a DataSource bean. */
abstract class PoolLibrary {
  /**
   * The library's setting for a portable key. One of its units is {@code unit} of the key's, which
   * are connections or milliseconds. The aliases are further names for the same thing.
   */
  static final class Twin {
    final String setting;
    final long unit;
    final JSONArray aliases;

    Twin(JSONObject described) {
      setting = described.getString("name");
      unit = described.optString("unit").equals("s") ? SECONDS : 1;
      aliases = described.optJSONArray("aliases", new JSONArray());
    }
  }

  static final long SECONDS = 1000;

  private static final List<String> PORTABLE_KEYS =
      Arrays.asList(
          "max_size", "min_idle", "acquire", "connect", "validation", "statement", "socket");

  /** By max_size, min_idle or a layer's name. This version may lack some of the settings. */
  final Map<String, Twin> twins = new HashMap<>();

  /** Of every library on the class path. Like the twins, they come after the constructor. */
  JSONObject versions;

  /** Replaced by {@link #start} where the running pool keeps a copy of its own. */
  Bean settings;

  PoolLibrary(Object configuration) {
    settings = new Bean(configuration);
  }

  PoolLibrary(Bean settings) {
    this.settings = settings;
  }

  /** The adapter that the descriptor names, with the descriptor's settings. */
  static PoolLibrary described(JSONObject descriptor, JSONObject versions) throws Exception {
    PoolLibrary library =
        (PoolLibrary) Reflection.create("poolchaos.jdbc." + descriptor.getString("adapter"));
    library.versions = versions;
    descriptor.getJSONArray("links").forEach(link -> Sockets.follow(link.toString()));
    for (String key : PORTABLE_KEYS) {
      JSONObject twin = descriptor.getJSONObject("settings").optJSONObject(key);
      if (twin != null) {
        library.twins.put(key, new Twin(twin));
      }
    }
    return library;
  }

  /** Starts the pool as an application would. If that fails, a borrow tries again. */
  abstract void start() throws Exception;

  /** Whether this exception, apart from its causes, says that the wait for a connection ran out. */
  abstract boolean isAcquireTimeout(Throwable failure);

  void pointAt(Connector connector) throws Exception {
    settings.set(either("jdbcUrl", "url"), connector.url());
    settings.set(either("username", "user"), connector.user());
    settings.set("password", connector.password());
    settings.set(either("driverClassName", "driverClass"), connector.driver().getClass().getName());
  }

  /** Takes the validation timeout where the library has no setting for it. */
  void limitValidation(long seconds) {
    throw Refusal.unsupported("timeouts.validation", "this version of the pool has no such limit");
  }

  void addDefect(String defect) {
    throw Refusal.unsupported("defects", "this pool has no defect \"" + defect + "\"");
  }

  /** What the pool uses, by portable key. It overrides the connector; zero or less is no limit. */
  Map<String, Long> limits(Connector connector) throws Exception {
    Map<String, Long> limits = new HashMap<>();
    twins.forEach((key, twin) -> limits.put(key, settings.number(twin.setting) * twin.unit));
    return limits;
  }

  Connection borrow() throws Exception {
    return ((DataSource) settings.target()).getConnection();
  }

  void giveBack(Connection connection) throws Exception {
    connection.close();
  }

  void close() throws Exception {
    Reflection.call(settings.target(), "close");
  }

  static boolean says(Throwable failure, String words) {
    return String.valueOf(failure.getMessage()).contains(words);
  }

  private String either(String name, String other) {
    return settings.names().contains(name) ? name : other;
  }
}
