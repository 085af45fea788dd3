package dev.launch.k8s.internal.tracking;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.launch.LaunchException;
import java.util.List;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;

/** Lets callers wait until watches have connected. */
final class Readiness {
  private final Tracker tracker;

  Readiness(Tracker tracker) {
    this.tracker = tracker;
  }

  synchronized void changed() {
    notifyAll();
  }

  /**
   * Waits for the feeds, whose list may grow meanwhile.
   *
   * @throws LaunchException if one that is required is refused, or the runner is closed
   */
  synchronized void await(Supplier<List<Feed>> needed, long deadline)
      throws InterruptedException, TimeoutException {
    while (true) {
      tracker.checkOpen();
      List<Feed> feeds = needed.get();
      feeds.forEach(Feed::checkAllowed);
      Feed pending = feeds.stream().filter(feed -> !feed.isReady()).findFirst().orElse(null);
      if (pending == null) {
        return;
      }
      if (deadline - System.nanoTime() <= 0) {
        throw new TimeoutException(
            pending.health().problem().orElse("The watch of " + pending + " is not ready"));
      }
      NANOSECONDS.timedWait(this, deadline - System.nanoTime());
    }
  }
}
