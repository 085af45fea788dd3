package dev.launch.spi;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.launch.LogLine;
import dev.launch.LogOptions;
import dev.launch.RunRef;
import dev.launch.RunState;
import dev.launch.RunStatus;
import dev.launch.SubmittedRun;
import dev.launch.Timeline;
import dev.launch.internal.run.AbstractRun;
import dev.launch.internal.run.CleanUps;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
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
          if (take(requireNonNull(status))) {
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

  /** With no receipt, it stands for a run that the backend is to look for. */
  BackendRun(BackendRunner runner, String id, @Nullable Receipt receipt) {
    super(runner.monitor());
    this.runner = runner;
    this.id = id;
    this.receipt = receipt;
  }

  Receipt receipt() {
    return requireNonNull(receipt, "RunBackend.find must call RunReporter.restore");
  }

  private RunHandle handle() {
    return requireNonNull(handle);
  }

  /**
   * Lists the run, and publishes what was reported so far. Returns whether it has ended already.
   */
  synchronized boolean open(RunHandle given, boolean isNew) {
    milestones.put(Timeline.Milestone.SUBMITTED, Instant.ofEpochMilli(receipt().submittedAt()));
    handle = requireNonNull(given);
    if (isNew || early.isEmpty()) {
      publish(RunStatus.of(RunState.STARTING));
    }
    early.forEach(this::take);
    early.clear();
    return hasEnded();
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
    return hasEnded();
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
  public Stream<LogLine> logs(LogOptions options) {
    return handle().logs(requireNonNull(options), false);
  }

  @Override
  public Stream<LogLine> followLogs(LogOptions options) {
    return handle().logs(requireNonNull(options), true);
  }

  @Override
  protected void requestCancel(String reason, @Nullable Duration gracePeriod) {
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
