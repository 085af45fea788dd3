package dev.launch.internal.run;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.launch.Cause;
import dev.launch.LogLine;
import dev.launch.LogOptions;
import dev.launch.RunRef;
import dev.launch.RunSpec;
import dev.launch.RunState;
import dev.launch.RunStatus;
import dev.launch.Timeline;
import dev.launch.internal.format.Settings;
import dev.launch.internal.logs.LocalLog;
import dev.launch.internal.util.Durations;
import dev.launch.internal.util.Hashes;
import java.net.URLEncoder;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/** What a process, a container and a fake run have in common. */
public abstract class LocalRun extends AbstractRun {
  protected final RunSpec spec;
  protected final LocalLog log;

  private final LocalRuns<?> runs;
  private final String id;
  private final RunRef ref;
  private final Map<Timeline.Milestone, Instant> milestones = new ConcurrentHashMap<>();

  protected LocalRun(LocalRuns<?> runs, String id, RunSpec spec, LocalLog log) {
    super(runs);
    this.runs = runs;
    this.id = id;
    this.spec = spec;
    this.log = log;
    ref = RunRef.parse("local:" + Hashes.random(16) + ":" + URLEncoder.encode(id, UTF_8));
    milestones.put(Timeline.Milestone.SUBMITTED, Instant.now());
  }

  protected final void report(RunStatus status) {
    if (status.state() == RunState.RUNNING) {
      milestones.putIfAbsent(Timeline.Milestone.STARTED, Instant.now());
    } else if (status.state().isFinal()) {
      milestones.putIfAbsent(Timeline.Milestone.ENDED, Instant.now());
    }
    publish(status);
    if (status.state().isFinal()) {
      log.end();
      if (CleanUps.deletes(Settings.of(spec).cleanUp, status.state() == RunState.FINISHED)) {
        forget();
      }
    }
  }

  private void forget() {
    runs.forget(this);
    unlist();
  }

  protected static RunStatus.Builder cancelled(String reason) {
    return RunStatus.builder(RunState.STOPPED).cause(Cause.CANCELLED).message(reason);
  }

  @Override
  public final String id() {
    return id;
  }

  @Override
  public final RunRef ref() {
    return ref;
  }

  @Override
  public final Map<String, String> labels() {
    return spec.labels();
  }

  @Override
  public final Stream<LogLine> logs(LogOptions options) {
    return log.read(options, false);
  }

  @Override
  public final Stream<LogLine> followLogs(LogOptions options) {
    return log.read(options, true);
  }

  @Override
  public final Optional<Duration> terminationGracePeriod() {
    return Optional.of(gracePeriod());
  }

  protected final Duration gracePeriod() {
    return Durations.bounded(
        requireNonNullElse(Settings.of(spec).terminationGracePeriod, Duration.ofSeconds(30)));
  }

  @Override
  public final void delete() {
    cancel("Deleted");
    forget();
    log.delete();
  }

  @Override
  public final Timeline timeline() {
    runs.checkOpen();
    return Timeline.of(milestones, List.of());
  }
}
