package poolchaos.jdbc;

import org.json.JSONObject;

/** Tells which settings and properties these versions of a pool and a connector take. */
public final class Catalogue {
  private Catalogue() {}

  /** Takes the arguments of {@link Main}, and prints one line of JSON. It connects to nothing. */
  public static void main(String[] arguments) throws Exception {
    PoolLibrary library =
        PoolLibrary.described(new JSONObject(arguments[0]), new JSONObject(arguments[2]));
    JSONObject settings = new JSONObject();
    PoolFile.names(library).forEach(name -> settings.put(name, library.settings.kind(name)));
    JSONObject nowhere = new JSONObject().put("host", "db.test").put("port", 1).put("name", "none");
    Connector connector = new Connector(arguments[1], nowhere);
    System.out.println(
        "\n" + new JSONObject().put("settings", settings).put("connection", connector.names()));
    Runtime.getRuntime().halt(0);
  }
}
