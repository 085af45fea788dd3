package dev.launch.k8s.internal.tracking;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.launch.CleanUp;
import dev.launch.LaunchException;
import dev.launch.LogLine;
import dev.launch.LogOptions;
import dev.launch.RunRef;
import dev.launch.RunState;
import dev.launch.Subscription;
import dev.launch.Timeline;
import dev.launch.internal.AbstractRun;
import dev.launch.internal.Require;
import dev.launch.k8s.internal.logs.LogSession;
import dev.launch.k8s.internal.logs.RunPods;
import dev.launch.k8s.internal.timeline.RunTimeline;
import dev.launch.k8s.status.internal.Decision;
import dev.launch.k8s.status.internal.Evidence;
import dev.launch.k8s.status.internal.Moment;
import dev.launch.k8s.status.internal.Pod;
import dev.launch.k8s.status.internal.PodHistory;
import dev.launch.k8s.status.internal.Rules;
import dev.launch.k8s.status.internal.Verdict;
import dev.launch.k8s.status.internal.Workload;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.function.BooleanSupplier;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A run on Kubernetes. Its scope's lock guards its evidence and its bookkeeping. */
final class TrackedRun extends AbstractRun implements RunPods {
  private static final Logger log = LoggerFactory.getLogger("dev.launch.k8s");
  private static final long RETRY_MILLIS = 1000;
  private static final long LOG_READERS_MILLIS = 60_000;

  final Scope scope;
  final String key;
  final Evidence evidence = new Evidence();
  boolean shownByWatch;

  private volatile List<Runnable> observers = List.of();
  private @Nullable Future<?> alarm;
  private long alarmAt;
  private boolean busy;
  private boolean tidied;
  private Decision.@Nullable Step done;
  private String stoppedAt = "";

  TrackedRun(Scope scope, String key) {
    super(scope.tracker);
    this.scope = scope;
    this.key = key;
  }

  Workload workload() {
    return requireNonNull(evidence.workload());
  }

  Moment moment() {
    return scope.feeds.moment(workload().kind());
  }

  /** Asks the rules, publishes their status, and starts the step that they ask for. */
  void evaluate() {
    if (evidence.workload() == null) {
      return;
    }
    if (hasEnded()) {
      keepStopped();
    } else {
      Moment moment = moment();
      Decision decision = Rules.decide(evidence, moment);
      evidence.reported(decision.status().state(), moment.now());
      publish(decision.status());
      setAlarm(decision.wakeAt(), moment.now());
      if (decision.step() instanceof Decision.CatchUp) {
        scope.feeds.catchUp();
      } else if (!(decision.step() instanceof Decision.Nothing) && !decision.step().equals(done)) {
        start(decision.step());
      }
    }
    if (evidence.hasDeparted()) {
      unlist();
    } else if (hasEnded() && !tidied) {
      tidied = true;
      CleanUp policy = workload().cleanUp();
      if (policy == CleanUp.DELETE_ALWAYS
          || (policy == CleanUp.DELETE_ON_SUCCESS && status().state() == RunState.FINISHED)) {
        cleanUp(System.nanoTime() + MILLISECONDS.toNanos(LOG_READERS_MILLIS));
      }
    }
    observers.forEach(Runnable::run);
  }

  /** A kind that is stopped by suspending it could be resumed by someone. */
  private void keepStopped() {
    Workload workload = workload();
    Verdict verdict = workload.verdict();
    boolean bySuspending =
        !workload.kind().suspendField().isEmpty() && workload.kind().stopPatch().isEmpty();
    boolean resumed =
        !workload.report().suspended()
            && !workload.report().hasEnded()
            && !workload.deleting()
            && !evidence.hasDeparted();
    if (verdict != null
        && bySuspending
        && resumed
        && !stoppedAt.equals(workload.resourceVersion())) {
      start(new Decision.StopWorkload());
    }
  }

  private void setAlarm(long at, long now) {
    if (at != alarmAt) {
      if (alarm != null) {
        alarm.cancel(false);
      }
      alarmAt = at;
      alarm =
          at == 0
              ? null
              : scope
                  .tracker
                  .timer()
                  .schedule(at - now, () -> scope.update(this, unused -> alarmAt = -1));
    }
  }

