package dev.launch.k8s.internal.tracking;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import com.google.gson.JsonObject;
import dev.launch.Health;
import dev.launch.LaunchException;
import dev.launch.SubmittedRun;
import dev.launch.internal.concurrent.Durations;
import dev.launch.internal.concurrent.Threads;
import dev.launch.internal.concurrent.Timer;
import dev.launch.internal.errors.Failures;
import dev.launch.internal.run.RunRegistry;
import dev.launch.internal.status.Healths;
import dev.launch.k8s.internal.kind.Kind;
import dev.launch.k8s.internal.model.Workload;
import dev.launch.k8s.internal.watch.WatchLoop;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A runner's monitor: one set of watches for each namespace, or one for all.
 *
 * <p>Locks are taken in this order: {@link #users}, a {@link Feeds} or a {@link Scope}, a run, a
 * listener's queue. A {@link Feed}'s may be taken under any of them. No request is made under a
 * lock.
 */
public final class Tracker extends RunRegistry {
  private static final Logger log = LoggerFactory.getLogger(Tracker.class);

  /**
   * A program that runs one thing after another should not have its watches started anew each time.
   */
  private static final long IDLE_MILLIS = 60_000;

  final Cluster cluster;
  final Clock clock;
  final ThreadPoolExecutor workers = Threads.pool("worker", 3);

  /** Asks the rules about runs with many pods. */
  final ThreadPoolExecutor wideRules = Threads.pool("wide-rules", 1);

  /** Bounds the threads that follow the logs of failing runs. */
  final Semaphore logFollowers = new Semaphore(32);

  /** For users' calls. */
  final Steps steps;

  final WorkloadControls controls;

  /** For the workers. */
  final Steps backgroundSteps;

  final WorkloadControls backgroundControls;

  private final Map<String, Scope> scopes = new ConcurrentHashMap<>();
  private final Set<String> warned = ConcurrentHashMap.newKeySet();
  private final AtomicBoolean stale = new AtomicBoolean();

  /**
   * How many calls are under way that need a watch. Its lock also makes starting and retiring
   * watches take turns.
   */
  @GuardedBy("users")
  private final Map<Watched, Integer> users = new HashMap<>();

  private final Set<Scope> dueForRetiring = ConcurrentHashMap.newKeySet();

  /** What retired watches have counted, since the counters only rise. */
  private volatile Health retired = Health.fresh(Map.of());

  private record Watched(Scope scope, Kind kind) {}

  public Tracker(Cluster cluster) {
    this(cluster, timer -> Clock.of(cluster.api(), timer));
  }

  Tracker(Cluster cluster, Function<Timer, Clock> clocks) {
    this.cluster = cluster;
    clock = clocks.apply(timer());
    controls = new WorkloadControls(cluster);
    steps = new Steps(cluster);
    backgroundControls = new WorkloadControls(cluster.inBackground());
    backgroundSteps = new Steps(cluster.inBackground());
  }

  /** Starts the watches for the namespaces and kinds that the builder named. */
  public void followConfigured() {
    for (String namespace : cluster.namespaces()) {
      cluster.followed().forEach(kind -> scope(namespace).feeds.follow(kind));
    }
  }

  private Scope scope(String namespace) {
    checkOpen();
    Scope scope =
        scopes.computeIfAbsent(
            cluster.namespaces().contains(Cluster.ALL_NAMESPACES)
                ? Cluster.ALL_NAMESPACES
                : namespace,
            name -> new Scope(this, name));
    if (isClosed()) {
      scope.feeds.close();
    }
    return scope;
  }

  /**
   * Waits until runs of this kind can be watched, so that none is created that we cannot see, and
   * then does the work. If that gives no run, watches that nothing else needs are retired.
   */
  public @Nullable SubmittedRun whileWatching(
      String namespace, Kind kind, Supplier<@Nullable SubmittedRun> work) {
    Watched watched;
    synchronized (users) {
      watched = new Watched(scope(namespace), kind);
      users.merge(watched, 1, Integer::sum);
    }
    SubmittedRun run = null;
    try {
      watched.scope().feeds.follow(kind);
      watched
          .scope()
          .feeds
          .awaitReady(
              List.of(kind),
              System.nanoTime() + MILLISECONDS.toNanos(cluster.api().deadlineMillis()));
      run = work.get();
      return run;
    } catch (TimeoutException e) {
      throw Failures.timedOut(e);
    } catch (InterruptedException e) {
      throw Failures.interrupted(e);
    } finally {
      synchronized (users) {
        users.computeIfPresent(watched, (key, count) -> count == 1 ? null : count - 1);
      }
      if (run == null) {
        retireUnused(watched.scope());
      }
    }
  }

  /** Looks for watches to retire off the caller's thread, which may be one of theirs. */
  void retireUnusedSoon(Scope scope) {
    workers.execute(() -> retireUnused(scope));
  }

  /**
   * Notes that a run has left the cluster, and may have been the last that its watches were for.
   */
  void released(Scope scope, Kind kind) {
    if (!cluster.isConfigured(scope.namespace, kind) && dueForRetiring.add(scope)) {
      clock.after(
          IDLE_MILLIS,
          () -> {
            dueForRetiring.remove(scope);
            retireUnusedSoon(scope);
          });
    }
  }

  /** Ends the watches that the builder did not ask for, and that no run or call needs. */
  private void retireUnused(Scope scope) {
    List<Feed> unused = new ArrayList<>();
    boolean wholeScope;
    synchronized (users) {
      for (Kind kind : scope.feeds.kinds()) {
        if (!cluster.isConfigured(scope.namespace, kind)
            && !users.containsKey(new Watched(scope, kind))
            && !scope.hasRunOf(kind)) {
          unused.addAll(scope.feeds.unfollow(kind));
        }
      }
      wholeScope =
          scope.feeds.kinds().isEmpty()
              && !cluster.namespaces().contains(scope.namespace)
              && users.keySet().stream().noneMatch(watched -> watched.scope() == scope)
              && scopes.remove(scope.namespace, scope);
      if (wholeScope) {
        unused.addAll(scope.feeds.all());
      }
      retired =
          Healths.combine(
              Stream.concat(Stream.of(retired), unused.stream().map(Feed::health)).toList(),
              List.of());
    }
    if (wholeScope) {
      scope.feeds.close();
    }
    unused.forEach(feed -> feed.ifStarted(WatchLoop::close));
    watchConnected();
  }

  /** Returns the run of an object that we made or found, whether or not its watch has shown it. */
  public SubmittedRun adopt(Kind kind, JsonObject object, List<String> warnings) {
    cluster.kinds().markUsed(kind);
    Workload workload = cluster.toRecord(kind, object);
    TrackedRun run = scope(workload.namespace()).adopt(workload, warnings);
    checkOpen();
    return workload.verdict() != null || workload.status().hasEnded() ? settled(run) : run;
  }

  /** Gives a run that has ended a moment to reach its verdict, so that its status is final. */
  private static SubmittedRun settled(TrackedRun run) {
    try {
      run.await(Duration.ofSeconds(5));
    } catch (TimeoutException e) {
      log.debug("Run '{}' is still stopping", run.id());
    } catch (InterruptedException e) {
      throw Failures.interrupted(e);
    }
    return run;
  }

  @Override
  public void awaitSynced(Duration timeout) throws InterruptedException, TimeoutException {
    long deadline = System.nanoTime() + Durations.bounded(timeout).toNanos();
    followConfigured();
    LaunchException forbidden = null;
    for (Scope scope : scopes.values()) {
      try {
        scope.feeds.awaitReady(scope.feeds.kinds(), deadline);
      } catch (LaunchException e) {
        forbidden = e; // the other namespaces still get to be complete
      }
    }
    if (forbidden != null) {
      throw forbidden;
    }
  }

  @Override
  public Health health() {
    List<Feed> feeds =
        scopes.values().stream().flatMap(scope -> scope.feeds.all().stream()).toList();
    List<Feed> required = feeds.stream().filter(Feed::isRequired).toList();
    // One that failed explains those that wait for it.
    List<Feed> failed = required.stream().filter(feed -> feed.problem() != null).toList();
    return Healths.combine(
        Stream.concat(Stream.of(retired), feeds.stream().map(Feed::health)).toList(),
        (failed.isEmpty() ? required : failed).stream().map(Feed::health).toList());
  }

  void watchFailed(LaunchException problem) {
    if (problem.isRetryable()) {
      cluster.api().sawOutage();
    }
    if (stale.compareAndSet(false, true)) {
      log.warn("Statuses may be stale until the watch catches up. {}", problem.getMessage());
    }
  }

  void watchConnected() {
    if (stale.get() && health().isFresh() && stale.compareAndSet(true, false)) {
      log.info("The watches have caught up");
    }
  }

  void warnOnce(String topic, String message) {
    if (warned.add(topic)) {
      log.warn("{}", message);
    }
  }

  @Override
  public void close() {
    super.close();
    cluster.api().close();
    workers.shutdownNow();
    wideRules.shutdownNow();
    scopes.values().forEach(scope -> scope.feeds.close());
  }
}
