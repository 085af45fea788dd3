package dev.launch.k8s.internal.tracking;

import dev.launch.LaunchException;
import dev.launch.internal.errors.Failures;
import dev.launch.k8s.internal.api.Resource;
import dev.launch.k8s.internal.kind.Kind;
import dev.launch.k8s.internal.rules.Evidence;
import dev.launch.k8s.internal.rules.View;
import dev.launch.k8s.internal.watch.WatchLoop;
import dev.launch.k8s.watch.WatchHandler;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;

/**
 * The watches of one scope, started in order. Pods come first, so that a run's first status is
 * right. Then come workloads. Events and other watches that also show other people's objects come
 * last, since only known workloads tell which of those are ours.
 */
final class Feeds {
  private static final long RETRY_MILLIS = 5000;
  private static final int FAILURES_BEFORE_WARNING = 10;

  private final Tracker tracker;
  private final Cluster cluster;
  private final Scope scope;
  private final String namespace;
  private final Readiness readiness;
  private final Feed pods = new Feed("pods", true);
  private final Feed events = new Feed("Events", false);
  private final Feed kueue = new Feed("Kueue's Workloads", false);
  private final Map<Kind, Feed> workloads = new ConcurrentHashMap<>();
  private final Map<String, Feed> labelledPods = new ConcurrentHashMap<>();

  private final AtomicBoolean retryScheduled = new AtomicBoolean();
  private volatile long lastCatchUp;
  private volatile boolean kueueWanted;
  private volatile boolean closed;

  Feeds(Tracker tracker, Scope scope, String namespace) {
    this.tracker = tracker;
    this.cluster = tracker.cluster;
    this.scope = scope;
    this.namespace = namespace;
    readiness = new Readiness(tracker);
  }

  /**
   * Returns how far the watches of this kind can be trusted. A failing watch of another kind does
   * not count.
   */
  View view(Kind kind) {
    long freshSince = 1;
    boolean afterOutage = false;
    for (Feed feed :
        new Feed[] {
          pods,
          workloads.get(kind),
          kind.podLabel().isEmpty() ? pods : labelledPods.get(kind.podLabel())
        }) {
      if (feed == null || !(feed.state() instanceof Feed.Connected connected)) {
        return view(0, true);
      }
      freshSince = Math.max(freshSince, connected.since());
      afterOutage |= connected.afterOutage();
    }
    return view(freshSince, afterOutage);
  }

  private View view(long freshSince, boolean afterOutage) {
    return new View(
        tracker.clock.now(),
        freshSince,
        afterOutage,
        cluster.startGracePeriod().toMillis(),
        cluster.missingImagePeriod().toMillis());
  }

  List<Kind> kinds() {
    return List.copyOf(workloads.keySet());
  }

  List<Feed> all() {
    List<Feed> all = new ArrayList<>(List.of(pods, events, kueue));
    all.addAll(workloads.values());
    all.addAll(labelledPods.values());
    return all;
  }

  void follow(Kind kind) {
    if (workloads.putIfAbsent(kind, new Feed(kind.kind(), true)) == null) {
      advance();
    }
  }

  /** Takes out the feeds that only this kind needs, and returns them for the caller to close. */
  synchronized List<Feed> unfollow(Kind kind) {
    List<Feed> unused = new ArrayList<>(Stream.ofNullable(workloads.remove(kind)).toList());
    if (workloads.keySet().stream().noneMatch(other -> other.podLabel().equals(kind.podLabel()))) {
      Stream.ofNullable(labelledPods.remove(kind.podLabel())).forEach(unused::add);
    }
    unused.forEach(Feed::retire);
    readiness.changed();
    return unused;
  }

  /** Kueue is watched only once a run may be in its hands. */
  void wantKueue() {
    if (!kueueWanted) {
      kueueWanted = true;
      tracker.workers.execute(this::advance);
    }
  }

  /** Starts each watch whose turn has come. */
  private synchronized void advance() {
    if (closed) {
      return;
    }
    if (pods.tryBegin()) {
      start(pods, Source.pods(cluster, scope));
    }
    workloads.forEach(
        (kind, feed) -> {
          if (pods.hasListed() && feed.tryBegin()) {
            tracker.workers.execute(() -> startWorkloads(kind, feed));
          }
          String label = kind.podLabel();
          if (feed.hasListed() && !label.isEmpty()) {
            Feed labelled = labelledPods.computeIfAbsent(label, key -> new Feed("pods", true));
            if (labelled.tryBegin()) {
              start(labelled, Source.labelledPods(cluster, scope, label));
            }
          }
        });
    if (workloads.values().stream().anyMatch(feed -> feed.hasListed())) {
      if (events.tryBegin()) {
        start(events, Source.events(scope));
      }
      if (kueueWanted && kueue.tryBegin()) {
        tracker.workers.execute(this::startKueue);
      }
    }
  }

