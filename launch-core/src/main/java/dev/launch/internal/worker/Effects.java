package dev.launch.internal.worker;

import static java.util.Objects.requireNonNull;

import dev.launch.Code;
import dev.launch.LaunchException;
import dev.launch.MetricPattern;
import dev.launch.RunRef;
import dev.launch.RunStatus;
import dev.launch.SubmittedRun;
import dev.launch.Subscription;
import dev.launch.Timeline;
import dev.launch.agent.Agent;
import dev.launch.agent.ItemGroup;
import dev.launch.agent.ItemState;
import dev.launch.agent.LogStore;
import dev.launch.internal.collect.AttemptOutput;
import dev.launch.internal.collect.LogCollector;
import dev.launch.internal.collect.MetricChunks;
import dev.launch.internal.collect.Objectives;
import dev.launch.internal.collect.StoredReports;
import dev.launch.internal.concurrent.Durations;
import dev.launch.internal.errors.Failures;
import dev.launch.internal.item.AttemptRecord;
import dev.launch.internal.item.Effect;
import dev.launch.internal.item.Event;
import dev.launch.internal.item.Item;
import dev.launch.internal.item.Phase;
import dev.launch.internal.item.StopRequest;
import dev.launch.internal.logs.LogTails;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Carries out the effects of one held item, and says what came of each. It decides nothing. */
final class Effects {
  private static final Logger log = LoggerFactory.getLogger(Agent.class);
  private static final Supplier<Event> NO_NEWS = Event.NoNews::new;

  private final HeldItem held;
  private final long claimedAt;
  private final RunnerLane lane;
  private final Worker worker;
  private final AgentSettings settings;
  private final List<Subscription> subscriptions = new CopyOnWriteArrayList<>();
  private volatile @Nullable SubmittedRun run;
  private volatile @Nullable LogCollector collector;
  private volatile @Nullable AttemptOutput output;

  Effects(HeldItem held, long claimedAt, RunnerLane lane, Worker worker) {
    this.held = held;
    this.claimedAt = claimedAt;
    this.lane = lane;
    this.worker = worker;
    settings = worker.settings;
  }

  @Nullable SubmittedRun run() {
    return run;
  }

  /**
   * Returns whether the effect may block for long, and so must not take one of a runner's workers.
   */
  boolean callsUsersCode(Effect effect) {
    return effect instanceof Effect.Decide
        || (effect instanceof Effect.Check
            && (settings.check() != null || !held.item().group().isEmpty()));
  }

  Supplier<Event> carryOut(Effect effect) {
    Item item = held.item();
    try {
      if (effect instanceof Effect.Cancel cancel) {
        cancel(requireNonNull(run), cancel.stop());
        return NO_NEWS;
      }
      if (effect instanceof Effect.CancelAll all) {
        return told(cancelEveryAttempt(item, all.stop()));
      }
      if (effect instanceof Effect.Collect collect) {
        return told(collect(item, collect.status()));
      }
      if (effect instanceof Effect.Check) {
        return told(check(item, requireNonNull(run)));
      }
      return effect instanceof Effect.Decide decide
          ? told(decide(item, decide.status()))
          : obtainRun(item, effect);
    } catch (RuntimeException | Error e) {
      logPutOff(item, e);
      return told(new Event.Failed(e));
    }
  }

  private static Supplier<Event> told(Event event) {
    return () -> event;
  }

  private void logPutOff(Item item, Throwable failure) {
    String problem = Failures.describe(failure);
    if (held.isHeld()
        && item.progress().warnings().stream().noneMatch(known -> known.endsWith(problem))) {
      log.warn(
          "A step of item '{}' failed. {}",
          item.id(),
          problem,
          failure instanceof LaunchException ? null : failure);
    }
  }

