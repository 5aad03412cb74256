package poolchaos.r2dbc;

import io.r2dbc.spi.Connection;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.TimeoutException;
import org.json.JSONObject;
import org.reactivestreams.Publisher;
import poolchaos.driver.Application;
import poolchaos.driver.Failure;
import poolchaos.driver.Lease;
import poolchaos.driver.Sockets;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * One call's operations. Each is waited for, under Reactor's timeout() if there is a statement
 * timeout.
 */
final class Subscriptions implements Lease {
  private final Connection connection;
  private final long statementMillis;

  Subscriptions(Connection connection, long statementMillis) {
    this.connection = connection;
    this.statementMillis = statementMillis;
  }

  @Override
  public void locate(JSONObject reply) {
    reactor.netty.Connection socket = Sockets.find(connection, reactor.netty.Connection.class);
    if (socket == null) {
      Application.giveUp(
          "cannot find the socket of a " + connection.getClass() + " of this version");
    } else {
      Sockets.describe(socket.channel().localAddress(), socket.channel().remoteAddress(), reply);
    }
  }

  @Override
  public String query(String statement, long timeoutMillis) {
    Mono<Optional<Object>> first =
        Flux.from(connection.createStatement(statement).execute())
            .concatMap(
                result ->
                    result.map(
                        (row, columns) ->
                            Optional.<Object>ofNullable(
                                columns.getColumnMetadatas().isEmpty() ? null : row.get(0))))
            .reduce((earlier, later) -> earlier)
            .defaultIfEmpty(Optional.empty());
    return await(first, timeoutMillis > 0 ? timeoutMillis : statementMillis)
        .map(Object::toString)
        .orElse(null);
  }

  @Override
  public void begin() {
    await(connection.beginTransaction(), statementMillis);
  }

  @Override
  public void commit() {
    await(connection.commitTransaction(), statementMillis);
  }

  @Override
  public void rollBack() {
    await(connection.rollbackTransaction(), statementMillis);
  }

  /** It is not cancelled, which would leave the connection borrowed. */
  @Override
  public void giveBack() {
    await(Mono.from(connection.close()).cache(), statementMillis);
  }

  private static <T> T await(Publisher<T> work, long millis) {
    return (millis > 0 ? Mono.from(work).timeout(Duration.ofMillis(millis)) : Mono.from(work))
        .block();
  }

  @Override
  public JSONObject describeFailure(Throwable failure, String operation, long elapsedMillis) {
    return R2dbcAdapter.describe(failure)
        .put(
            "layer",
            Failure.find(failure, TimeoutException.class::isInstance) != null ? "statement" : null);
  }
}