  private void startWorkloads(Kind kind, Feed feed) {
    try {
      start(feed, Source.workloads(cluster, scope, kind));
    } catch (LaunchException e) {
      retryLater(feed, e);
    }
  }

  private void startKueue() {
    try {
      Resource resource = cluster.discovery().kueueWorkloads();
      if (resource == null) {
        kueueWanted = false;
        kueue.failed(Failures.invalid("Kueue is not installed"), true);
        readiness.changed();
      } else {
        start(kueue, Source.admissions(resource, scope));
      }
    } catch (LaunchException e) {
      retryLater(kueue, e);
    }
  }

  private void retryLater(Feed feed, LaunchException problem) {
    failed(feed, problem, true);
    if (retryScheduled.compareAndSet(false, true)) {
      tracker.clock.after(
          RETRY_MILLIS,
          () -> {
            retryScheduled.set(false);
            advance();
          });
    }
  }

  private synchronized <T> void start(Feed feed, Source<T> source) {
    if (!closed && !(feed.state() instanceof Feed.Retired)) {
      feed.started(source.watch(cluster, namespace, new Handler<>(feed, source.sink())));
    }
  }

  private final class Handler<T> implements WatchHandler<T> {
    private final Feed feed;
    private final Source.Sink<T> sink;

    Handler(Feed feed, Source.Sink<T> sink) {
      this.feed = feed;
      this.sink = sink;
    }

    @Override
    public void updated(T object) {
      sink.accept(object, Evidence.Departure.NONE, feed.isConnected());
    }

    @Override
    public void deleted(T object) {
      sink.accept(object, Evidence.Departure.DELETED, true);
    }

    @Override
    public void vanished(T lastSeen) {
      sink.accept(lastSeen, Evidence.Departure.VANISHED, false);
    }

    @Override
    public void listed() {
      if (feed.listed() && workloads.containsValue(feed)) {
        // List these again: what they showed of this kind's runs was ignored while we did not know
        // the runs.
        Stream.concat(Stream.of(events, kueue), labelledPods.values().stream())
            .forEach(other -> other.ifStarted(WatchLoop::relist));
      }
      advance();
    }

    @Override
    public void connected() {
      feed.connected(tracker.clock.now());
      readiness.changed();
      tracker.watchConnected();
    }

    @Override
    public void failed(LaunchException problem) {
      Feeds.this.failed(feed, problem, false);
    }
  }

  private void failed(Feed feed, LaunchException problem, boolean toStart) {
    int inARow = feed.failed(problem, toStart);
    readiness.changed();
    if (closed || inARow == 0 || tracker.isClosed()) {
      return;
    }
    if (feed.isRequired()) {
      tracker.watchFailed(problem);
      tracker.retireUnusedSoon(scope);
    } else if (!Failures.isInconclusive(problem) || inARow == FAILURES_BEFORE_WARNING) {
      tracker.warnOnce(
          feed + namespace, "Statuses will say less without " + feed + ". " + problem.getMessage());
    }
  }

  /** Reconnects the required watches, in case one has gone silent. At most once in two seconds. */
  void catchUp() {
    long now = tracker.clock.now();
    if (Math.abs(now - lastCatchUp) > 2000) {
      lastCatchUp = now;
      all().stream()
          .filter(feed -> feed.isRequired() && feed.isConnected())
          .forEach(feed -> feed.ifStarted(WatchLoop::reconnect));
    }
  }

  void relistLabelledPods() {
    labelledPods.values().forEach(feed -> feed.ifStarted(WatchLoop::relist));
  }

  /** Waits until the watches for these kinds have connected, or fails if they may not. */
  void awaitReady(List<Kind> kinds, long deadline) throws InterruptedException, TimeoutException {
    // An earlier refusal may have been mended since, so it is put to the test again.
    for (Feed feed : needed(kinds)) {
      if (feed.refusal() != null) {
        feed.clearTrouble();
        feed.ifStarted(WatchLoop::reconnect);
        advance();
      }
    }
    readiness.await(() -> closed ? List.of() : needed(kinds), deadline);
  }

  private List<Feed> needed(List<Kind> kinds) {
    List<Feed> needed = new ArrayList<>(List.of(pods));
    for (Kind kind : kinds) {
      Stream.of(workloads.get(kind), labelledPods.get(kind.podLabel()))
          .filter(Objects::nonNull)
          .forEach(needed::add);
    }
    needed.add(events);
    if (kueueWanted) {
      needed.add(kueue);
    }
    return needed;
  }

  void close() {
    synchronized (this) {
      closed = true;
    }
    readiness.changed();
    all().forEach(feed -> feed.ifStarted(WatchLoop::close));
  }
}
