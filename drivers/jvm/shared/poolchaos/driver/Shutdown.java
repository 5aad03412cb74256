package poolchaos.driver;

import java.util.HashSet;
import java.util.Set;

/** Ends the JVM through its own shutdown hooks, which it starts together, as on SIGTERM. */
final class Shutdown {
  private final Set<Integer> inFlight = new HashSet<>();

  synchronized void callIsInFlight(int worker) {
    inFlight.add(worker);
  }

  synchronized void callEnded(int worker) {
    inFlight.remove(worker);
    notifyAll();
  }

  /** In a race the pool has a hook of its own; otherwise the draining hook closes it last. */
  void begin(boolean race, Runnable closePool, Runnable done) {
    Runtime runtime = Runtime.getRuntime();
    if (race) {
      runtime.addShutdownHook(new Thread(() -> finish(closePool, done, true), "close-pool"));
      runtime.addShutdownHook(new Thread(this::drain, "drain"));
    } else {
      runtime.addShutdownHook(new Thread(() -> finish(closePool, done, false), "drain"));
    }
    new Thread(() -> System.exit(0), "exit").start();
  }

  private void finish(Runnable closePool, Runnable done, boolean closeFirst) {
    if (closeFirst) {
      closePool.run();
      drain();
    } else {
      drain();
      closePool.run();
    }
    done.run();
  }

  /** The harness limits this wait: it closes the driver when the run is over. */
  private synchronized void drain() {
    try {
      while (!inFlight.isEmpty()) {
        wait();
      }
    } catch (InterruptedException e) {
      Application.giveUp("interrupted while calls were in flight");
    }
  }
}
