package poolchaos.jdbc;

import java.io.IOException;
import java.lang.reflect.Proxy;
import java.net.ServerSocket;
import java.security.MessageDigest;
import java.security.SecureRandom;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Calendar;
import java.util.Properties;
import javax.net.ssl.SSLContext;
import poolchaos.driver.Failure;
import poolchaos.driver.HangUp;

/**
 * Loads, before time zero, what the first call would otherwise wait for. Neither the pool nor the
 * lab's network takes part.
 */
final class Rehearsal {
  private static volatile boolean hasRun;

  private Rehearsal() {}

  static void run(Connector connector, boolean tls) throws Exception {
    if (tls) {
      SSLContext.getDefault().createSSLEngine();
    }
    if (hasRun) {
      return;
    }
    hasRun = true;
    Loan loan = new Loan(stub(Connection.class));
    loan.begin(60);
    loan.query("", 1);
    loan.commit();

    MessageDigest.getInstance("SHA-1").digest();
    MessageDigest.getInstance("SHA-256").digest();
    new SecureRandom().nextInt();
    Calendar.getInstance();

    try (ServerSocket server = HangUp.server()) {
      Properties account = new Properties();
      account.setProperty("user", connector.user());
      String url = connector.url(server.getInetAddress().getHostAddress(), server.getLocalPort());
      connector.driver().connect(url, account);
    } catch (IOException | SQLException expected) {
      Failure.describe(expected);
    }
  }

  /** A connection or statement that does nothing and has no results. */
  private static <T> T stub(Class<T> type) {
    return type.cast(
        Proxy.newProxyInstance(
            Rehearsal.class.getClassLoader(),
            new Class<?>[] {type},
            (self, method, arguments) -> {
              Class<?> result = method.getReturnType();
              if (result == Statement.class) {
                return stub(Statement.class);
              }
              if (result == boolean.class) {
                return method.getName().equals("equals") && arguments[0] == self;
              }
              return result == int.class ? (Object) (-1) : null;
            }));
  }
}
