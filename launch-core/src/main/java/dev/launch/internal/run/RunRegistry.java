package dev.launch.internal.run;

import static java.util.Objects.requireNonNull;

import dev.launch.Health;
import dev.launch.RunListener;
import dev.launch.RunMonitor;
import dev.launch.RunStatus;
import dev.launch.SubmittedRun;
import dev.launch.Subscription;
import dev.launch.internal.concurrent.Threads;
import dev.launch.internal.concurrent.Timer;
import dev.launch.internal.errors.Failures;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;

/** The runs of one runner, and their listeners. Subclasses say how fresh they are. */
public class RunRegistry implements RunMonitor {
  private final Set<AbstractRun> runs = ConcurrentHashMap.newKeySet();

  /** Runs with no final status yet, though no longer listed: closing must release their waiters. */
  private final Set<AbstractRun> unlisted = ConcurrentHashMap.newKeySet();

  private final List<Subscriber> subscribers = new CopyOnWriteArrayList<>();
  private final Timer timer = new Timer("timer");
  private final Dispatcher dispatcher = new Dispatcher("listener", timer);

  /** Apart from the listeners, so that a future never waits behind one. */
  private final Dispatcher completions = new Dispatcher("completion", timer);

  private final ThreadPoolExecutor logReaders = Threads.pool("log-reader", 8);
  private volatile boolean closed;

  public final Timer timer() {
    return timer;
  }

  /** Returns the threads that read logs on the runner's own account, as for a stall timeout. */
  public final Executor logReaders() {
    return logReaders;
  }

  @Override
  public final Collection<SubmittedRun> runs() {
    return List.copyOf(runs);
  }

  @Override
  public void awaitSynced(Duration timeout) throws InterruptedException, TimeoutException {
    checkOpen();
  }

  @Override
  public Health health() {
    return Health.fresh(Map.of());
  }

  @Override
  public final Subscription subscribe(RunListener listener) {
    checkOpen();
    Subscriber subscriber = new Subscriber(listener, dispatcher, subscribers::remove);
    subscribers.add(subscriber);
    runs.forEach(run -> run.replayTo(subscriber));
    subscriber.replayed();
    return subscriber;
  }

  @Override
  public final Subscription subscribe(SubmittedRun run, RunListener listener) {
    checkOpen();
    requireNonNull(listener);
    AbstractRun own = unwrap(run);
    Subscriber subscriber =
        new Subscriber(
            (same, status) -> listener.onStatus(run, status), dispatcher, own::unsubscribe);
    subscriber.replayed();
    own.subscribe(subscriber);
    return subscriber;
  }

  /**
   * Returns our own run. One that a runner around this one has wrapped is found by its reference.
   */
  private AbstractRun unwrap(SubmittedRun run) {
    Optional<AbstractRun> found =
        run instanceof AbstractRun own
            ? Optional.of(own).filter(candidate -> candidate.belongsTo(this))
            : Stream.concat(runs.stream(), unlisted.stream())
                .filter(own -> own.id().equals(run.id()) && own.ref().equals(run.ref()))
                .findAny();
    return found.orElseThrow(
        () -> new IllegalArgumentException("Run '" + run.id() + "' belongs to another runner"));
  }

  final void published(AbstractRun run, RunStatus status, boolean first) {
    if (first) {
      runs.add(run);
    }
    if (status.state().isFinal()) {
      unlisted.remove(run);
    }
    for (Subscriber subscriber : subscribers) {
      subscriber.offer(run, status);
    }
  }

  final void remove(AbstractRun run, boolean ended) {
    if (!ended) {
      unlisted.add(run);
    }
    runs.remove(run);
  }

  final Executor callbacks() {
    return completions;
  }

  public final boolean isClosed() {
    return closed;
  }

  public final void checkOpen() {
    if (closed) {
      throw Failures.closed();
    }
  }

  /** Releases all who wait for a run. */
  public void close() {
    closed = true;
    runs.forEach(AbstractRun::release);
    unlisted.forEach(AbstractRun::release);
    dispatcher.close();
    completions.close();
    timer.close();
    logReaders.shutdownNow();
  }
}