  private Supplier<Event> obtainRun(Item item, Effect effect) {
    boolean mayHaveStalled = settings.now() - claimedAt > settings.lease().toNanos() / 2;
    if (mayHaveStalled
        && worker.store.leases().renew(List.of(held.lease), settings.lease()).isEmpty()) {
      held.lost();
      return NO_NEWS;
    }
    boolean isFirst = effect instanceof Effect.Submit submit && submit.isFirst();
    LogStore logs = settings.logs();
    if (isFirst
        && logs != null
        && held.lease.generation() > 0
        && item.progress().attempts().isEmpty()) {
      logs.delete(item.id()); // those of a deleted item with this id
    }
    // Read first, since a fault of the store says nothing about the runner.
    Optional<Code> code = effect instanceof Effect.Attach ? Optional.empty() : item.spec().code();
    Submission submission = new Submission(item, code, lane);
    Optional<SubmittedRun> found;
    try {
      if (effect instanceof Effect.Probe) {
        lane.probe(submission.spec());
        return told(new Event.Answered(lane.name));
      }
      found =
          effect instanceof Effect.Attach attach
              ? lane.runner.attach(RunRef.parse(attach.run()))
              : effect instanceof Effect.Find
                  ? submission.find()
                  : Optional.of(submission.submit(isFirst));
      lane.answered();
    } catch (RuntimeException | Error e) {
      boolean isRunnersFault =
          e instanceof Error || (e instanceof LaunchException known && known.isRunnerFault());
      if (!isRunnersFault) {
        logPutOff(item, e);
      }
      return told(
          new Event.Refused(
              e, isFirst && submission.leftNoRun(e), isRunnersFault ? lane.pauseAfter(e) : null));
    }
    return found.isPresent()
        ? follow(item, found.get(), isFirst)
        : told(
            new Event.NotFound(
                effect instanceof Effect.Find find ? find.group() : ItemGroup.State.RUNNING));
  }

  private Supplier<Event> follow(Item item, SubmittedRun found, boolean isNew) {
    run = found;
    Optional<AttemptRecord> known = item.presentAttempt();
    Map<String, BigDecimal> resources =
        known
            .map(AttemptRecord::resources)
            .orElseGet(() -> item.resources(lane.runner::totalResources));
    boolean hasMissedSome =
        !isNew
            && known
                .filter(attempt -> attempt.state().equals(found.status().state().name()))
                .isEmpty();
    if (settings.keepsMetrics() || settings.logs() != null || !item.group().isEmpty()) {
      LogCollector started =
          new LogCollector(
              worker.logReaders, found, openOutput(item, !isNew), this::warnOnce, this::collected);
      collector = started;
      subscriptions.add(started::close);
      started.start();
    }
    if (!found.status().state().isFinal()) {
      subscriptions.add(
          lane.runner.monitor().subscribe(found, (changed, latest) -> statusChanged(found)));
    }
    // The log is followed first, since this takes requests and a pod may go meanwhile.
    Timeline timeline = hasMissedSome ? timelineOf(found) : null;
    if (!held.isHeld()) {
      stopFollowing();
      cancelIfUnwanted();
    }
    return () -> new Event.Found(found.ref().toString(), resources, found.status(), timeline);
  }

  /** Returns null if it cannot be read. The times are then those at which we see each state. */
  private static @Nullable Timeline timelineOf(SubmittedRun found) {
    try {
      return found.timeline();
    } catch (LaunchException e) {
      return null;
    }
  }

  private AttemptOutput openOutput(Item item, boolean takenOver) {
    int attempt = item.progress().attempt();
    List<MetricPattern> patterns = item.specAt(attempt).metricPatterns();
    StoredReports reports =
        new StoredReports(
            worker.logReaders,
            worker.store.metrics(),
            held.lease,
            attempt,
            sweepMetric(item),
            takenOver);
    AttemptOutput opened =
        new AttemptOutput(
            reports,
            settings.logs(),
            item.stored().enqueued(),
            patterns,
            !patterns.isEmpty() || !item.group().isEmpty());
    output = opened;
    return opened;
  }

  private void statusChanged(SubmittedRun followed) {
    held.on(() -> new Event.StatusChanged(followed.status()));
    LogCollector reading = collector;
    if (reading != null) {
      reading.statusChanged();
    }
  }

  private static @Nullable String sweepMetric(Item item) {
    return item.group().isEmpty() ? null : Objectives.metricOf(item.spec().bare());
  }

  private void warnOnce(String problem) {
    if (!held.item().progress().warnings().contains(problem)) {
      log.warn("Item '{}': {}", held.lease.id(), problem);
      held.on(told(new Event.Warned(problem)));
    }
  }

  private void collected() {
    if (held.item().phase() == Phase.COLLECTING) {
      held.start(new Effect.Collect(requireNonNull(run).status()));
    }
  }

  /** Nothing may delete the run before its log is stored. The collector calls again once it is. */
  private Event collect(Item item, RunStatus status) {
    LogCollector reading = collector;
    if (reading != null && !reading.isDone()) {
      reading.statusChanged();
      return new Event.NoNews();
    }
    if (run == null && settings.logs() != null) {
      openOutput(item, true).flagLoss();
    }
    AttemptOutput read = output;
    if (run != null && (read == null || !read.hasReports())) {
      return new Event.Collected(status, null, false);
    }
    MetricChunks.Joined reported =
        worker.logReaders.oneAtATime(
            () ->
                MetricChunks.join(
                    worker.store.metrics().chunks(item.id(), 0), item.progress().attempt(), null));
    return new Event.Collected(status, reported.highestStep(), reported.advanced());
  }

