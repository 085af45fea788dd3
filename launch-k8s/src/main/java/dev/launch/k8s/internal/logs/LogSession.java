package dev.launch.k8s.internal.logs;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.launch.LaunchException;
import dev.launch.LogLine;
import dev.launch.LogOptions;
import dev.launch.Subscription;
import dev.launch.internal.concurrent.Threads;
import dev.launch.internal.errors.Failures;
import dev.launch.internal.logs.LogSource;
import dev.launch.internal.status.Causes;
import dev.launch.k8s.internal.api.Api;
import dev.launch.k8s.internal.api.Lifetime;
import dev.launch.k8s.internal.api.Refusal;
import dev.launch.k8s.internal.model.Pod;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** One stream of a run's logs: finds its containers, and gives each a reader. */
public final class LogSession implements LogSource {
  private static final ThreadFactory READERS = Threads.virtual("logs");

  /** So many streams that follow may have a large queue at one time, which bounds the heap. */
  private static final Semaphore LARGE_QUEUES = new Semaphore(16);

  private static final int MAX_READERS_OF_ENDED = 8;

  final Api api;
  final RunPods run;
  final LogOptions options;
  final boolean follow;
  final Lifetime lifetime = new Lifetime();

  private final Map<String, Position> resumeFrom;
  private final Map<String, ContainerLog> sources = new ConcurrentHashMap<>();
  private final LineQueue queue;
  private final ReentrantLock lock = new ReentrantLock();
  private final Condition runChanged = lock.newCondition();
  private final Subscription observing;

  /** The UIDs of the pods that had gone when the stream was opened, and so are no part of it. */
  private final Set<String> deletedBefore;

  /** The containers that have ended, and wait for a reader. */
  private final Deque<ContainerLog> ended = new ArrayDeque<>();

  private int readersOfEnded;

  /** The containers of a stream that does not follow, until its first line is asked for. */
  private List<ContainerLog> unstarted = List.of();

  /** Gets the lines in place of the queue, when the caller's own thread reads them. */
  private @Nullable Consumer<? super LogLine> direct;

  private Cursor cursor;
  private int readers;
  private long changes;

  /** Whether a task is looking for new containers, or the constructor still is. */
  private boolean discovering = true;

  private boolean runEnded;

  public LogSession(Api api, RunPods run, LogOptions options, boolean follow) {
    this.api = api;
    this.run = run;
    this.options = options;
    this.follow = follow;
    queue = new LineQueue(follow ? LARGE_QUEUES : new Semaphore(0), () -> api.pause(0));
    cursor = Cursor.parse(options.cursor().orElse(null));
    resumeFrom = cursor.positions();
    observing = run.observe(this::changed);
    deletedBefore = run.deletedPods().stream().map(Pod::uid).collect(Collectors.toSet());
    List<ContainerLog> first = newSources(run.pods(), true);
    if (follow) {
      first.forEach(this::follow);
      start(this::discover);
    } else {
      runEnded = true;
      unstarted = first;
      if (first.isEmpty()) {
        queue.end(null);
      }
    }
  }

  /**
   * Runs after each change of the run, apart from the caller, so that a short-lived pod is read
   * even while the caller is busy.
   */
  private void discover() {
    for (boolean again = true; again; ) {
      long seen = changeCount();
      boolean over = run.hasEnded();
      List<Pod> pods = run.pods();
      newSources(pods, false).forEach(this::follow);
      // A pod that came and went between two looks still gets a reader, which flags the gap.
      newSources(run.deletedPods(), false).forEach(this::follow);
      if (over) {
        sources.values().forEach(ContainerLog::runEnded);
        pods.forEach(this::flagIfItMayYetStart);
      }
      again =
          locked(
              () -> {
                runEnded = over;
                discovering = !over && changes != seen;
                return discovering;
              });
    }
  }

  /** A slow node may start a deleted pod's program after its run's end, or not yet have said so. */
  private void flagIfItMayYetStart(Pod pod) {
    Pod.Container main = pod.mainContainer();
    if (pod.killAt() != 0
        && !pod.hasStarted()
        && !pod.node().isEmpty()
        && options.includes(pod.name(), main.name())
        && !Causes.neverStarted(run.status())) {
      start(new ContainerLog(this, pod, main, null, false)::flagLoss);
    }
  }

  private <T> T locked(Supplier<T> action) {
    lock.lock();
    try {
      return action.get();
    } finally {
      lock.unlock();
    }
  }

  private void whileLocked(Runnable action) {
    lock.lock();
    try {
      action.run();
    } finally {
      lock.unlock();
    }
  }

