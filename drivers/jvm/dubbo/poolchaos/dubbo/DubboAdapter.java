package poolchaos.dubbo;

import com.alibaba.druid.pool.DruidDataSource;
import com.alibaba.dubbo.config.ApplicationConfig;
import com.alibaba.dubbo.config.ReferenceConfig;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Paths;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.json.JSONObject;
import poolchaos.driver.Adapter;
import poolchaos.driver.Asked;
import poolchaos.driver.Bean;
import poolchaos.driver.Effective;
import poolchaos.driver.Lease;
import poolchaos.driver.Lender;
import poolchaos.driver.Refusal;

/**
 * The consumer. It starts the {@link Provider} in a JVM of its own, and makes one remote call for
 * each statement.
 */
public final class DubboAdapter implements Adapter {
  @Override
  public List<String> engines(String connector) {
    return Arrays.asList("mariadb", "mysql");
  }

  @Override
  public List<String> capabilities() {
    return Collections.singletonList("shutdown");
  }

  @Override
  public boolean rehearses() {
    return false;
  }

  @Override
  public Lender open(JSONObject database, Asked asked) throws Exception {
    asked.translate("max_size", "settings", "maxActive");
    asked.refuseTheRest("this service");
    if (!asked.group("connection").isEmpty()) {
      throw new Refusal("connection: this service has only Druid's \"settings\"");
    }
    DruidDataSource alike = new DruidDataSource();
    asked.applyTo(new Bean(alike), "settings");
    JSONObject start =
        new JSONObject()
            .put("database", database)
            .put("settings", asked.group("settings"))
            .put("races", asked.races());
    Process provider =
        new ProcessBuilder(
                Paths.get(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-XX:-UsePerfData",
                "-cp",
                System.getProperty("java.class.path"),
                Provider.class.getName(),
                start.toString())
            .inheritIO()
            .start();
    awaitPort(provider);
    ReferenceConfig<Statements> reference = new ReferenceConfig<>();
    reference.setApplication(new ApplicationConfig("consumer"));
    reference.setInterface(Statements.class);
    reference.setUrl("dubbo://127.0.0.1:" + Provider.PORT);
    // Dubbo's own default of a second would hide what the pool does.
    reference.setTimeout((int) TimeUnit.DAYS.toMillis(1));
    reference.setRetries(0);
    return new Service(
        provider,
        reference.get(),
        new Effective().sizes(0, alike.getMinIdle()).timeout("acquire", alike.getMaxWait()));
  }

  /** The harness's start limit ends this wait. */
  private static void awaitPort(Process provider) throws Exception {
    while (!provider.waitFor(100, TimeUnit.MILLISECONDS)) {
      try {
        new Socket(InetAddress.getLoopbackAddress(), Provider.PORT).close();
        return;
      } catch (IOException notYet) {
        // It is still starting.
      }
    }
    throw new IOException("the provider exited with status " + provider.exitValue());
  }

  /** A call holds no connection between its statements, so it needs no lease of its own. */
  private static final class Service implements Lender, Lease {
    private final Process provider;
    private final Statements statements;
    private final Effective effective;

    Service(Process provider, Statements statements, Effective effective) {
      this.provider = provider;
      this.statements = statements;
      this.effective = effective;
    }

    @Override
    public JSONObject describe() {
      return effective.describe();
    }

    @Override
    public Lease borrow() {
      return this;
    }

    @Override
    public void locate(JSONObject reply) {}

    @Override
    public String query(String statement, long timeoutMillis) {
      return statements.run(statement);
    }

    @Override
    public void giveBack() {}

    @Override
    public JSONObject describeFailure(Throwable failure, long elapsedMillis) {
      // What Dubbo cannot rebuild on this side comes as the text of a stack trace.
      return new JSONObject().put("message", failure.toString().split("\n")[0]);
    }

    /** The provider's own hooks decide what is closed when. */
    @Override
    public boolean closesAtOnce() {
      return true;
    }

    @Override
    public void close() throws InterruptedException {
      provider.destroy();
      provider.waitFor(2, TimeUnit.MINUTES);
    }
  }
}
