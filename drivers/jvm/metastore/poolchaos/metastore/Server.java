package poolchaos.metastore;

import java.nio.file.Paths;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hive.metastore.HiveMetaStore;
import org.apache.hadoop.hive.metastore.conf.MetastoreConf;
import org.apache.hadoop.hive.metastore.security.HadoopThriftAuthBridge;

/** The standalone metastore, on an empty Derby database in memory. */
public final class Server {
  private Server() {}

  /** Takes the port. */
  public static void main(String[] arguments) throws Throwable {
    Configuration settings = MetastoreConf.newMetastoreConf();
    settings.set("javax.jdo.option.ConnectionURL", "jdbc:derby:memory:metastore;create=true");
    settings.set("datanucleus.schema.autoCreateAll", "true");
    settings.set("metastore.schema.verification", "false");
    settings.set("metastore.warehouse.dir", Paths.get("warehouse").toAbsolutePath().toString());
    // The defaults of these two are classes of Hive's query engine.
    settings.set(
        "metastore.expression.proxy",
        "org.apache.hadoop.hive.metastore.DefaultPartitionExpressionProxy");
    settings.set(
        "metastore.task.threads.always",
        "org.apache.hadoop.hive.metastore.events.EventCleanerTask");
    HiveMetaStore.startMetaStore(
        Integer.parseInt(arguments[0]), HadoopThriftAuthBridge.getBridge(), settings);
  }
}
