package poolchaos.jdbc;

import java.io.IOException;
import java.lang.reflect.Field;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.sql.Connection;
import java.util.Properties;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicLong;
import org.json.JSONObject;
import poolchaos.driver.DnsCache;

/** What a JVM that will be saved does before its hello, and what each run from it must undo. */
final class WarmUp {
  private static final String LOOPBACK = "127.0.0.1";

  private WarmUp() {}

  /** Takes the arguments of {@link Main}. It starts no pool, and looks no name up. */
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
      PoolFile.names(PoolLibrary.described(descriptor, new JSONObject(arguments[2])));
      if (database.has("socket")) {
        // Java has had these since 16.
        Object socket =
            Class.forName("java.net.UnixDomainSocketAddress")
                .getMethod("of", String.class)
                .invoke(null, database.getString("socket"));
        logIn(connector, (SocketAddress) socket);
      }
    } catch (Exception | LinkageError e) {
      // This only saves time. Opening the pool will meet the same problem, and report it.
    }
  }

  /**
   * A driver's first login costs far more than its later ones. This one passes the lab's network
   * by.
   */
  private static void logIn(Connector connector, SocketAddress socket) throws Exception {
    Properties account = new Properties();
    account.setProperty("user", connector.user());
    account.setProperty("password", connector.password());
    try (ServerSocketChannel listener =
            ServerSocketChannel.open().bind(new InetSocketAddress(LOOPBACK, 0));
        SocketChannel server = SocketChannel.open(socket)) {
      Thread forwarder = new Thread(() -> forward(listener, server), "warm-up");
      forwarder.start();
      try (Connection connection =
          connector
              .driver()
              .connect(connector.url(LOOPBACK, listener.socket().getLocalPort()), account)) {
        connection.isValid(0);
        Loan loan = new Loan(connection);
        loan.begin(0);
        loan.query("SELECT 1", 0);
        loan.commit();
      }
      forwarder.join(1000);
    }
  }

  private static void forward(ServerSocketChannel listener, SocketChannel server) {
    try (SocketChannel client = listener.accept()) {
      new Thread(() -> copy(server, client), "warm-up").start();
      copy(client, server);
    } catch (IOException over) {
      // The login has failed, and that is told there.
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
