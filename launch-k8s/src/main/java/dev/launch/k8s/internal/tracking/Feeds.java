package dev.launch.k8s.internal.tracking;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.launch.LaunchException;
import dev.launch.internal.Failures;
import dev.launch.k8s.internal.api.Resource;
import dev.launch.k8s.status.internal.Admission;
import dev.launch.k8s.status.internal.Evidence;
import dev.launch.k8s.status.internal.Kind;
import dev.launch.k8s.status.internal.Marks;
import dev.launch.k8s.status.internal.Moment;
import dev.launch.k8s.status.internal.Notice;
import dev.launch.k8s.status.internal.Pod;
import dev.launch.k8s.status.internal.PodReader;
import dev.launch.k8s.status.internal.Workload;
import dev.launch.k8s.status.internal.WorkloadReader;
import dev.launch.k8s.watch.ObjectReader;
import dev.launch.k8s.watch.ResumingWatch;
import dev.launch.k8s.watch.WatchHandler;
import dev.launch.k8s.watch.internal.Readers;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeoutException;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The watches of one scope. Pods are listed first, so that a run's first status is right. Then come
 * workloads, and last what can only be told from strangers once the workloads are known.
 */
final class Feeds {
  private static final long RETRY_MILLIS = 5000;

  private final Tracker tracker;
  private final Cluster cluster;
  private final Scope scope;
  private final String namespace;
  private final Feed pods = new Feed("pods", true);
  private final Feed events = new Feed("Events", false);
  private final Feed kueue = new Feed("Kueue's Workloads", false);
  private final Map<Kind, Feed> workloads = new ConcurrentHashMap<>();
  private final Map<String, Feed> labelledPods = new ConcurrentHashMap<>();

  private volatile long lastCatchUp;
  private volatile boolean kueueWanted;
  private boolean closed;

  Feeds(Tracker tracker, Scope scope, String namespace) {
    this.tracker = tracker;
    this.cluster = tracker.cluster;
    this.scope = scope;
    this.namespace = namespace;
  }

