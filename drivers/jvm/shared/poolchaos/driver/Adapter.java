package poolchaos.driver;

import java.util.Arrays;
import java.util.List;
import org.json.JSONObject;

/** A library that is not JDBC's. Its descriptor names the class. */
public interface Adapter {
  List<String> engines(String connector);

  default List<String> capabilities() {
    return Arrays.asList("layers", "ports", "shutdown");
  }

  /** Whether opening a pool is cheap, and so may be tried before the run. */
  default boolean rehearses() {
    return true;
  }

  /** Takes the protocol's database, with the "connector" added. */
  Lender open(JSONObject database, Asked asked) throws Exception;
}
