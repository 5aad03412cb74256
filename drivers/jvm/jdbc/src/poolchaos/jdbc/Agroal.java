package poolchaos.jdbc;

import io.agroal.api.AgroalDataSource;
import io.agroal.api.configuration.AgroalConnectionPoolConfiguration.ConnectionValidator;
import io.agroal.api.configuration.AgroalDataSourceConfiguration.DataSourceImplementation;
import io.agroal.api.configuration.supplier.AgroalConnectionFactoryConfigurationSupplier;
import io.agroal.api.configuration.supplier.AgroalConnectionPoolConfigurationSupplier;
import io.agroal.api.configuration.supplier.AgroalDataSourceConfigurationSupplier;
import io.agroal.api.exceptionsorter.MySQLExceptionSorter;
import io.agroal.api.exceptionsorter.PostgreSQLExceptionSorter;
import io.agroal.api.security.NamePrincipal;
import io.agroal.api.security.SimplePassword;
import java.lang.reflect.Method;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import poolchaos.driver.Bean;
import poolchaos.driver.Reflection;

/** Agroal, set up as Quarkus does it, but with no transaction manager. */
final class Agroal extends PoolLibrary {
  /** Each is null in the versions that lack it. */
  private static final Method VALIDATE_ON_BORROW =
      method(AgroalConnectionPoolConfigurationSupplier.class, "validateOnBorrow", boolean.class);

  private static final Method NETWORK_TIMEOUT =
      method(AgroalConnectionFactoryConfigurationSupplier.class, "networkTimeout", Duration.class);
  private static final Method SQL_VALIDATOR =
      method(ConnectionValidator.class, "sqlValidator", String.class, int.class);

  private volatile AgroalDataSource pool;

  Agroal() {
    super(new Bean(defaults()));
  }

  private static Map<String, Object> defaults() {
    Map<String, Object> values = new HashMap<>();
    Arrays.asList("url", "username", "password", "driverClassName", "initialSql", "validationQuery")
        .forEach(name -> values.put(name, ""));
    Arrays.asList("minSize", "initialSize", "validationQueryTimeout")
        .forEach(name -> values.put(name, 0));
    Arrays.asList("idleValidationTimeout", "leakTimeout", "maxLifetime", "loginTimeout")
        .forEach(name -> values.put(name, 0L));
    values.put("maxSize", 50);
    values.put("acquisitionTimeout", 5 * SECONDS);
    values.put("validationTimeout", 120 * SECONDS);
    values.put("reapTimeout", 300 * SECONDS);
    values.put("flushOnClose", false);
    values.put("poolingEnabled", true);
    if (VALIDATE_ON_BORROW != null) {
      values.put("validateOnBorrow", false);
    }
    if (NETWORK_TIMEOUT != null) {
      values.put("networkTimeout", 0L);
    }
    return values;
  }

  @Override
  void start() throws Exception {
    AgroalDataSourceConfigurationSupplier source = new AgroalDataSourceConfigurationSupplier();
    if (!flag("poolingEnabled")) {
      source.dataSourceImplementation(DataSourceImplementation.AGROAL_POOLLESS);
    }
    AgroalConnectionPoolConfigurationSupplier options =
        source
            .connectionPoolConfiguration()
            .minSize((int) settings.number("minSize"))
            .maxSize((int) settings.number("maxSize"))
            .initialSize((int) settings.number("initialSize"))
            .acquisitionTimeout(duration("acquisitionTimeout"))
            .validationTimeout(duration("validationTimeout"))
            .idleValidationTimeout(duration("idleValidationTimeout"))
            .reapTimeout(duration("reapTimeout"))
            .leakTimeout(duration("leakTimeout"))
            .maxLifetime(duration("maxLifetime"))
            .flushOnClose(flag("flushOnClose"))
            .connectionValidator(validator())
            .exceptionSorter(
                text("url").startsWith("jdbc:postgresql:")
                    ? new PostgreSQLExceptionSorter()
                    : new MySQLExceptionSorter());
    AgroalConnectionFactoryConfigurationSupplier factory =
        options
            .connectionFactoryConfiguration()
            .jdbcUrl(text("url"))
            .connectionProviderClassName(text("driverClassName"))
            .principal(new NamePrincipal(text("username")))
            .credential(new SimplePassword(text("password")))
            .initialSql(text("initialSql"))
            .loginTimeout(duration("loginTimeout"));
    if (VALIDATE_ON_BORROW != null) {
      Reflection.call(options, VALIDATE_ON_BORROW, flag("validateOnBorrow"));
    }
    if (NETWORK_TIMEOUT != null) {
      Reflection.call(factory, NETWORK_TIMEOUT, duration("networkTimeout"));
    }
    pool = AgroalDataSource.from(source);
  }

  private ConnectionValidator validator() throws Exception {
    String sql = text("validationQuery");
    int seconds = (int) settings.number("validationQueryTimeout");
    if (!sql.isEmpty() && SQL_VALIDATOR != null) {
      return (ConnectionValidator) Reflection.call(null, SQL_VALIDATOR, sql, seconds);
    }
    return connection -> {
      try (Statement statement = sql.isEmpty() ? null : connection.createStatement()) {
        if (statement == null) {
          return connection.isValid(seconds);
        }
        statement.setQueryTimeout(seconds);
        statement.execute(sql);
        return true;
      } catch (SQLException e) {
        return false;
      }
    };
  }

  @Override
  boolean isAcquireTimeout(Throwable failure) {
    return says(failure, "cquisition timeout");
  }

  @Override
  Map<String, Long> limits(Connector connector) throws Exception {
    Map<String, Long> limits = super.limits(connector);
    if (settings.number("networkTimeout") > 0) {
      limits.put("socket", settings.number("networkTimeout"));
    }
    return limits;
  }

  @Override
  Connection borrow() throws Exception {
    return pool.getConnection();
  }

  @Override
  void close() {
    pool.close();
  }

  private String text(String name) {
    return (String) settings.get(name);
  }

  private boolean flag(String name) {
    return (Boolean) settings.get(name);
  }

  private Duration duration(String name) {
    return Duration.ofMillis(settings.number(name));
  }

  private static Method method(Class<?> type, String name, Class<?>... parameters) {
    try {
      return type.getMethod(name, parameters);
    } catch (NoSuchMethodException older) {
      return null;
    }
  }
}
