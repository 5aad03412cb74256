package poolchaos.driver;

import java.util.Arrays;
import java.util.Collection;
import java.util.Locale;
import java.util.TreeSet;
import org.json.JSONObject;

/** Why a pool file cannot be run, in words for its author. */
public final class Refusal extends RuntimeException {
  private static final long serialVersionUID = 1;
  private static final int TOO_FAR = 4;

  private final boolean unsupported;

  private Refusal(String message, boolean unsupported) {
    super(message);
    this.unsupported = unsupported;
  }

  public Refusal(String message) {
    this(message, false);
  }

  /** The file is sound, and this library cannot express it. */
  public static Refusal unsupported(String key, String reason) {
    return new Refusal(key + ": " + reason, true);
  }

  public static Refusal twins(String portable, String own) {
    return new Refusal(portable + " and " + own + " set the same thing; give only one");
  }

  public static Refusal unknown(String key, String name, String owner, Collection<String> known) {
    return new Refusal(
        key + "." + name + ": " + owner + " has no such name; " + suggest(name, known));
  }

  public JSONObject toError() {
    return new JSONObject().put("message", getMessage()).put("unsupported", unsupported);
  }

  private static String suggest(String name, Collection<String> known) {
    String nearest = null;
    int least = TOO_FAR;
    for (String candidate : new TreeSet<>(known)) {
      int distance = distance(name.toLowerCase(Locale.ROOT), candidate.toLowerCase(Locale.ROOT));
      if (distance < least) {
        nearest = candidate;
        least = distance;
      }
    }
    return nearest != null
        ? "did you mean \"" + nearest + "\"?"
        : "the choices are " + String.join(", ", new TreeSet<>(known));
  }

  /** Levenshtein's. */
  private static int distance(String from, String to) {
    int[] row = new int[to.length() + 1];
    Arrays.setAll(row, j -> j);
    for (int i = 0; i < from.length(); i++) {
      int diagonal = row[0]++;
      for (int j = 0; j < to.length(); j++) {
        int replaced = diagonal + (from.charAt(i) == to.charAt(j) ? 0 : 1);
        diagonal = row[j + 1];
        row[j + 1] = Math.min(replaced, Math.min(row[j], diagonal) + 1);
      }
    }
    return row[to.length()];
  }
}
