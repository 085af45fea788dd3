package dev.launch.internal.item;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import dev.launch.CleanUp;
import dev.launch.RunSpec;
import dev.launch.agent.ItemState;
import dev.launch.agent.Placement;
import dev.launch.internal.spec.RunIdEnv;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One item of a queue.
 *
 * @param group the name of its group, or empty
 * @param runner the runner of the present attempt, or else the placement's first
 */
public record Item(
    Lease lease,
    Placement placement,
    String group,
    ItemSpec spec,
    ItemState state,
    Phase phase,
    Sent sent,
    String runner,
    @Nullable StopRequest stop,
    Progress progress,
    Stored stored) {

  /**
   * What the store notes by itself.
   *
   * @param position orders the items that were enqueued at one time
   * @param dueIn what is left of a back-off
   * @param held whether an agent has claimed it, and not released it
   * @param version differs after each change
   * @param runnerProblem why no agent uses its runner now, or empty
   */
  public record Stored(
      Instant enqueued,
      long position,
      @Nullable Instant ended,
      Duration dueIn,
      boolean held,
      long version,
      String runnerProblem) {
    public static final Stored NOT_YET =
        new Stored(Instant.EPOCH, 0, null, Duration.ZERO, false, 0, "");
  }

  /** Returns an item that is yet to be stored. The spec must have an id. */
  public static Item of(RunSpec spec, Placement placement, String group) {
    return new Item(
        new Lease(spec.id().orElseThrow(), 0, 0),
        placement,
        group,
        ItemSpec.of(spec),
        ItemState.WAITING,
        Phase.WAITING,
        Sent.NOT_SENT,
        placement.runner(),
        null,
        Progress.NEW,
        Stored.NOT_YET);
  }

  public String id() {
    return lease.id();
  }

  public String queue() {
    return placement.queue();
  }

  /** Returns whether it has no run, and may get one on any of several runners. */
  public boolean hasChoiceOfRunners() {
    return placement.runners().size() > 1 && sent == Sent.NOT_SENT;
  }

  /** Returns nothing until the present attempt's run is known. */
  public Optional<AttemptRecord> presentAttempt() {
    return progress.recordOf(progress.attempt);
  }

  /** Returns when the wait for the present attempt began, in epoch milliseconds. */
  public long waitingSince() {
    return progress.waitingSince != 0 ? progress.waitingSince : stored.enqueued().toEpochMilli();
  }

  /** Returns its spec with what a retry policy had changed by an attempt, and with no code. */
  public RunSpec specAt(int attempt) {
    return progress.attempts.stream()
        .filter(earlier -> earlier.number() < attempt)
        .flatMap(earlier -> Stream.ofNullable(earlier.nextSpec()))
        .reduce((earlier, later) -> later)
        .map(RunSpec::fromJson)
        .orElseGet(spec::bare);
  }

  /** Returns null if it can be run as it was meant. A later release may have written it. */
  public @Nullable String whyUnreadable() {
    try {
      RunSpec unused = specAt(progress.attempt);
      return progress.unreadable == null ? null : progress.warnings.get(0);
    } catch (IllegalArgumentException e) {
      return "The item's stored spec cannot be read, so it waits for an agent that can: "
          + e.getMessage();
    }
  }

  /** Returns an attempt's id. It is a stored format: by it another agent finds the run. */
  public String runId(int attempt) {
    return id() + "/" + attempt + (lease.generation() == 0 ? "" : "-again-" + lease.generation());
  }

  /** Returns what is submitted for an attempt, apart from the code. */
  public RunSpec runSpec(int attempt) {
    RunSpec own = specAt(attempt);
    RunSpec.Builder run = own.toBuilder();
    // The runner must not delete the run before its outcome is stored. DELETE_ALWAYS is taken off
    // and not made KEEP, so that the Job has a TTL in case no agent ever deletes it.
    if (own.cleanUp().equals(Optional.of(CleanUp.DELETE_ALWAYS)) && !progress.keptByRunner) {
      JsonObject json = JsonParser.parseString(own.toJson()).getAsJsonObject();
      json.remove("cleanUp");
      run = RunSpec.fromJson(json.toString()).toBuilder();
    } else if (own.cleanUp().isPresent()) {
      run.cleanUp(CleanUp.KEEP);
    }
    if (own.outputFolder().isPresent()) {
      run.outputFolder(own.outputFolder().get(), own.outputId().orElse(id()));
    }
    return run.id(runId(attempt))
        .env(RunIdEnv.RUN_ID, id())
        .env(RunIdEnv.ATTEMPT, Integer.toString(attempt))
        .build();
  }

  /** Returns what its present attempt needs. A spec whose submit will fail needs nothing. */
  public Map<String, BigDecimal> resources(Function<RunSpec, Map<String, BigDecimal>> ofSpec) {
    try {
      return ofSpec.apply(specAt(progress.attempt));
    } catch (RuntimeException e) {
      return Map.of();
    }
  }

  public Item with(Progress next) {
    return new Item(lease, placement, group, spec, state, phase, sent, runner, stop, next, stored);
  }

  Item warned(String warning) {
    return with(progress.warned(warning));
  }

  Item in(Phase next) {
    return new Item(
        lease, placement, group, spec, state, next, sent, runner, stop, progress, stored);
  }

  /** Returns it as it is at rest in a state. */
  public Item with(ItemState next) {
    Phase resting = next.isFinal() ? Phase.ENDED : Phase.WAITING;
    return new Item(
        lease, placement, group, spec, next, resting, sent, runner, stop, progress, stored);
  }

  /** An attempt that was not sent has no runner yet. */
  public Item with(Sent next, String where) {
    String chosen = next == Sent.NOT_SENT ? placement.runner() : where;
    return new Item(
        lease, placement, group, spec, state, phase, next, chosen, stop, progress, stored);
  }

  public Item withStop(@Nullable StopRequest next) {
    return new Item(
        lease, placement, group, spec, state, phase, sent, runner, next, progress, stored);
  }

  Item with(Placement next) {
    return new Item(lease, next, group, spec, state, phase, sent, runner, stop, progress, stored)
        .with(sent, runner);
  }

  public Item with(Lease nextLease, Stored next) {
    return new Item(
        nextLease, placement, group, spec, state, phase, sent, runner, stop, progress, next);
  }
}
