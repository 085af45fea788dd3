package dev.launch.k8s.internal.tracking;

import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.launch.Cause;
import dev.launch.ExecResult;
import dev.launch.LogLine;
import dev.launch.LogOptions;
import dev.launch.RunFiles;
import dev.launch.RunRef;
import dev.launch.RunStatus;
import dev.launch.Subscription;
import dev.launch.Timeline;
import dev.launch.internal.errors.Failures;
import dev.launch.internal.errors.Require;
import dev.launch.internal.files.RunFolders;
import dev.launch.internal.logs.LogSettings;
import dev.launch.internal.logs.Secrets;
import dev.launch.internal.run.AbstractRun;
import dev.launch.k8s.internal.files.ClaimFolder;
import dev.launch.k8s.internal.inspect.PodCommand;
import dev.launch.k8s.internal.json.Times;
import dev.launch.k8s.internal.logs.LogSession;
import dev.launch.k8s.internal.logs.RunPods;
import dev.launch.k8s.internal.model.Pod;
import dev.launch.k8s.internal.model.Workload;
import dev.launch.k8s.internal.render.FilesAccess;
import dev.launch.k8s.internal.rules.Evidence;
import dev.launch.k8s.internal.rules.PodHistory;
import dev.launch.k8s.internal.rules.View;
import dev.launch.k8s.internal.rules.WorkloadRules;
import dev.launch.k8s.internal.timeline.RunTimeline;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A run on Kubernetes, as its user holds it. Its scope's lock guards its evidence. */
final class TrackedRun extends AbstractRun implements RunPods {
  final Scope scope;
  final String key;
  final Evidence evidence = new Evidence();
  boolean shownByWatch;
  boolean kubeletCheckIsDue;

  private volatile List<Runnable> observers = List.of();

  @GuardedBy("this")
  private @Nullable Map<String, Instant> firstLines;

  @GuardedBy("this")
  private @Nullable LastLogs lastLogs;

  @GuardedBy("this")
  private @Nullable SecretValues secretValues;

  private final RunDriver driver = new RunDriver(this);

  TrackedRun(Scope scope, String key) {
    super(scope.tracker);
    this.scope = scope;
    this.key = key;
  }

  Workload workload() {
    return requireNonNull(evidence.workload());
  }

  View view() {
    return scope.feeds.view(workload().kind());
  }

  /** Acts on a change of the evidence. */
  void changed() {
    if (evidence.workload() != null) {
      driver.evaluate();
    }
  }

  /** Passes on a change that the rules have seen. */
  void judged() {
    if (evidence.hasDeparted()) {
      unlist();
    }
    observers.forEach(Runnable::run);
  }

  boolean hasStatus() {
    return published() != null;
  }

  /** Returns the evidence as it is now, to be read without the scope's lock. */
  Evidence copyEvidence() {
    return scope.read(this, Evidence::new);
  }

  synchronized void report(RunStatus status) {
    publish(status);
    if (hasEnded()) {
      lastLogs = null;
      observers.forEach(Runnable::run);
    }
  }

  boolean hasLogReaders() {
    return !observers.isEmpty();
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
  protected Secrets secrets() {
    return workload().secrets().isEmpty()
        ? Secrets.NONE
        : secretValues().read(scope.tracker.cluster.api(), workload());
  }

  private synchronized SecretValues secretValues() {
    secretValues = secretValues != null ? secretValues : new SecretValues();
    return secretValues;
  }

  @Override
  protected Stream<LogLine> openLogs(LogOptions options, boolean follow) {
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
  public List<Pod> deletedPods() {
    return scope.read(this, Evidence::pods).stream()
        .filter(history -> history.gone() && history.hasRun())
        .map(PodHistory::pod)
        .toList();
  }

  @Override
  public @Nullable Pod pod(String uid) {
    return scope.read(this, unused -> evidence.pod(uid));
  }

  @Override
  public synchronized Instant earliestLine(String containerRun, Instant seen) {
    if (firstLines == null) {
      firstLines = new HashMap<>();
    }
    return firstLines.merge(containerRun, seen, (one, other) -> one.isBefore(other) ? one : other);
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
  public RunFiles files() {
    if (workload().files().isEmpty()) {
      throw RunFolders.noOutputFolder();
    }
    Cluster cluster = scope.tracker.cluster;
    return ClaimFolder.files(
        cluster.api(),
        workload().namespace(),
        FilesAccess.parse(workload().files()),
        null,
        cluster.startGracePeriod());
  }

  @Override
  public ExecResult exec(String pod, Duration timeout, List<String> command) {
    Require.atLeast(1, command.size(), "The number of words in the command");
    scope.tracker.checkOpen();
    Pod running =
        pods().stream()
            .filter(one -> one.name().equals(pod) && one.isMainRunning())
            .findAny()
            .orElseThrow(
                () -> Failures.invalid("Run '" + id() + "' has no running pod '" + pod + "'"));
    return PodCommand.run(scope.tracker.cluster.api(), running, timeout, command);
  }

  @Override
  protected void requestCancel(String reason, @Nullable Duration gracePeriod) {
    Long graceSeconds = gracePeriod == null ? null : Long.valueOf(Times.wholeSeconds(gracePeriod));
    scope.tracker.steps.cancel(this, WorkloadRules.cancelled(copyEvidence(), reason, graceSeconds));
  }

  @Override
  protected void requestFail(Cause cause, String message) {
    scope.tracker.steps.fail(this, WorkloadRules.failed(copyEvidence(), cause, message));
  }

  @Override
  protected LogSettings logSettings() {
    return workload().logSettings();
  }

  synchronized LastLogs lastLogs() {
    lastLogs = lastLogs != null ? lastLogs : new LastLogs(scope.tracker, logSettings());
    return lastLogs;
  }

  @Override
  public Optional<Duration> terminationGracePeriod() {
    scope.tracker.checkOpen();
    return scope.tracker.controls.terminationGracePeriod(workload());
  }

  @Override
  public void delete() {
    cancel("Deleted");
    scope.tracker.controls.delete(workload());
    unlist();
  }

  @Override
  protected void setSuspended(boolean suspended) {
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
        cluster.wholePods(workload),
        scope.read(this, Evidence::pods));
  }
}
