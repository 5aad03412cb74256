package poolchaos.dubbo;

import com.alibaba.druid.pool.DruidDataSource;
import com.alibaba.dubbo.config.ApplicationConfig;
import com.alibaba.dubbo.config.ProtocolConfig;
import com.alibaba.dubbo.config.RegistryConfig;
import com.alibaba.dubbo.config.spring.ServiceBean;
import com.alibaba.dubbo.rpc.protocol.dubbo.DubboProtocol;
import java.sql.ResultSet;
import java.sql.Statement;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.json.JSONObject;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ApplicationListener;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.event.ContextClosedEvent;
import org.springframework.jdbc.core.JdbcTemplate;

/**
 * The service. On SIGTERM, Spring's hook closes the data source while Dubbo's hook goes on serving
 * calls.
 */
@Configuration
public class Provider {
  static final int PORT = 20880;

  private static JSONObject start;

  /** Takes one object: the protocol's "database", Druid's "settings", and whether it "races". */
  public static void main(String[] arguments) throws InterruptedException {
    start = new JSONObject(arguments[0]);
    new SpringApplicationBuilder(Provider.class).web(false).run();
    new CountDownLatch(1).await();
  }

  @Bean(destroyMethod = "close")
  public DruidDataSource dataSource() throws Exception {
    JSONObject database = start.getJSONObject("database");
    DruidDataSource source = new DruidDataSource();
    JSONObject settings = start.getJSONObject("settings");
    for (String name : settings.keySet()) {
      new poolchaos.driver.Bean(source).set(name, settings.get(name));
    }
    source.setUrl(
        String.format(
            "jdbc:mysql://%s:%d/%s?useSSL=false",
            database.get("host"), database.getInt("port"), database.get("name")));
    source.setUsername(database.getString("user"));
    source.setPassword(database.getString("password"));
    return source;
  }

  @Bean
  public ServiceBean<Statements> service(DruidDataSource source) {
    JdbcTemplate template = new JdbcTemplate(source);
    ServiceBean<Statements> service = new ServiceBean<>();
    service.setApplication(new ApplicationConfig("provider"));
    service.setRegistry(new RegistryConfig(RegistryConfig.NO_AVAILABLE));
    service.setProtocol(new ProtocolConfig("dubbo", PORT));
    service.setInterface(Statements.class);
    service.setRef(
        sql ->
            template.execute(
                (Statement statement) -> {
                  ResultSet rows = statement.execute(sql) ? statement.getResultSet() : null;
                  return rows != null && rows.next() ? rows.getString(1) : null;
                }));
    return service;
  }

  /** The cure: Spring destroys its beans only once Dubbo's hook has stopped the service. */
  @Bean
  public ApplicationListener<ContextClosedEvent> dubboFirst() {
    // Spring 4 cannot tell which events a lambda takes.
    return new ApplicationListener<ContextClosedEvent>() {
      @Override
      public void onApplicationEvent(ContextClosedEvent closing) {
        long giveUp = System.nanoTime() + TimeUnit.MINUTES.toNanos(1);
        while (!start.getBoolean("races")
            && !DubboProtocol.getDubboProtocol().getExporters().isEmpty()
            && System.nanoTime() < giveUp) {
          LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(50));
        }
      }
    };
  }
}
