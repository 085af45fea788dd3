package dev.launch.internal.item;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import com.google.gson.JsonObject;
import dev.launch.RunRef;
import dev.launch.RunStatus;
import dev.launch.agent.QueueItem;
import dev.launch.internal.errors.Require;
import dev.launch.internal.status.StatusJson;
import java.math.BigDecimal;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What agents have recorded of an item. The field names are a stored format. Immutable: the rules
 * set fields only on a copy, within {@link #with}.
 */
public final class Progress implements Cloneable {
  private static final Gson GSON = new GsonBuilder().disableHtmlEscaping().create();
  private static final int MAX_WARNINGS = 50;
  public static final Progress NEW = new Progress();

  int attempt = 1;

  /** Set once the present attempt has been submitted. */
  @Nullable String run;

  /** The run of the attempt before. Release 0.1.0 recorded nothing else of it. */
  @Nullable String earlierRun;

  /** Whether an agent that lost the item, as by freezing, may still send its submit. */
  boolean lateSubmitPossible;

  /**
   * Set by the migration on an attempt that an earlier release may have submitted, with {@link
   * CleanUp#KEEP} in place of its policy. It must be submitted again with that very spec.
   */
  boolean keptByRunner;

  /** How often in a row the item was put off. */
  int refusals;

  /** The final status of the last attempt that ended. */
  @Nullable JsonObject status;

  @Nullable String failedStage;
  String failureMessage = "";
  String stackTrace = "";
  String logTail = "";
  List<String> warnings = List.of();
  @Nullable String objective;
  List<AttemptRecord> attempts = List.of();

  /** When the wait for the present attempt began, or 0 if that was when the item was enqueued. */
  long waitingSince;

  /** How many attempts do not count against {@code maxRetries}. */
  int uncounted;

  /** The last attempt before someone asked for the ended item to run again, or 0. */
  int retriedAfter;

  /** The stored text if it cannot be read. It is written back as it is, for someone to mend. */
  transient @Nullable String unreadable;

  /** The warnings that found no room since this was read, for the agent's log. */
  transient List<String> unstored = List.of();

  private Progress() {}

  /** Gives progress that has only a warning if the text cannot be read. */
  public static Progress parse(String json) {
    try {
      Progress read = requireNonNull(GSON.fromJson(json, Progress.class), "it is empty");
      Require.atLeast(1, read.attempt, "attempt");
      Stream.of(read.failureMessage, read.stackTrace, read.logTail)
          .forEach(Objects::requireNonNull);
      Stream.of(read.run, read.earlierRun).filter(Objects::nonNull).forEach(RunRef::parse);
      read.lastStatus().ifPresent(Objects::requireNonNull);
      read.warnings = List.copyOf(read.warnings);
      read.attempts = List.copyOf(read.attempts);
      read.attempts.forEach(AttemptRecord::hasEnded);
      return read;
    } catch (RuntimeException e) {
      return NEW.warned(
              "The item's stored progress cannot be read, so it waits until that is mended or it is cancelled: "
                  + e)
          .with(next -> next.unreadable = json);
    }
  }

  /** Returns the progress of an item with these attempts, of which the last is the present one. */
  public static Progress of(List<AttemptRecord> attempts) {
    return NEW.with(
        next -> {
          next.attempts = List.copyOf(attempts);
          for (AttemptRecord one : attempts) {
            next.attempt = one.number();
            next.run = one.run();
            next.status = one.hasEnded() ? one.status() : next.status;
          }
        });
  }

  public String toJson() {
    return unreadable != null ? unreadable : GSON.toJson(this);
  }

  Progress with(Consumer<Progress> change) {
    try {
      Progress copy = (Progress) super.clone();
      change.accept(copy);
      return copy;
    } catch (CloneNotSupportedException e) {
      throw new AssertionError(e);
    }
  }

  /** Adds a warning, unless it is there. */
  public Progress warned(String warning) {
    if (warnings.contains(warning)
        || unstored.contains(warning)
        || unstored.size() >= 20 * MAX_WARNINGS) {
      return this;
    }
    return warnings.size() < MAX_WARNINGS
        ? with(
            next -> next.warnings = Stream.concat(warnings.stream(), Stream.of(warning)).toList())
        : with(
            next -> next.unstored = Stream.concat(unstored.stream(), Stream.of(warning)).toList());
  }

  public List<String> unstoredWarnings() {
    return unstored;
  }

  /** Replaces or adds the record of an attempt. */
  Progress recording(AttemptRecord changed) {
    Stream<AttemptRecord> others =
        attempts.stream().filter(one -> one.number() != changed.number());
    return attempts.contains(changed)
        ? this
        : with(next -> next.attempts = Stream.concat(others, Stream.of(changed)).toList());
  }

  /** A null stage takes the failure off. */
  public Progress failed(
      QueueItem.@Nullable Stage stage, String message, String trace, String tail) {
    return with(
        next -> {
          next.failedStage = stage == null ? null : stage.name();
          next.failureMessage = message;
          next.stackTrace = trace;
          next.logTail = tail;
        });
  }

  /** Returns whether an attempt that has ended came further than all before it. */
  public boolean hasAdvanced(int number) {
    long highestBefore =
        attempts().stream()
            .filter(entry -> entry.number() < number)
            .flatMap(entry -> Stream.ofNullable(entry.lastStep()))
            .mapToLong(step -> step)
            .max()
            .orElse(Long.MIN_VALUE);
    return recordOf(number)
        .filter(
            entry ->
                entry.advanced()
                    || requireNonNullElse(entry.lastStep(), Long.MIN_VALUE) > highestBefore)
        .isPresent();
  }

  Progress nextAttempt(long now) {
    return with(
        next -> {
          next.earlierRun = run != null ? run : earlierRun;
          next.run = null;
          next.lateSubmitPossible = false;
          next.keptByRunner = false;
          next.refusals = 0;
          next.attempt++;
          next.waitingSince = now;
        });
  }

  public int attempt() {
    return attempt;
  }

  public @Nullable String run() {
    return run;
  }

  public @Nullable String earlierRun() {
    return earlierRun;
  }

  public List<AttemptRecord> attempts() {
    return attempts;
  }

  public Optional<AttemptRecord> recordOf(int number) {
    return attempts.stream().filter(one -> one.number() == number).findAny();
  }

  public Optional<RunStatus> lastStatus() {
    return Optional.ofNullable(status).map(StatusJson::read);
  }

  public List<String> warnings() {
    return warnings;
  }

  public int retriedAfter() {
    return retriedAfter;
  }

  /** Why an item failed. */
  public record Failure(String stage, String message, String stackTrace, String logTail) {}

  public Optional<Failure> failure() {
    return Optional.ofNullable(failedStage)
        .map(stage -> new Failure(stage, failureMessage, stackTrace, logTail));
  }

  public OptionalDouble objective() {
    return objectiveOf(objective);
  }

  /** Returns nothing for a text that is not a finite number. */
  public static OptionalDouble objectiveOf(@Nullable String text) {
    try {
      return text == null
          ? OptionalDouble.empty()
          : OptionalDouble.of(new BigDecimal(text).doubleValue());
    } catch (NumberFormatException e) {
      return OptionalDouble.empty();
    }
  }
}
