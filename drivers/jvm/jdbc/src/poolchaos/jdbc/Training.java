package poolchaos.jdbc;

import java.io.IOException;
import java.net.ServerSocket;
import java.util.Collections;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.regex.Pattern;
import org.json.JSONObject;
import poolchaos.driver.HangUp;

/** Loads the classes that a run needs, so that the JVM can list them for its shared archive. */
public final class Training {
  /** Large parts of the libraries that pooling does not touch. */
  private static final Pattern UNUSED =
      Pattern.compile(
          "META-INF/|-info|/(druid/(sql|wall|mock)|x|xdevapi|fabric|osgi|sspi|gss|replication)/"
              + "|/support/(?!logging)");

  private Training() {}

  /** Takes the arguments of {@link Main}. */
  public static void main(String[] arguments) {
    try (ServerSocket server = HangUp.server()) {
      for (int i = 3; i < arguments.length; i++) {
        loadWhole(arguments[i]);
      }
      JSONObject database =
          new JSONObject()
              .put("host", server.getInetAddress().getHostAddress())
              .put("port", server.getLocalPort())
              .put("name", "training")
              .put("user", "training")
              .put("password", "training");
      Connector connector = new Connector(arguments[1], database);
      Rehearsal.run(connector, true);
      PoolLibrary library =
          PoolLibrary.described(new JSONObject(arguments[0]), new JSONObject(arguments[2]));
      new OpenPool(library, connector, new JSONObject()).describe().toString();
    } catch (Exception | LinkageError e) {
      // The archive only saves time. A run will meet the same problem, and report it.
      e.printStackTrace();
    }
    Runtime.getRuntime().halt(0);
  }

  static void loadWhole(String path) throws IOException {
    try (JarFile jar = new JarFile(path)) {
      for (JarEntry entry : Collections.list(jar.entries())) {
        String file = entry.getName();
        if (file.endsWith(".class") && !UNUSED.matcher(file).find()) {
          String name = file.substring(0, file.lastIndexOf('.')).replace('/', '.');
          try {
            Class.forName(name, false, Training.class.getClassLoader());
          } catch (ClassNotFoundException | LinkageError e) {
            // It needs an optional library, so no run can load it either.
          }
        }
      }
    }
  }
}
