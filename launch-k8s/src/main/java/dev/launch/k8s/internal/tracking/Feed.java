package dev.launch.k8s.internal.tracking;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.launch.Health;
import dev.launch.LaunchException;
import dev.launch.internal.errors.Failures;
import dev.launch.k8s.internal.watch.WatchLoop;
import java.time.Instant;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One watch of a scope, and how far it has got. Its lock is the innermost: it calls nothing while
 * it has it.
 */
final class Feed {
  /** The furthest that a feed has ever got. */
  enum Progress {
    NOTHING,
    LISTED,
    CONNECTED
  }

  /** The latest failure, and how many there have been since the feed was last connected. */
  record Trouble(LaunchException problem, int count) {}

  /** Unstarted, then Connecting and Connected in turn, and at last Retired. */
  sealed interface State {}

  /** Its turn has not come, or it could not be started and will be tried again. */
  record Unstarted(@Nullable Trouble trouble) implements State {}

  /** It is being started, or its watch is listing or coming back from a failure. */
  record Connecting(Progress progress, @Nullable Trouble trouble) implements State {}

  /** Its watch is up to date. */
  record Connected(long since, boolean afterOutage) implements State {}

  /** Nothing needs it any more. */
  record Retired() implements State {}

  private final String subject;
  private final boolean required;
  private final Instant created = Instant.now();

  @GuardedBy("this")
  private State state = new Unstarted(null);

  @GuardedBy("this")
  private @Nullable WatchLoop watch;

  /** A feed is required if verdicts cannot be trusted without it. */
  Feed(String subject, boolean required) {
    this.subject = subject;
    this.required = required;
  }

  boolean isRequired() {
    return required;
  }

  synchronized State state() {
    return state;
  }

  /**
   * Takes an unstarted feed to Connecting. Returns whether it did, and so whether the caller must
   * start it.
   */
  synchronized boolean tryBegin() {
    if (state instanceof Unstarted unstarted) {
      state = new Connecting(Progress.NOTHING, unstarted.trouble());
      return true;
    }
    return false;
  }

  synchronized void started(WatchLoop started) {
    watch = started;
  }

  /**
   * Notes a failure, and returns how many there have been in a row, or 0 if the feed is retired.
   */
  synchronized int failed(LaunchException problem, boolean toStart) {
    if (state instanceof Retired) {
      return 0;
    }
    Trouble before = trouble();
    Trouble now = new Trouble(problem, before == null ? 1 : before.count() + 1);
    state = toStart ? new Unstarted(now) : new Connecting(progress(), now);
    return now.count();
  }

  /** Notes a whole list, and returns whether it was the first. */
  synchronized boolean listed() {
    if (state instanceof Connecting connecting && connecting.progress() == Progress.NOTHING) {
      state = new Connecting(Progress.LISTED, connecting.trouble());
      return true;
    }
    return false;
  }

  synchronized void connected(long now) {
    if (state instanceof Connecting connecting) {
      state = new Connected(now, connecting.progress() == Progress.CONNECTED);
    }
  }

  /** Forgets a refusal, so that callers wait for the next try. */
  synchronized void clearTrouble() {
    if (state instanceof Connecting connecting) {
      state = new Connecting(connecting.progress(), null);
    } else if (state instanceof Unstarted) {
      state = new Unstarted(null);
    }
  }

  synchronized void retire() {
    state = new Retired();
  }

  private synchronized Progress progress() {
    return state instanceof Connecting connecting
        ? connecting.progress()
        : state instanceof Connected ? Progress.CONNECTED : Progress.NOTHING;
  }

  private synchronized @Nullable Trouble trouble() {
    return state instanceof Connecting connecting
        ? connecting.trouble()
        : state instanceof Unstarted unstarted ? unstarted.trouble() : null;
  }

  boolean hasListed() {
    return progress() != Progress.NOTHING;
  }

  boolean isConnected() {
    return state() instanceof Connected;
  }

  @Nullable LaunchException problem() {
    Trouble trouble = trouble();
    return trouble == null ? null : trouble.problem();
  }

  private synchronized @Nullable WatchLoop watch() {
    return watch;
  }

  void ifStarted(Consumer<WatchLoop> action) {
    WatchLoop current = watch();
    if (current != null) {
      action.accept(current);
    }
  }

  /** Returns what keeps a required feed from working until someone changes the cluster. */
  @Nullable LaunchException refusal() {
    LaunchException last = problem();
    return required && last != null && !last.isRetryable() ? last : null;
  }

  void checkAllowed() {
    LaunchException refusal = refusal();
    if (refusal != null) {
      throw Failures.again(refusal);
    }
  }

  /**
   * Returns whether callers need wait no longer. They wait for a failing feed only if it is
   * required and has never listed.
   */
  synchronized boolean isReady() {
    return isConnected() || (problem() != null && (hasListed() || !required));
  }

  Health health() {
    WatchLoop current = watch();
    LaunchException last = problem();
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
