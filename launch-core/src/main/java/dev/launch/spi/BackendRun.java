package dev.launch.spi;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.launch.Cause;
import dev.launch.LaunchException;
import dev.launch.LogLine;
import dev.launch.LogOptions;
import dev.launch.RunFiles;
import dev.launch.RunRef;
import dev.launch.RunSpec;
import dev.launch.RunState;
import dev.launch.RunStatus;
import dev.launch.SubmittedRun;
import dev.launch.Timeline;
import dev.launch.internal.logs.LogSettings;
import dev.launch.internal.logs.Secrets;
import dev.launch.internal.run.AbstractRun;
import dev.launch.internal.spec.CleanUps;
import dev.launch.internal.stall.Silence;
import dev.launch.internal.stall.StallTimer;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A backend's run, as its user holds it. */
final class BackendRun extends AbstractRun {
  private static final Logger log = LoggerFactory.getLogger(RunBackend.class);

  private final BackendRunner runner;
  private final String id;
  private final Map<Timeline.Milestone, Instant> milestones = new ConcurrentHashMap<>();
  private volatile @Nullable Receipt receipt;
  private volatile @Nullable RunHandle handle;
  private volatile boolean deleted;
  private final List<String> secrets;

  /** How the run ends once the backend has stopped it. The first request to stop it sets this. */
  private final AtomicReference<@Nullable RunStatus> imposed = new AtomicReference<>();

  @GuardedBy("this")
  private @Nullable StallTimer stallTimer;

  @GuardedBy("this")
  private long runningSince;

  /**
   * What was reported before the backend returned the handle. Listeners hear it later, since they
   * may call the run.
   */
  @GuardedBy("this")
  private final List<RunStatus> early = new ArrayList<>(0);

  final RunReporter reporter =
      new RunReporter() {
        @Override
        public String id() {
          return id;
        }

        @Override
        public SubmittedRun run() {
          return BackendRun.this;
        }

        @Override
        public void report(RunStatus status) {
          if (take(completed(requireNonNull(status), handle))) {
            cleanUp();
          }
        }

        @Override
        public String receipt() {
          return BackendRun.this.receipt().toJson();
        }

        @Override
        public void restore(String text) {
          receipt = Receipt.parse(text);
        }
      };

  /** With no spec, it stands for a run that the backend is to look for. */
  BackendRun(BackendRunner runner, String id, @Nullable RunSpec spec) {
    super(runner.monitor());
    this.runner = runner;
    this.id = id;
    receipt = spec == null ? null : Receipt.of(spec, id);
    secrets = spec == null ? List.of() : List.copyOf(spec.secretEnv().values());
  }

  Receipt receipt() {
    return requireNonNull(receipt, "RunBackend.find must call RunReporter.restore");
  }

  private RunHandle handle() {
    return requireNonNull(handle);
  }

  /**
   * Publishes what was reported so far, has the run listed, and returns whether it has ended
   * already. A failure is explained before the lock is taken, since that reads the backend's log.
   */
  boolean open(RunHandle given, boolean isNew, Runnable list) {
    List<RunStatus> explained = new ArrayList<>();
    while (true) {
      RunStatus next;
      synchronized (this) {
        if (explained.size() == early.size()) {
          milestones.put(
              Timeline.Milestone.SUBMITTED, Instant.ofEpochMilli(receipt().submittedAt()));
          handle = requireNonNull(given);
          if (isNew || early.isEmpty()) {
            publish(RunStatus.of(RunState.STARTING));
          }
          explained.forEach(this::take);
          early.clear();
          // Under the lock, so that a report of its end cannot have it forgotten before it is
          // listed.
          list.run();
          return hasEnded();
        }
        next = early.get(explained.size());
      }
      explained.add(completed(next, given));
    }
  }

  /** Returns whether the status has ended the run. */
  private synchronized boolean take(RunStatus status) {
    if (handle == null) {
      early.add(status);
      return false;
    }
    if (hasEnded()) {
      return false;
    }
    // The first status of a run that was found does not tell when it began.
    if (published() != null && (status.state() == RunState.RUNNING || status.state().isFinal())) {
      milestones.putIfAbsent(
          status.state().isFinal() ? Timeline.Milestone.ENDED : Timeline.Milestone.STARTED,
          Instant.now());
    }
    publish(status);
    timeStalls(status);
    return hasEnded();
  }

