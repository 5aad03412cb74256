import java.io.IOException;
import java.io.InputStream;
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.net.URL;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.security.ProtectionDomain;
import java.util.HexFormat;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * A Java agent for Maven, which fetches and runs a plugin in one step. It ends the JVM before a
 * class is defined from a downloaded jar that is not in maven.sha256.
 */
public final class PluginGuard implements ClassFileTransformer {
  private static final String REPOSITORY = "/maven-repository/";

  private final Set<String> checked = ConcurrentHashMap.newKeySet();
  private final String pins;

  private PluginGuard(String pins) {
    this.pins = pins;
  }

  public static void premain(String options, Instrumentation instrumentation) throws IOException {
    try (InputStream pins = PluginGuard.class.getResourceAsStream("/maven.sha256")) {
      instrumentation.addTransformer(
          new PluginGuard(new String(pins.readAllBytes(), StandardCharsets.UTF_8)));
    }
  }

  @Override
  public byte[] transform(
      ClassLoader loader, String name, Class<?> old, ProtectionDomain domain, byte[] code) {
    URL jar =
        domain == null || domain.getCodeSource() == null
            ? null
            : domain.getCodeSource().getLocation();
    if (jar != null && jar.getPath().contains(REPOSITORY) && !checked.contains(jar.getPath())) {
      if (!isPinned(jar)) {
        System.err.println("no pinned hash vouches for Maven's plugin " + jar.getPath());
        Runtime.getRuntime().halt(1);
      }
      checked.add(jar.getPath());
    }
    return null;
  }

  private boolean isPinned(URL jar) {
    try (InputStream bytes = jar.openStream()) {
      byte[] hash = MessageDigest.getInstance("SHA-256").digest(bytes.readAllBytes());
      return pins.contains(HexFormat.of().formatHex(hash));
    } catch (IOException | NoSuchAlgorithmException unreadable) {
      return false;
    }
  }
}