  private @Nullable String objectiveOf(Item item, RunStatus status) {
    String metric = sweepMetric(item);
    int attempt = item.progress().attempt();
    return metric == null
        ? null
        : worker.logReaders.oneAtATime(
            () ->
                Objectives.of(
                    MetricChunks.read(worker.store.metrics().chunks(item.id(), attempt), metric),
                    metric,
                    status,
                    attempt,
                    warning -> held.on(told(new Event.Warned(warning)))));
  }

  private Event check(Item item, SubmittedRun finished) {
    String objective = objectiveOf(item, finished.status());
    try {
      if (settings.check() != null) {
        settings.check().check(held.item(), finished);
      }
      return new Event.Checked(objective, null, "");
    } catch (InterruptedException e) {
      throw Failures.interrupted(e);
    } catch (Exception | Error e) {
      if (e instanceof LaunchException passing && Failures.isInconclusive(passing)) {
        throw passing;
      }
      return new Event.Checked(objective, e, LogTails.read(finished::logs, List.of()));
    }
  }

  private Event decide(Item item, RunStatus status) {
    AgentSettings.Decision decision = new AgentSettings.Decision(ItemState.FAILED, false, null);
    try {
      decision = item.stop() == null ? settings.policy().apply(item) : decision;
    } catch (RuntimeException | Error e) {
      log.warn("The retry policy failed on item '{}'", item.id(), e);
      held.on(told(new Event.Warned("The retry policy failed: " + e)));
    }
    SubmittedRun ended = run;
    boolean mayBeLast =
        decision.state() != ItemState.WAITING
            || item.progress().attempt() > settings.rules().maxRetries();
    String tail =
        mayBeLast && status.logTail().isEmpty() && ended != null
            ? LogTails.read(ended::logs, List.of())
            : status.logTail();
    return new Event.Decided(
        status, decision.state(), decision.renewsBudget(), decision.spec(), tail);
  }

  private static void cancel(SubmittedRun going, StopRequest stop) {
    Duration grace = Duration.ofMillis(stop.graceMillis());
    going.cancel(
        stop.reason().isBlank() ? "Cancelled through the queue" : stop.reason(),
        stop.isMinimum()
            ? Durations.max(grace, going.terminationGracePeriod().orElse(grace))
            : grace);
  }

  private Event cancelEveryAttempt(Item item, StopRequest stop) {
    Optional<String> known = Optional.ofNullable(item.progress().run());
    known.map(RunRef::parse).flatMap(lane.runner::attach).ifPresent(found -> cancel(found, stop));
    // Each attempt took a claim, so there are no more of them than that.
    long last = known.isPresent() ? 0 : held.lease.number();
    for (int attempt = 1; attempt <= last; attempt++) {
      findAttempt(item, attempt).ifPresent(found -> cancel(found, stop));
    }
    return new Event.NotFound(ItemGroup.State.RUNNING);
  }

  private Optional<SubmittedRun> findAttempt(Item item, int attempt) {
    try {
      return lane.runner.find(item.spec().withCode(item.runSpec(attempt)));
    } catch (IllegalArgumentException unreadableSpec) {
      return lane.runner.attach(item.runId(attempt));
    } catch (LaunchException e) {
      if (Failures.isInconclusive(e)) {
        throw e;
      }
      return Optional.empty(); // the runner would have refused its submit too
    }
  }

  /** Cancels our run if its item has ended or moved on while another agent held it. */
  void cancelIfUnwanted() {
    SubmittedRun ours = run;
    if (ours == null || ours.status().state().isFinal()) {
      return;
    }
    int attempt = held.item().progress().attempt();
    try {
      if (worker.store.get(List.of(held.lease.id())).stream()
          .noneMatch(
              now ->
                  !now.state().isFinal()
                      && now.lease().generation() == held.lease.generation()
                      && now.progress().attempt() == attempt)) {
        ours.cancel("Its item went on without it");
      }
    } catch (RuntimeException e) {
      log.warn("Run '{}' may go on, though its item no longer wants it", ours.id(), e);
    }
  }

  void stopFollowing() {
    subscriptions.forEach(Subscription::close);
  }
}