  /** One step at a time, off the watch's thread. One that did not succeed is asked for again. */
  private void start(Decision.Step step) {
    if (busy) {
      return;
    }
    busy = true;
    String version = workload().resourceVersion();
    scope.tracker.workers.execute(
        () -> {
          if (attempt(() -> scope.tracker.steps.carryOut(this, step))) {
            scope.update(
                this,
                unused -> {
                  busy = false;
                  done = step;
                  stoppedAt = step instanceof Decision.StopWorkload ? version : stoppedAt;
                });
          } else {
            scope
                .tracker
                .timer()
                .after(RETRY_MILLIS, () -> scope.update(this, unused -> busy = false));
          }
        });
  }

  private boolean attempt(BooleanSupplier action) {
    try {
      return action.getAsBoolean();
    } catch (LaunchException e) {
      if (!e.isRetryable() && !scope.tracker.isClosed()) {
        scope.update(this, unused -> evidence.warn(String.valueOf(e.getMessage())));
      }
    } catch (RuntimeException e) {
      log.error("A step for run '{}' failed", id(), e);
    }
    return false;
  }

  /** Deleting the run takes its logs along, so open streams get time to finish. */
  private void cleanUp(long deadline) {
    scope.tracker.workers.execute(
        () -> {
          boolean wait = !observers.isEmpty() && deadline - System.nanoTime() > 0;
          if (wait || !attempt(() -> scope.tracker.controls.delete(workload()))) {
            scope
                .tracker
                .timer()
                .after(wait ? RETRY_MILLIS : LOG_READERS_MILLIS, () -> cleanUp(deadline));
          }
        });
  }

  @Override
  public String id() {
    return workload().id();
  }

  @Override
  public RunRef ref() {
    return Address.of(workload()).toRef();
  }

  @Override
  public Map<String, String> labels() {
    return workload().labels();
  }

  @Override
  public Stream<LogLine> logs(LogOptions options) {
    return openLogs(options, false);
  }

  @Override
  public Stream<LogLine> followLogs(LogOptions options) {
    return openLogs(options, true);
  }

  private Stream<LogLine> openLogs(LogOptions options, boolean follow) {
    scope.tracker.checkOpen();
    return new LogSession(scope.tracker.cluster.api(), this, options, follow).stream();
  }

  @Override
  public List<Pod> pods() {
    return scope.read(this, Evidence::pods).stream()
        .filter(history -> !history.gone())
        .map(PodHistory::pod)
        .sorted(Comparator.comparingLong(Pod::created).thenComparing(Pod::name))
        .toList();
  }

  @Override
  public Subscription observe(Runnable onChange) {
    changeObservers(all -> Stream.concat(all, Stream.of(onChange)));
    return () -> changeObservers(all -> all.filter(other -> other != onChange));
  }

  private synchronized void changeObservers(UnaryOperator<Stream<Runnable>> change) {
    observers = change.apply(observers.stream()).toList();
  }

  @Override
  public void cancel(String reason) {
    cancelWith(reason, null);
  }

  @Override
  public void cancel(String reason, Duration gracePeriod) {
    cancelWith(reason, Require.notNegative(gracePeriod, "gracePeriod").plusMillis(999).toSeconds());
  }

  private void cancelWith(String reason, @Nullable Long graceSeconds) {
    scope.tracker.checkOpen();
    Require.that(reason.length() <= 4096, "A reason may have 4096 characters at most");
    if (!hasEnded()) {
      scope.tracker.steps.cancel(
          this, scope.read(this, unused -> Rules.cancelled(evidence, reason, graceSeconds)));
    }
  }

  @Override
  public void delete() {
    cancel("Deleted");
    scope.tracker.controls.delete(workload());
    unlist();
  }

  @Override
  public void suspend() {
    setSuspended(true);
  }

  @Override
  public void resume() {
    setSuspended(false);
  }

  private void setSuspended(boolean suspended) {
    scope.tracker.checkOpen();
    scope.tracker.controls.setSuspended(
        workload(), scope.read(this, unused -> evidence.admission() != null), suspended);
  }

  @Override
  public Timeline timeline() {
    scope.tracker.checkOpen();
    Cluster cluster = scope.tracker.cluster;
    Workload workload = workload();
    return RunTimeline.read(
        cluster.api(),
        cluster.discovery(),
        workload,
        cluster.fetch(workload),
        cluster.pods(workload),
        scope.read(this, Evidence::pods));
  }
}
