package poolchaos.driver;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.OutputStream;
import org.json.JSONObject;

/** JSON lines to and from the harness. One thread receives; any may send. */
final class Channel {
  private final BufferedReader requests;
  private final OutputStream messages;

  Channel() throws IOException {
    this(new FileInputStream("/dev/fd/3"), new FileOutputStream("/dev/fd/4"));
  }

  Channel(InputStream from, OutputStream to) {
    requests = new BufferedReader(new InputStreamReader(from, UTF_8));
    messages = to;
  }

  /** Null once the harness has gone. */
  JSONObject receive() throws IOException {
    String line = requests.readLine();
    return line == null ? null : new JSONObject(line);
  }

  /** Takes an object, or its text. */
  synchronized void send(Object message) {
    try {
      messages.write((message + "\n").getBytes(UTF_8));
    } catch (IOException e) {
      Application.giveUp("cannot write to the harness: " + e);
    }
  }

  void succeed(JSONObject request, JSONObject reply) {
    // Written out, since the library takes longer over a number than a release takes in all.
    String rest = reply.isEmpty() ? "}" : "," + reply.toString().substring(1);
    send("{\"id\":" + request.get("id") + ",\"ok\":true" + rest);
  }

  void fail(JSONObject request, JSONObject error) {
    fail(request, error, new JSONObject());
  }

  void fail(JSONObject request, JSONObject error, JSONObject reply) {
    send(reply.put("id", request.get("id")).put("ok", false).put("error", error));
  }
}
