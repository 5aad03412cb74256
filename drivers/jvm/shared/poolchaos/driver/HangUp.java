package poolchaos.driver;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;

/** What a library connects to when it rehearses, so that its first real call loads few classes. */
public final class HangUp {
  private HangUp() {}

  /** A listener of this process, on loopback, that closes every connection until it is closed. */
  public static ServerSocket server() throws IOException {
    ServerSocket server =
        new ServerSocket(0, 0, InetAddress.getByAddress(new byte[] {127, 0, 0, 1}));
    Runnable hangUp =
        () -> {
          try {
            while (true) {
              server.accept().close();
            }
          } catch (IOException closed) {
            // The rehearsal is over.
          }
        };
    new Thread(hangUp, "rehearsal").start();
    return server;
  }
}
