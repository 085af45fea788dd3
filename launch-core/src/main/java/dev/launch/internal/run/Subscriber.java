package dev.launch.internal.run;

import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.launch.RunListener;
import dev.launch.RunStatus;
import dev.launch.Subscription;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One listener's registration. It keeps each run's calls in order, and its backlog bounded. */
final class Subscriber implements Subscription {
  private static final Logger log = LoggerFactory.getLogger(Subscriber.class);
  private static final int BACKLOG_PER_RUN = 64;

  /** Bounds the threads that one blocking listener can hold. */
  private static final int CALLS_AT_ONCE = 32;

  private final RunListener listener;
  private final Executor executor;
  private final Consumer<Subscriber> onClose;

  /** Has an entry for each run that is ready or in a call. */
  @GuardedBy("this")
  private final Map<AbstractRun, Deque<RunStatus>> backlog = new HashMap<>();

  @GuardedBy("this")
  private final Deque<AbstractRun> ready = new ArrayDeque<>();

  @GuardedBy("this")
  private @Nullable Set<AbstractRun> toldDuringReplay = new HashSet<>();

  @GuardedBy("this")
  private int calls;

  @GuardedBy("this")
  private boolean closed;

  Subscriber(RunListener listener, Executor executor, Consumer<Subscriber> onClose) {
    this.listener = requireNonNull(listener);
    this.executor = executor;
    this.onClose = onClose;
  }

  synchronized void replay(AbstractRun run, RunStatus status) {
    if (toldDuringReplay == null || !toldDuringReplay.contains(run)) {
      offer(run, status);
    }
  }

  synchronized void replayed() {
    toldDuringReplay = null;
  }

  synchronized void offer(AbstractRun run, RunStatus status) {
    if (closed) {
      return;
    }
    if (toldDuringReplay != null) {
      toldDuringReplay.add(run);
    }
    Deque<RunStatus> waiting = backlog.get(run);
    if (waiting == null) {
      waiting = new ArrayDeque<>(2);
      backlog.put(run, waiting);
      ready.add(run);
    } else if (waiting.size() == BACKLOG_PER_RUN) {
      waiting.remove();
    }
    waiting.add(status);
    startCalls();
  }

  @GuardedBy("this")
  private void startCalls() {
    while (calls < CALLS_AT_ONCE && !ready.isEmpty()) {
      calls++;
      AbstractRun run = ready.remove();
      executor.execute(() -> call(run));
    }
  }

  private void call(AbstractRun run) {
    RunStatus status = next(run);
    try {
      if (status != null) {
        listener.onStatus(run, status);
      }
    } catch (RuntimeException | Error e) {
      log.warn("A listener failed on run '{}'", run.id(), e);
    } finally {
      called(run);
    }
  }

  private synchronized @Nullable RunStatus next(AbstractRun run) {
    Deque<RunStatus> waiting = backlog.get(run);
    return waiting == null ? null : waiting.poll();
  }

  private synchronized void called(AbstractRun run) {
    calls--;
    Deque<RunStatus> waiting = backlog.get(run);
    if (waiting == null || waiting.isEmpty()) {
      backlog.remove(run);
    } else {
      ready.add(run);
    }
    startCalls();
  }

  @Override
  public void close() {
    synchronized (this) {
      closed = true;
      backlog.clear();
      ready.clear();
    }
    onClose.accept(this);
  }
}
