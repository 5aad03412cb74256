package poolchaos.junit;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.Gson;
import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.Reader;
import java.io.UncheckedIOException;
import java.net.HttpURLConnection;
import java.net.Proxy;
import java.net.URI;
import java.net.URLEncoder;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;

/** The lab that a test runs in. A request that it turns down throws IllegalArgumentException. */
public final class Lab {
  private static final String API = System.getenv("POOLCHAOS_API");

  /** Healing a crash takes as long as the server takes to start. */
  private static final int LONGEST_WAIT_MS = 300_000;

  private Lab() {}

  /** Outside a lab it throws, and names the command to use. */
  public static Lab current() {
    if (!isThere()) {
      throw new IllegalStateException(
          "this test injects faults, so run it in a lab: poolchaos test -- mvn --offline test");
    }
    return new Lab();
  }

  static boolean isThere() {
    return API != null;
  }

  public Fault fault(String kind) {
    return fault(kind, Collections.emptyMap());
  }

  /** Takes a fault's keys. It is in force on return, unless it has "on" or a later "at". */
  public Fault fault(String kind, Map<String, ?> keys) {
    Map<String, Object> spec = new LinkedHashMap<>(keys);
    spec.put("kind", kind);
    return new Fault(
        this, ask("POST", "/faults", "", spec).getAsJsonObject().get("name").getAsString());
  }

  public void heal() {
    ask("DELETE", "/faults", "", null);
  }

  void heal(String name) {
    ask("DELETE", "/faults/", name, null);
  }

  public JsonArray faults() {
    return ask("GET", "/faults", "", null).getAsJsonArray();
  }

  public JsonObject connections() {
    return ask("GET", "/connections", "", null).getAsJsonObject();
  }

  void beginTest(String name) {
    ask("PUT", "/test", "", Collections.singletonMap("name", name));
  }

  void endTest() {
    heal();
    ask("DELETE", "/test", "", null);
  }

  private static JsonElement ask(String method, String path, String name, Map<String, ?> body) {
    try {
      URI uri = URI.create(API + path + URLEncoder.encode(name, "UTF-8").replace("+", "%20"));
      HttpURLConnection connection = (HttpURLConnection) uri.toURL().openConnection(Proxy.NO_PROXY);
      connection.setRequestMethod(method);
      connection.setRequestProperty("Connection", "close");
      connection.setReadTimeout(LONGEST_WAIT_MS);
      if (body != null) {
        connection.setDoOutput(true);
        connection.getOutputStream().write(new Gson().toJson(body).getBytes(UTF_8));
      }
      boolean isDone = connection.getResponseCode() == HttpURLConnection.HTTP_OK;
      try (Reader text =
          new InputStreamReader(
              isDone ? connection.getInputStream() : connection.getErrorStream(), UTF_8)) {
        JsonElement answer = JsonParser.parseReader(text);
        if (!isDone) {
          throw new IllegalArgumentException(answer.getAsJsonObject().get("error").getAsString());
        }
        return answer;
      }
    } catch (IOException problem) {
      throw new UncheckedIOException("the lab does not answer at " + API, problem);
    }
  }
}
