package poolchaos.metastore;

import java.net.SocketTimeoutException;
import java.util.Collections;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.apache.commons.pool.BasePoolableObjectFactory;
import org.apache.commons.pool.impl.GenericObjectPool;
import org.apache.hadoop.hive.metastore.api.ThriftHiveMetastore.Client;
import org.apache.thrift.TException;
import org.apache.thrift.protocol.TBinaryProtocol;
import org.apache.thrift.transport.TSocket;
import org.apache.thrift.transport.TTransportException;
import org.json.JSONObject;
import poolchaos.driver.Adapter;
import poolchaos.driver.Asked;
import poolchaos.driver.Bean;
import poolchaos.driver.Effective;
import poolchaos.driver.Failure;
import poolchaos.driver.Lease;
import poolchaos.driver.Lender;
import poolchaos.driver.Reflection;
import poolchaos.driver.Sockets;

/**
 * Commons Pool 1.x, holding the metastore's Thrift clients. A query is the name of a method that
 * takes nothing.
 */
public final class MetastoreAdapter implements Adapter {
  @Override
  public List<String> engines(String connector) {
    return Collections.singletonList("metastore");
  }

  @Override
  public Lender open(JSONObject database, Asked asked) {
    asked.translate("max_size", "settings", "maxActive");
    asked.translate("min_idle", "settings", "minIdle");
    asked.translate("timeouts.acquire", "settings", "maxWait");
    Clients clients =
        new Clients(database, (int) asked.take("timeouts.socket"), asked.takeDefect("leak_socket"));
    asked.refuseTheRest("this pool");
    GenericObjectPool<Client> pool = new GenericObjectPool<>(clients);
    asked.applyTo(new Bean(pool), "settings");
    return new Open(pool, clients.timeoutMillis);
  }

  private static TSocket transport(Client client) {
    return (TSocket) client.getInputProtocol().getTransport();
  }

  private static final class Clients extends BasePoolableObjectFactory<Client> {
    /**
     * Where they would be after 30 idle minutes in a real service: out of a young collection's
     * reach.
     */
    private final Queue<Client> leaked = new ConcurrentLinkedQueue<>();

    private final JSONObject database;
    private final int timeoutMillis;
    private final boolean leaks;

    Clients(JSONObject database, int timeoutMillis, boolean leaks) {
      this.database = database;
      this.timeoutMillis = timeoutMillis;
      this.leaks = leaks;
    }

    @Override
    public Client makeObject() throws TException {
      TSocket socket =
          new TSocket(database.getString("host"), database.getInt("port"), timeoutMillis);
      socket.open();
      return new Client(new TBinaryProtocol(socket));
    }

    /** In spite of its name, shutdown() is only a remote call. */
    @Override
    public void destroyObject(Client client) throws TException {
      try {
        client.shutdown();
      } finally {
        if (leaks) {
          leaked.add(client);
        } else {
          transport(client).close();
        }
      }
    }
  }

  private static final class Open implements Lender {
    private final GenericObjectPool<Client> pool;
    private final int socketMillis;

    Open(GenericObjectPool<Client> pool, int socketMillis) {
      this.pool = pool;
      this.socketMillis = socketMillis;
    }

    @Override
    public JSONObject describe() {
      return new Effective()
          .sizes(pool.getMaxActive(), pool.getMinIdle())
          .settings(new Bean(pool))
          .timeout("acquire", pool.getMaxWait())
          .timeout("connect", socketMillis)
          .timeout("socket", socketMillis)
          .describe();
    }

    @Override
    public Lease borrow() throws Exception {
      return new Calls(pool, pool.borrowObject());
    }

    @Override
    public JSONObject describeFailure(Throwable failure, long elapsedMillis) {
      boolean waited = Failure.waitedForCommonsPool(failure);
      return Failure.describe(failure)
          .put("layer", waited ? "acquire" : timedOut(failure) ? "connect" : null);
    }

    @Override
    public void close() throws Exception {
      pool.close();
    }
  }

  private static boolean timedOut(Throwable failure) {
    return Failure.find(failure, SocketTimeoutException.class::isInstance) != null;
  }

  private static final class Calls implements Lease {
    private final GenericObjectPool<Client> pool;
    private final Client client;
    private boolean isBroken;

    Calls(GenericObjectPool<Client> pool, Client client) {
      this.pool = pool;
      this.client = client;
    }

    @Override
    public void locate(JSONObject reply) {
      Sockets.describe(transport(client).getSocket(), reply);
    }

    @Override
    public String query(String statement, long timeoutMillis) throws Exception {
      try {
        return String.valueOf(Reflection.call(client, statement));
      } catch (TTransportException e) {
        isBroken = true;
        throw e;
      }
    }

    @Override
    public void giveBack() throws Exception {
      if (isBroken) {
        pool.invalidateObject(client);
      } else {
        pool.returnObject(client);
      }
    }

    @Override
    public JSONObject describeFailure(Throwable failure, String operation, long elapsedMillis) {
      return Failure.describe(failure).put("layer", timedOut(failure) ? "socket" : null);
    }
  }
}
