package dev.launch.k8s.internal.tracking;

import dev.launch.Health;
import dev.launch.LaunchException;
import dev.launch.internal.util.Failures;
import dev.launch.k8s.internal.watch.WatchLoop;
import java.time.Instant;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One watch of a scope, and how far it has got. It may be started later than it is made. */
final class Feed {
  private final String subject;
  private final boolean required;
  private final Instant created = Instant.now();
  private volatile @Nullable WatchLoop watch;
  volatile boolean claimed;
  volatile boolean retired;
  volatile boolean listed;
  volatile boolean connected;
  volatile long connectedAt;
  volatile boolean hadOutage;
  volatile boolean retryScheduled;
  volatile @Nullable LaunchException problem;

  /** Only the thread that reports the feed's failures uses this. */
  int failuresInARow;

  /** A feed is required if verdicts cannot be trusted without it. */
  Feed(String subject, boolean required) {
    this.subject = subject;
    this.required = required;
  }

  boolean isRequired() {
    return required;
  }

  void started(WatchLoop started) {
    watch = started;
  }

  void ifStarted(Consumer<WatchLoop> action) {
    WatchLoop current = watch;
    if (current != null) {
      action.accept(current);
    }
  }

  /** Returns what keeps a required feed from working until someone changes the cluster. */
  @Nullable LaunchException refusal() {
    LaunchException last = problem;
    return required && last != null && !last.isRetryable() ? last : null;
  }

  void checkAllowed() {
    LaunchException refusal = refusal();
    if (refusal != null) {
      throw Failures.again(refusal);
    }
  }

  /** One that fails is waited for only if it is required, and has never shown anything. */
  boolean isReady() {
    return connected || (problem != null && (listed || !required));
  }

  Health health() {
    WatchLoop current = watch;
    LaunchException last = problem;
    return current != null
        ? current.health()
        : Health.stale(
            created,
            last != null
                ? String.valueOf(last.getMessage())
                : "The watch of " + subject + " has not started",
            Map.of());
  }

  @Override
  public String toString() {
    return subject;
  }
}
