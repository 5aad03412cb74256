package poolchaos.driver;

import java.lang.reflect.Field;
import java.lang.reflect.Proxy;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketAddress;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import org.json.JSONObject;

/**
 * Finds the socket under a pooled connection by reading private fields. A socket factory would
 * change how the library connects, and asking the server would change what it sends.
 */
public final class Sockets {
  /** The fields that lead inwards, in pools and then in drivers. None leads to another loan. */
  private static final Set<String> LINKS =
      new HashSet<>(
          Arrays.asList(
              "delegate",
              "conn",
              "connection",
              "thisAsProxy",
              "currentConnection",
              "currentClient",
              "session",
              "protocol",
              "socketConnection",
              "mysqlSocket",
              "io",
              "mysqlConnection",
              "client",
              "socket",
              "queryExecutor",
              "protoConnection",
              "pgStream"));

  private static final ClassValue<List<Field>> LINKS_OF =
      new ClassValue<List<Field>>() {
        @Override
        protected List<Field> computeValue(Class<?> type) {
          List<Field> links = new ArrayList<>();
          for (Class<?> each = type; each != null; each = each.getSuperclass()) {
            for (Field field : each.getDeclaredFields()) {
              if (LINKS.contains(field.getName()) && Reflection.opens(field)) {
                links.add(field);
              }
            }
          }
          return links;
        }
      };

  private static volatile boolean foundAny;

  private Sockets() {}

  /** Adds a field of one pool's own, before the first search. */
  public static void follow(String link) {
    LINKS.add(link);
  }

  /** Adds port and peer, unless the pool lent a dead connection that has let go of its socket. */
  public static void describe(Object connection, JSONObject reply) {
    Socket socket = find(connection, Socket.class);
    if (socket != null && socket.getInetAddress() != null) {
      foundAny = true;
      reply
          .put("port", socket.getLocalPort())
          .put("peer", socket.getInetAddress().getHostAddress());
    } else if (!foundAny) {
      Application.giveUp(
          "cannot find the socket of a " + connection.getClass() + " of this version");
    }
  }

  /** The first object of that type that the links lead to, or null. */
  public static <T> T find(Object connection, Class<T> type) {
    try {
      return search(connection, type, Collections.newSetFromMap(new IdentityHashMap<>()));
    } catch (IllegalAccessException e) {
      throw new AssertionError("only accessible fields are links", e);
    }
  }

  /** Adds port and peer, if both ends are known. */
  public static void describe(SocketAddress local, SocketAddress remote, JSONObject reply) {
    if (local instanceof InetSocketAddress && remote instanceof InetSocketAddress) {
      reply
          .put("port", ((InetSocketAddress) local).getPort())
          .put("peer", ((InetSocketAddress) remote).getAddress().getHostAddress());
    }
  }

  private static <T> T search(Object object, Class<T> type, Set<Object> seen)
      throws IllegalAccessException {
    if (object == null || !seen.add(object)) {
      return null;
    }
    if (type.isInstance(object)) {
      return type.cast(object);
    }
    if (Proxy.isProxyClass(object.getClass())) {
      return search(Proxy.getInvocationHandler(object), type, seen);
    }
    for (Field link : LINKS_OF.get(object.getClass())) {
      T found = search(link.get(object), type, seen);
      if (found != null) {
        return found;
      }
    }
    return null;
  }
}
