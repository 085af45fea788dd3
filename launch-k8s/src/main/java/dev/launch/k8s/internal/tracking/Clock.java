package dev.launch.k8s.internal.tracking;

import dev.launch.internal.concurrent.Timer;
import dev.launch.k8s.internal.api.Api;
import java.util.concurrent.Future;

/**
 * The time by which runs are judged, and tasks that are due later. Tests put their own in its
 * place.
 */
interface Clock {
  /** Returns epoch milliseconds by the API server's clock. */
  long now();

  /** Runs a short task after a delay, unless the result is cancelled first. */
  Future<?> schedule(long millis, Runnable task);

  default void after(long millis, Runnable task) {
    Future<?> unused = schedule(millis, task);
  }

  static Clock of(Api api, Timer timer) {
    return new Clock() {
      @Override
      public long now() {
        return api.now();
      }

      @Override
      public Future<?> schedule(long millis, Runnable task) {
        return timer.schedule(millis, task);
      }
    };
  }
}
