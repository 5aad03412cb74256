package poolchaos.reader;

import java.lang.reflect.Array;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.Driver;
import java.sql.DriverPropertyInfo;
import java.util.Properties;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.logging.Logger;

/** A driver that opens no socket, for the pools that connect as soon as Spring has made them. */
public class NoDatabase implements Driver {
  @Override
  public Connection connect(String url, Properties properties) {
    return (Connection) agreeable(Connection.class);
  }

  /** An object that is open and valid, has one row, and answers all else with zero. */
  private static Object agreeable(Class<?> type) {
    AtomicBoolean hasRow = new AtomicBoolean(true);
    return Proxy.newProxyInstance(
        NoDatabase.class.getClassLoader(),
        new Class<?>[] {type},
        (self, method, arguments) -> {
          Class<?> result = method.getReturnType();
          switch (method.getName()) {
            case "equals":
              return self == arguments[0];
            case "hashCode":
              return System.identityHashCode(self);
            case "isValid":
            case "getAutoCommit":
              return true;
            case "next":
              return hasRow.getAndSet(false);
            default:
              break;
          }
          if (result == String.class) {
            return "";
          }
          if (result.isPrimitive() && result != void.class) {
            return Array.get(Array.newInstance(result, 1), 0);
          }
          return result.isInterface() ? agreeable(result) : null;
        });
  }

  @Override
  public boolean acceptsURL(String url) {
    return url.matches("(?s)jdbc:(mysql|mariadb|postgresql):.*");
  }

  @Override
  public DriverPropertyInfo[] getPropertyInfo(String url, Properties properties) {
    return new DriverPropertyInfo[0];
  }

  @Override
  public int getMajorVersion() {
    return 1;
  }

  @Override
  public int getMinorVersion() {
    return 0;
  }

  @Override
  public boolean jdbcCompliant() {
    return false;
  }

  @Override
  public Logger getParentLogger() {
    return Logger.getGlobal();
  }
}