  /**
   * Turns the stop that {@link #fail} asked for into its failure, and explains a failure from the
   * log.
   */
  private RunStatus completed(RunStatus reported, @Nullable RunHandle source) {
    RunStatus wanted = imposed.get();
    RunStatus status =
        wanted != null
                && wanted.state() == RunState.FAILED
                && reported.cause().equals(Optional.of(Cause.CANCELLED))
            ? wanted.toBuilder().pods(reported.pods()).warnings(reported.warnings()).build()
            : reported;
    return status.state() == RunState.FAILED && source != null && !hasEnded()
        ? explained(status, source)
        : status;
  }

  private RunStatus explained(RunStatus failed, RunHandle source) {
    try {
      return secrets().complete()
          ? new BackendLogs(source, logSettings()).explain(failed, secrets)
          : failed;
    } catch (RuntimeException | Error e) {
      log.warn("Cannot read the last output of run '{}'", id, e);
      return failed;
    }
  }

  @GuardedBy("this")
  private void timeStalls(RunStatus status) {
    if (logSettings().stallMillis() > 0) {
      stallTimer = stallTimer != null ? stallTimer : new StallTimer(logSettings(), new StallHost());
      runningSince =
          status.state() != RunState.RUNNING
              ? 0
              : runningSince != 0 ? runningSince : System.currentTimeMillis();
      stallTimer.runningSince(runningSince);
    }
  }

  private final class StallHost implements StallTimer.Host {
    @Override
    public Future<?> schedule(long millis, Runnable task) {
      return runner
          .monitor()
          .timer()
          .schedule(millis, () -> runner.monitor().logReaders().execute(task));
    }

    @Override
    public StallTimer.Probe newProbe() {
      return new StallProbe();
    }
  }

  private final class StallProbe implements StallTimer.Probe {
    private final AtomicReference<String> cursor = new AtomicReference<>("");
    private final Map<String, String> fingerprints = new HashMap<>();

    @Override
    public Silence.Look look() {
      fingerprints.putAll(new BackendLogs(handle(), logSettings()).fingerprints(cursor));
      return new Silence.Look(Map.copyOf(fingerprints), !fingerprints.isEmpty());
    }

    @Override
    public void stalled(String message) {
      try {
        fail(Cause.STALLED, message);
      } catch (LaunchException e) {
        log.warn("Run '{}' has stalled, and cannot be stopped yet. {}", id, e.getMessage());
      }
    }
  }

  @Override
  protected LogSettings logSettings() {
    return requireNonNullElse(receipt().logSettings(), LogSettings.NONE);
  }

  @Override
  protected void requestFail(Cause cause, String message) {
    // The log is read first, since a backend may remove it with the run.
    imposed.compareAndSet(
        null,
        explained(
            RunStatus.builder(RunState.FAILED).cause(cause).message(message).build(), handle()));
    requestCancel(message, null);
  }

  /** Applies the clean-up policy to the ended run. */
  void cleanUp() {
    if (!deleted && CleanUps.deletes(receipt().cleanUp(), status().state() == RunState.FINISHED)) {
      try {
        handle().cleanUp();
        forget();
      } catch (RuntimeException e) {
        log.warn("Run '{}' is left behind", id, e);
      }
    }
  }

  private void forget() {
    runner.forget(this);
    unlist();
  }

  @Override
  public String id() {
    return id;
  }

  @Override
  public RunRef ref() {
    return runner.ref(receipt().key(), id);
  }

  @Override
  public Map<String, String> labels() {
    return receipt().labels();
  }

  @Override
  protected Stream<LogLine> openLogs(LogOptions options, boolean follow) {
    return handle().logs(options, follow);
  }

  /** The secret values of a run that another JVM submitted are not known. */
  @Override
  protected Secrets secrets() {
    return new Secrets(Set.copyOf(secrets), !receipt().hasSecrets() || !secrets.isEmpty());
  }

  @Override
  public RunFiles files() {
    return runner.files(receipt().output());
  }

  @Override
  protected void requestCancel(String reason, @Nullable Duration gracePeriod) {
    imposed.compareAndSet(null, RunReporter.cancelled(reason).build());
    handle()
        .cancel(
            reason, requireNonNullElse(gracePeriod, Duration.ofMillis(receipt().graceMillis())));
  }

  @Override
  public Optional<Duration> terminationGracePeriod() {
    return Optional.of(Duration.ofMillis(receipt().graceMillis()));
  }

  @Override
  protected void setSuspended(boolean suspended) {
    handle().setSuspended(suspended);
  }

  @Override
  public void delete() {
    cancel("Deleted");
    // A second delete must not reach a later run of this id.
    if (!deleted) {
      handle().delete();
      deleted = true;
      forget();
    }
  }

  @Override
  public Timeline timeline() {
    runner.monitor().checkOpen();
    return Timeline.of(milestones, List.of());
  }
}