  /** Only the watches of a run's own kind count, so that one which fails holds up no other. */
  Moment moment(Kind kind) {
    long freshSince = 1;
    boolean afterOutage = false;
    for (Feed feed :
        new Feed[] {
          pods,
          workloads.get(kind),
          kind.podLabel().isEmpty() ? pods : labelledPods.get(kind.podLabel())
        }) {
      freshSince =
          feed == null || !feed.connected || freshSince == 0
              ? 0
              : Math.max(freshSince, feed.connectedAt);
      afterOutage |= feed != null && feed.hadOutage;
    }
    return new Moment(
        cluster.api().now(), freshSince, afterOutage, cluster.startGracePeriod().toMillis());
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

  /** Kueue is watched only once a run may be in its hands. */
  void wantKueue() {
    if (!kueueWanted) {
      kueueWanted = true;
      tracker.workers.execute(this::advance);
    }
  }

  /** Starts each watch whose turn has come. */
  private synchronized void advance() {
    if (claim(pods)) {
      start(pods, Resource.PODS, cluster.ownerSelector(), podReader(""), scope::pod, pod -> true);
    }
    workloads.forEach(
        (kind, feed) -> {
          if (pods.listed && claim(feed)) {
            tracker.workers.execute(() -> startWorkloads(kind, feed));
          }
          String label = kind.podLabel();
          if (feed.listed && !label.isEmpty()) {
            Feed labelled = labelledPods.computeIfAbsent(label, key -> new Feed("pods", true));
            if (claim(labelled)) {
              start(
                  labelled,
                  Resource.PODS,
                  label + ",!" + Marks.OWNER,
                  podReader(label),
                  scope::labelledPod,
                  pod -> scope.knows(pod.key()));
            }
          }
        });
    if (workloads.values().stream().anyMatch(feed -> feed.listed)) {
      if (claim(events)) {
        start(
            events,
            Resource.EVENTS,
            "",
            Readers.of(Notice::read, Notice::uid, Notice::resourceVersion),
            scope::notice,
            notice -> false);
      }
      if (kueueWanted && claim(kueue)) {
        tracker.workers.execute(this::startKueue);
      }
    }
  }

  private boolean claim(Feed feed) {
    boolean free = !feed.claimed && !closed;
    feed.claimed = true;
    return free;
  }

  private void startWorkloads(Kind kind, Feed feed) {
    try {
      WorkloadReader reader = new WorkloadReader(kind);
      start(
          feed,
          cluster.resource(kind),
          cluster.ownerSelector(),
          Readers.of(
              reader::read,
              Workload::uid,
              Workload::resourceVersion,
              reader.unusedKeys().toArray(String[]::new)),
          scope::workload,
          workload -> true);
    } catch (LaunchException e) {
      retryLater(feed, e);
    }
  }

  private void startKueue() {
    try {
      Resource resource = cluster.discovery().kueueWorkloads();
      if (resource == null) {
        kueue.problem = Failures.invalid("Kueue is not installed");
        kueueWanted = false;
        kueue.claimed = false;
        changed();
      } else {
        start(
            kueue,
            resource,
            "",
            Readers.of(Admission::read, Admission::uid, Admission::resourceVersion),
            scope::admission,
            admission -> false);
      }
    } catch (LaunchException e) {
      retryLater(kueue, e);
    }
  }

  private void retryLater(Feed feed, LaunchException problem) {
    failed(feed, problem);
    feed.claimed = false;
    if (!feed.retryScheduled) {
      feed.retryScheduled = true;
      tracker
          .timer()
          .after(
              RETRY_MILLIS,
              () -> {
                feed.retryScheduled = false;
                advance();
              });
    }
  }

  /** Hears of one object. {@code live} is false for what a list showed. */
  interface Sink<T> {
    void accept(T object, Evidence.Departure departure, boolean live);
  }

  private ObjectReader<Pod> podReader(String keyLabel) {
    Set<String> mains =
        cluster.kinds().all().stream()
            .map(Kind::mainContainer)
            .filter(name -> !name.isEmpty())
            .collect(Collectors.toSet());
    return Readers.of(
        new PodReader(keyLabel, mains)::read,
        Pod::uid,
        Pod::resourceVersion,
        PodReader.UNUSED_KEYS.toArray(String[]::new));
  }

  private synchronized <T> void start(
      Feed feed,
      Resource resource,
      String labels,
      ObjectReader<T> reader,
      Sink<T> sink,
      Predicate<T> keep) {
    if (closed) {
      return;
    }
    ResumingWatch.Builder watch =
        ResumingWatch.builder(cluster.client(), resource.apiVersion(), resource.plural())
            .namespace(namespace)
            .requestTimeout(Duration.ofMillis(cluster.api().requestMillis()));
    if (!labels.isEmpty()) {
      watch.labelSelector(labels);
    }
    if (resource.equals(Resource.EVENTS)) {
      watch.fieldSelector("type=Warning");
    }
    feed.started(watch.start(reader, new Handler<>(feed, sink), keep));
  }

  private final class Handler<T> implements WatchHandler<T> {
    private final Feed feed;
    private final Sink<T> sink;

    Handler(Feed feed, Sink<T> sink) {
      this.feed = feed;
      this.sink = sink;
    }

    @Override
    public void updated(T object) {
      sink.accept(object, Evidence.Departure.NONE, feed.connected);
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
      boolean first = !feed.listed;
      feed.listed = true;
      if (first && workloads.containsValue(feed)) {
        // What they showed of this kind's runs so far was dropped as strangers.
        Stream.concat(Stream.of(events, kueue), labelledPods.values().stream())
            .forEach(other -> other.ifStarted(ResumingWatch::relist));
      }
      advance();
    }

    @Override
    public void connected() {
      feed.problem = null;
      feed.connectedAt = cluster.api().now();
      feed.connected = true;
      changed();
      tracker.regainedSight();
    }

    @Override
    public void failed(LaunchException problem) {
      Feeds.this.failed(feed, problem);
    }
  }

  private void failed(Feed feed, LaunchException problem) {
    feed.hadOutage |= feed.connected;
    feed.connected = false;
    feed.problem = problem;
    changed();
    if (tracker.isClosed()) {
      return;
    }
    if (feed.isRequired()) {
      tracker.lostSight(problem);
    } else if (!problem.isRetryable()) {
      tracker.warnOnce(
          feed + namespace, "Statuses will say less without " + feed + ". " + problem.getMessage());
    }
  }

  private synchronized void changed() {
    notifyAll();
  }

  /** Reconnects the required watches, in case one has gone silent. At most once in two seconds. */
  void catchUp() {
    long now = System.nanoTime();
    if (lastCatchUp == 0 || now - lastCatchUp > SECONDS.toNanos(2)) {
      lastCatchUp = now;
      all().stream()
          .filter(feed -> feed.isRequired() && feed.connected)
          .forEach(feed -> feed.ifStarted(ResumingWatch::reconnect));
    }
  }

  void relistLabelledPods() {
    labelledPods.values().forEach(feed -> feed.ifStarted(ResumingWatch::relist));
  }

  /** Waits until the watches for these kinds have connected, or fails if they may not. */
  synchronized void awaitReady(List<Kind> kinds, long deadline)
      throws InterruptedException, TimeoutException {
    // An earlier refusal may have been mended since, so it is put to the test again.
    for (Feed feed : needed(kinds)) {
      if (feed.isRequired() && feed.isRefused()) {
        feed.problem = null;
        feed.ifStarted(ResumingWatch::reconnect);
        advance();
      }
    }
    while (true) {
      tracker.checkOpen();
      Feed pending = null;
      for (Feed feed : needed(kinds)) {
        LaunchException problem = feed.problem;
        if (problem != null && feed.isRequired() && !problem.isRetryable()) {
          throw new LaunchException(
              problem.reason(), String.valueOf(problem.getMessage()), problem);
        }
        boolean ready = feed.connected || (problem != null && (feed.listed || !feed.isRequired()));
        pending = pending == null && !ready ? feed : pending;
      }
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
      notifyAll();
    }
    all().forEach(feed -> feed.ifStarted(ResumingWatch::close));
  }
}
