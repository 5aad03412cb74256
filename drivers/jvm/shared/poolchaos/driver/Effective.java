package poolchaos.driver;

import java.time.Duration;
import org.json.JSONArray;
import org.json.JSONObject;

/** The values that an adapter's pool turned out to use. */
public final class Effective {
  /** Timers that count in whole milliseconds, or on another clock, can look a little early. */
  private static final long SLACK_MILLIS = 20;

  private final JSONObject timeouts = new JSONObject();
  private final JSONObject settings = new JSONObject();
  private final JSONObject values =
      new JSONObject().put("timeouts", timeouts).put("settings", settings);
  private final JSONArray warnings = new JSONArray();

  /** A size below one is no limit. */
  public Effective sizes(long most, long leastIdle) {
    values.put("max_size", most > 0 ? (Object) most : null).put("min_idle", leastIdle);
    return this;
  }

  /** Zero or less is no limit. Of two for one layer, the shorter counts. */
  public Effective timeout(String layer, long millis) {
    if (millis > 0) {
      timeouts.put(layer, Math.min(millis, timeouts.optLong(layer, millis)));
    }
    return this;
  }

  /** Takes only what JSON can hold, and a duration as milliseconds. */
  public Effective setting(String name, Object value) {
    if (value instanceof Duration) {
      settings.put(name, ((Duration) value).toMillis());
    } else if (value instanceof Number || value instanceof Boolean || value instanceof String) {
      settings.put(name, value);
    }
    return this;
  }

  public Effective settings(Bean bean) {
    bean.names().forEach(name -> setting(name, bean.get(name)));
    return this;
  }

  public void warn(String sentence) {
    warnings.put(sentence);
  }

  /** Whether that layer has a limit, which an operation of that length reached. */
  public boolean lasted(String layer, long elapsedMillis) {
    return timeouts.has(layer) && elapsedMillis + SLACK_MILLIS >= timeouts.getLong(layer);
  }

  /** The reply to open. */
  public JSONObject describe() {
    return new JSONObject().put("effective", values).put("warnings", warnings);
  }
}
