package dev.launch.agent;

import dev.launch.Diagnosis;
import dev.launch.RunRef;
import dev.launch.RunSpec;
import dev.launch.RunState;
import dev.launch.RunStatus;
import dev.launch.internal.item.AttemptRecord;
import dev.launch.internal.item.Item;
import dev.launch.internal.item.Progress;
import dev.launch.internal.status.StatusJson;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;

/**
 * One run of an item, as it was when the item was read. Of an attempt that an agent of release
 * 0.1.0 ran, only the number is certain to be known. Tests get one from {@link QueueItem#builder}.
 * Immutable.
 */
public final class Attempt {
  private final Item item;
  private final Progress progress;
  private final int number;
  private final Optional<AttemptRecord> entry;

  Attempt(Item item, int number) {
    this.item = item;
    this.number = number;
    progress = item.progress();
    entry = progress.recordOf(number);
  }

  /** Returns its {@code LAUNCH_ATTEMPT}, from 1. */
  public int number() {
    return number;
  }

  /** Returns the item's spec, with what a {@link RetryPolicy} had changed by this attempt. */
  public RunSpec spec() {
    return item.spec().withCode(item.specAt(number));
  }

  public Optional<RunRef> runRef() {
    String unrecorded =
        number == progress.attempt()
            ? progress.run()
            : number == progress.attempt() - 1 ? progress.earlierRun() : null;
    return entry
        .map(AttemptRecord::run)
        .or(() -> Optional.ofNullable(unrecorded))
        .map(RunRef::parse);
  }

  /** Returns the name that the agent has for its runner. */
  public Optional<String> runner() {
    return entry.map(AttemptRecord::runner);
  }

  /** Returns the nodes that its pods ran on, up to 64. */
  public List<String> nodes() {
    return entry.map(known -> List.copyOf(known.nodes())).orElse(List.of());
  }

  public Optional<Instant> submittedAt() {
    return entry.map(known -> Instant.ofEpochMilli(known.spans().get(1).from()));
  }

  /** Returns when it was first seen {@code RUNNING}. */
  public Optional<Instant> startedAt() {
    return entry.flatMap(known -> known.firstIn(RunState.RUNNING));
  }

  public Optional<Instant> endedAt() {
    return entry
        .filter(AttemptRecord::hasEnded)
        .flatMap(known -> known.firstIn(RunState.valueOf(known.state())));
  }

  /** Returns its final status, or nothing while it is under way. */
  public Optional<RunStatus> status() {
    boolean lastThatEnded =
        number == progress.attempt() - (item.state().isFinal() && progress.run() != null ? 0 : 1);
    return lastThatEnded && progress.attempts().isEmpty()
        ? progress.lastStatus()
        : entry.filter(AttemptRecord::hasEnded).map(AttemptRecord::status).map(StatusJson::read);
  }

  public Optional<Diagnosis> diagnosis() {
    return status().flatMap(RunStatus::diagnosis);
  }

  /** Returns the highest {@code step} that it reported, once it has ended. */
  public OptionalLong lastStep() {
    return entry.map(AttemptRecord::lastStep).map(OptionalLong::of).orElse(OptionalLong.empty());
  }

  @Override
  public String toString() {
    return "Attempt " + number + status().map(status -> " " + status).orElse("");
  }
}
