package poolchaos.jdbc;

import java.io.IOException;
import java.lang.reflect.Field;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.sql.DriverManager;
import java.util.Properties;
import java.util.StringJoiner;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicLong;
import org.json.JSONObject;
import poolchaos.driver.DnsCache;
import poolchaos.driver.Worker;

/** What a JVM that will be saved does before its hello, and what each run from it must undo. */
final class WarmUp {
  private static final String LOOPBACK = "127.0.0.1";
  private static final String POOL = "{max_size: 2, min_idle: 2, timeouts: {statement: 1000}}";

  private WarmUp() {}

  /** Takes the arguments of {@link Main}. It leaves no pool open, and looks no name up. */
  static void run(String[] arguments, JSONObject database) {
    JSONObject descriptor = new JSONObject(arguments[0]);
    try {
      DnsCache.configure(descriptor);
      for (int i = 3; i < arguments.length; i++) {
        Training.loadWhole(arguments[i]);
      }
      Connector connector =
          new Connector(arguments[1], database.put("host", LOOPBACK).put("port", 1));
      Rehearsal.run(connector, false);
      connector.timeouts();
      PoolLibrary library = PoolLibrary.described(descriptor, new JSONObject(arguments[2]));
      PoolFile.names(library);
      if (database.has("socket")) {
        // Java has had these since 16.
        Object socket =
            Class.forName("java.net.UnixDomainSocketAddress")
                .getMethod("of", String.class)
                .invoke(null, database.getString("socket"));
        usePool(library, arguments[1], database, (SocketAddress) socket);
      }
    } catch (Exception | LinkageError e) {
      // This only saves time. Opening the pool will meet the same problem, and report it.
    }
  }

  /** A first pool costs far more than a later one. This one passes the lab's network by. */
  private static void usePool(
      PoolLibrary library, String connector, JSONObject database, SocketAddress socket)
      throws Exception {
    // Pools keep their numbers and their login timeout in these.
    Properties properties = (Properties) System.getProperties().clone();
    try (ServerSocketChannel listener =
        ServerSocketChannel.open().bind(new InetSocketAddress(LOOPBACK, 0))) {
      new Thread(() -> forward(listener, socket), "warm-up").start();
      database.put("port", listener.socket().getLocalPort());
      OpenPool pool =
          new OpenPool(library, new Connector(connector, database), new JSONObject(POOL));
      pool.describe().toString();
      Worker.rehearse(pool, calls());
      pool.close();
    } finally {
      System.setProperties(properties);
      DriverManager.setLoginTimeout(0);
    }
    // Its sessions and threads have ended by then.
    Thread.sleep(1000);
  }

  /** A plain call, and then the other steps with an error among them. */
  private static String calls() {
    JSONObject plain = request("acquire", null);
    plain.append("then", request("query", "SELECT 1")).append("then", request("release", null));
    StringJoiner lines = new StringJoiner("\n").add(plain.toString());
    for (String step : "acquire begin commit begin query rollback release".split(" ")) {
      lines.add(request(step, "SELECT nothing").toString());
    }
    return lines.toString();
  }

  private static JSONObject request(String operation, String sql) {
    return new JSONObject("{id: 1, worker: 0, slot: 0}").put("op", operation).put("sql", sql);
  }

  private static void forward(ServerSocketChannel listener, SocketAddress socket) {
    try {
      while (true) {
        SocketChannel client = listener.accept();
        SocketChannel server = SocketChannel.open(socket);
        new Thread(() -> copy(server, client), "warm-up").start();
        new Thread(() -> copy(client, server), "warm-up").start();
      }
    } catch (IOException over) {
      // The listener has been closed.
    }
  }

  private static void copy(SocketChannel from, SocketChannel to) {
    try (SocketChannel sink = to) {
      for (ByteBuffer bytes = ByteBuffer.allocate(8192); from.read(bytes) >= 0; bytes.clear()) {
        bytes.flip();
        sink.write(bytes);
      }
    } catch (IOException over) {
      // The other direction has ended first.
    }
  }

  /** For threads that begin from now on. HikariCP draws its lifetimes and keepalives from it. */
  static void seed(long seed) throws ReflectiveOperationException {
    Field seeder = ThreadLocalRandom.class.getDeclaredField("seeder");
    seeder.setAccessible(true);
    ((AtomicLong) seeder.get(null)).set(seed);
  }
}
