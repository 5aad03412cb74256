package poolchaos.driver;

import java.security.Security;
import org.json.JSONObject;

/** The JVM's cache of names. */
public final class DnsCache {
  private static final String FALLBACK = "sun.net.inetaddr.ttl";

  private DnsCache() {}

  /** Applies jvm.dns_ttl. The JVM reads the policy once, so this must precede every lookup. */
  public static void configure(JSONObject file) {
    Object ttl = file.optJSONObject("jvm", new JSONObject()).opt("dns_ttl");
    if (ttl == null) {
      return;
    }
    if (System.getProperty(FALLBACK) != null) {
      throw Refusal.twins("jvm.dns_ttl", "-D" + FALLBACK);
    }
    long seconds = ttl instanceof Number ? ((Number) ttl).longValue() / 1000 : -1;
    Security.setProperty("networkaddress.cache.ttl", Long.toString(seconds));
  }
}