  private List<ContainerLog> newSources(List<Pod> pods, boolean atOpening) {
    List<ContainerLog> found = new ArrayList<>();
    for (Pod pod : pods) {
      for (Pod.Container container : pod.containers()) {
        String source = Cursor.source(pod.uid(), container.name());
        // Our own init container prints only why it failed, and the verdict has that.
        if (container.hasStarted()
            && !container.prepares()
            && options.includes(pod.name(), container.name())
            && !deletedBefore.contains(pod.uid())
            && !sources.containsKey(source)) {
          ContainerLog log =
              new ContainerLog(this, pod, container, resumeFrom.get(source), atOpening);
          sources.put(source, log);
          found.add(log);
        }
      }
    }
    return found;
  }

  /** Gives a container that may go on a thread of its own. Those that have ended share a few. */
  private void follow(ContainerLog log) {
    if (log.mayGoOn()) {
      start(log::read);
      return;
    }
    whileLocked(
        () -> {
          ended.add(log);
          if (readersOfEnded < MAX_READERS_OF_ENDED) {
            readersOfEnded++;
            start(this::readEnded);
          }
        });
  }

  private void readEnded() throws InterruptedException {
    for (Optional<ContainerLog> next = nextEnded(); next.isPresent(); next = nextEnded()) {
      ContainerLog log = next.get();
      if (!log.readUntilTrouble()) {
        // A container on a node that does not answer must not keep a reader from the others.
        whileLocked(() -> ended.add(log));
      }
    }
  }

  private Optional<ContainerLog> nextEnded() {
    return locked(
        () -> {
          readersOfEnded -= ended.isEmpty() ? 1 : 0;
          return Optional.ofNullable(ended.poll());
        });
  }

  private interface Task {
    void run() throws InterruptedException;
  }

  private void start(List<ContainerLog> logs) {
    start(
        () -> {
          for (ContainerLog log : logs) {
            log.read();
          }
        });
  }

  private void start(Task task) {
    whileLocked(() -> readers++);
    try {
      READERS.newThread(() -> perform(task)).start();
    } catch (OutOfMemoryError noThread) {
      finished(Refusal.explain("read logs", noThread));
    }
  }

  private void perform(Task task) {
    LaunchException problem = null;
    try {
      task.run();
    } catch (InterruptedException e) {
      problem = Failures.interrupted(e);
    } catch (RuntimeException | Error e) {
      problem = e instanceof LaunchException known ? known : Refusal.explain("read logs", e);
    } finally {
      finished(problem);
    }
  }

  private void finished(@Nullable LaunchException problem) {
    whileLocked(
        () -> {
          readers--;
          if (problem != null || (runEnded && readers == 0)) {
            queue.end(problem);
          }
        });
  }

  private void changed() {
    whileLocked(
        () -> {
          changes++;
          runChanged.signalAll();
          if (!discovering && !runEnded && !lifetime.isOver()) {
            discovering = true;
            start(this::discover);
          }
        });
  }

  long changeCount() {
    return locked(() -> changes);
  }

  void awaitChange(long seen, long millis) throws InterruptedException {
    lock.lock();
    try {
      for (long left = MILLISECONDS.toNanos(millis);
          changes == seen && !lifetime.isOver() && left > 0; ) {
        left = runChanged.awaitNanos(left);
      }
    } finally {
      lock.unlock();
    }
  }

  /** Blocks while the caller is behind, which holds back only this stream's own connections. */
  void deliver(LogLine.Builder line, String source, Position position) throws InterruptedException {
    if (direct == null) {
      queue.add(() -> withCursor(line, source, position));
    } else if (!lifetime.isOver()) {
      direct.accept(withCursor(line, source, position));
    }
  }

  private LogLine withCursor(LogLine.Builder line, String source, Position position) {
    cursor = cursor.with(source, position);
    return line.cursor(cursor::toString).build();
  }

  @Override
  public @Nullable LogLine next() throws InterruptedException {
    List<ContainerLog> logs = follow ? List.of() : locked(this::takeUnstarted);
    if (!logs.isEmpty()) {
      start(logs);
    }
    return queue.take();
  }

  private List<ContainerLog> takeUnstarted() {
    List<ContainerLog> logs = unstarted;
    unstarted = List.of();
    return logs;
  }

  /** A caller that wants every line of a stream that does not follow needs no second thread. */
  @Override
  public void drainTo(Consumer<? super LogLine> action) throws InterruptedException {
    List<ContainerLog> logs = locked(this::takeUnstarted);
    if (logs.isEmpty()) {
      LogSource.super.drainTo(action);
      return;
    }
    direct = action;
    for (ContainerLog log : logs) {
      log.read();
    }
  }

  @Override
  public void close() {
    queue.close();
    lifetime.close();
    sources.values().forEach(ContainerLog::close);
    observing.close();
    whileLocked(runChanged::signalAll);
  }
}
