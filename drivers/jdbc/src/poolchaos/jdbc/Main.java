package poolchaos.jdbc;

import java.io.IOException;
import java.util.Arrays;
import org.json.JSONObject;

/** The JDBC driver of docs/driver-protocol.md. */
public final class Main {
  private Main() {}

  /**
   * Takes the pool's descriptor, the connector's name, the libraries' versions, and the jars of
   * those two.
   */
  public static void main(String[] arguments) throws IOException {
    JSONObject versions =
        new JSONObject(arguments[2]).put("java", System.getProperty("java.runtime.version"));
    JSONObject descriptor = new JSONObject(arguments[0]);
    String database = System.getenv("POOLCHAOS_WARM_UP");
    if (database != null) {
      WarmUp.run(arguments, new JSONObject(database));
    }
    Channel channel = new Channel();
    channel.send(
        new JSONObject()
            .put("event", "hello")
            .put("protocol", 1)
            .put("name", descriptor.getString("name"))
            .put("engines", Connector.engines(arguments[1]))
            .put(
                "capabilities",
                Arrays.asList("layers", "ports", "statement_timeout", "shutdown", "hosts"))
            .put("versions", versions));
    Application application = new Application(channel, descriptor, arguments[1], versions);
    for (JSONObject request = channel.receive(); request != null; request = channel.receive()) {
      application.handle(request);
    }
    Runtime.getRuntime().halt(0);
  }

  /** Ends the run with an error, where any reply would be judged as the pool's own behaviour. */
  static void giveUp(String reason) {
    System.err.println(reason);
    Runtime.getRuntime().halt(2);
  }
}
