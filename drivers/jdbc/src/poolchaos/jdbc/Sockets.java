package poolchaos.jdbc;

import java.lang.reflect.Field;
import java.lang.reflect.Proxy;
import java.net.Socket;
import java.sql.Connection;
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
final class Sockets {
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
  static void follow(String link) {
    LINKS.add(link);
  }

  /** Adds port and peer, unless the pool lent a dead connection that has let go of its socket. */
  static void describe(Connection connection, JSONObject reply) throws IllegalAccessException {
    Socket socket = search(connection, Collections.newSetFromMap(new IdentityHashMap<>()));
    if (socket != null && socket.getInetAddress() != null) {
      foundAny = true;
      reply
          .put("port", socket.getLocalPort())
          .put("peer", socket.getInetAddress().getHostAddress());
    } else if (!foundAny) {
      Main.giveUp("cannot find the socket of a " + connection.getClass() + " of this version");
    }
  }

  private static Socket search(Object object, Set<Object> seen) throws IllegalAccessException {
    if (object == null || !seen.add(object)) {
      return null;
    }
    if (object instanceof Socket) {
      return (Socket) object;
    }
    if (Proxy.isProxyClass(object.getClass())) {
      return search(Proxy.getInvocationHandler(object), seen);
    }
    for (Field link : LINKS_OF.get(object.getClass())) {
      Socket socket = search(link.get(object), seen);
      if (socket != null) {
        return socket;
      }
    }
    return null;
  }
}
