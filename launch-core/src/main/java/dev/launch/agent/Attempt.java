package dev.launch.agent;

import dev.launch.Diagnosis;
import dev.launch.RunRef;
import dev.launch.RunSpec;
import dev.launch.RunState;
import dev.launch.RunStatus;
import dev.launch.internal.format.StatusJson;
import dev.launch.internal.queue.History;
import dev.launch.internal.queue.Progress;
import dev.launch.internal.queue.Row;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;

/**
 * One run of an item, as it was when the item was read. Of an attempt that an agent of release
 * 0.1.0 ran, only the number is certain to be known. Immutable.
 */
public final class Attempt {
  private final Row row;
  private final Progress progress;
  private final int number;
  private final Optional<History.Entry> entry;

  Attempt(Row row, Progress progress, int number) {
    this.row = row;
    this.progress = progress;
    this.number = number;
    entry = progress.history.attempt(number);
  }

  /** Returns its {@code LAUNCH_ATTEMPT}, from 1. */
  public int number() {
    return number;
  }

  /** Returns the item's spec, with what a {@link RetryPolicy} had changed by this attempt. */
  public RunSpec spec() {
    return progress.history.spec(row, number);
  }

  public Optional<RunRef> runRef() {
    String unrecorded =
        number == progress.attempt
            ? progress.run
            : number == progress.attempt - 1 ? progress.earlierRun : null;
    return entry
        .map(known -> known.run)
        .or(() -> Optional.ofNullable(unrecorded))
        .map(RunRef::parse);
  }

  /** Returns the name that the agent has for its runner. */
  public Optional<String> runner() {
    return entry.map(known -> known.runner);
  }

  /** Returns the nodes that its pods ran on, up to 64. */
  public List<String> nodes() {
    return entry.map(known -> List.copyOf(known.nodes)).orElse(List.of());
  }

  public Optional<Instant> submittedAt() {
    return entry.map(known -> Instant.ofEpochMilli(known.spans.get(1).from()));
  }

  /** Returns when it was first seen {@code RUNNING}. */
  public Optional<Instant> startedAt() {
    return entry.flatMap(known -> known.firstIn(RunState.RUNNING));
  }

  public Optional<Instant> endedAt() {
    return entry
        .filter(History.Entry::hasEnded)
        .flatMap(known -> known.firstIn(RunState.valueOf(known.state())));
  }

  /** Returns its final status, or nothing while it is under way. */
  public Optional<RunStatus> status() {
    boolean lastThatEnded =
        number == progress.attempt - (row.state().isFinal() && progress.run != null ? 0 : 1);
    return entry
        .filter(History.Entry::hasEnded)
        .map(known -> known.status)
        .or(
            () ->
                Optional.ofNullable(
                    lastThatEnded && entry.isEmpty() && progress.history.attempts.isEmpty()
                        ? progress.status
                        : null))
        .map(StatusJson::read);
  }

  public Optional<Diagnosis> diagnosis() {
    return status().flatMap(RunStatus::diagnosis);
  }

  /** Returns the highest {@code step} that it reported, once it has ended. */
  public OptionalLong lastStep() {
    return entry.map(known -> known.lastStep).map(OptionalLong::of).orElse(OptionalLong.empty());
  }

  @Override
  public String toString() {
    return "Attempt " + number + status().map(status -> " " + status).orElse("");
  }
}
