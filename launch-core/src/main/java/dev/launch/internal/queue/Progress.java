package dev.launch.internal.queue;

import static java.util.Objects.requireNonNull;

import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import com.google.gson.JsonObject;
import dev.launch.LaunchException;
import dev.launch.RunRef;
import dev.launch.internal.format.StatusJson;
import dev.launch.internal.util.Failures;
import dev.launch.internal.util.Require;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.OptionalDouble;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What agents have recorded of an item. The field names are a stored format. */
public final class Progress {
  private static final Gson GSON = new GsonBuilder().disableHtmlEscaping().create();
  private static final int MAX_WARNINGS = 50;

  public int attempt = 1;

  /** Set once the present attempt has been submitted. */
  public @Nullable String run;

  public @Nullable String earlierRun;

  /** The last lease by whose end no submit of the present attempt had been sent. */
  public long unsentAtLease;

  /** The last lease that its holder ended between two steps, and so with no submit under way. */
  public long releasedAtLease;

  /**
   * Whether an agent that lost the item may still send a submit of the present attempt, as when it
   * was frozen in the middle of one.
   */
  public boolean lateSubmitPossible;

  public int refusals;
  public @Nullable JsonObject status;
  public @Nullable String failedStage;
  public String failureMessage = "";
  public String stackTrace = "";
  public String logTail = "";
  public List<String> warnings = new ArrayList<>();
  public @Nullable String objective;

  /**
   * The runner that was chosen for the present attempt, where the placement names several. It is
   * stored before the submit.
   */
  public @Nullable String runner;

  /** Stored in a column of its own. */
  public transient History history = new History();

  /**
   * Reads what agents have recorded in this row.
   *
   * @throws LaunchException if any part of it cannot be read
   */
  public static Progress parse(Row row) {
    try {
      Progress progress =
          requireNonNull(GSON.fromJson(row.progress(), Progress.class), "it is empty");
      progress.check();
      progress.history = History.parse(row.saved().history());
      return progress;
    } catch (RuntimeException e) {
      throw Failures.invalid(
          "The item's stored progress cannot be read, so it waits until that is mended or it is cancelled: "
              + e);
    }
  }

  /** As {@link #parse}, but gives progress that has only a warning if the text cannot be read. */
  public static Progress parseOrWarn(Row row) {
    try {
      return parse(row);
    } catch (LaunchException e) {
      Progress progress = new Progress();
      progress.warn(Failures.describe(e));
      return progress;
    }
  }

  private void check() {
    Require.atLeast(1, attempt, "attempt");
    Stream.of(failureMessage, stackTrace, logTail, warnings).forEach(Objects::requireNonNull);
    warnings.forEach(Objects::requireNonNull);
    Stream.of(run, earlierRun).filter(Objects::nonNull).forEach(RunRef::parse);
    if (status != null) {
      StatusJson.read(status);
    }
  }

  /**
   * Returns whether an earlier holder of the item may have sent a submit of the present attempt.
   */
  public boolean mayBeSubmitted(Row held) {
    return wasSent(held, held.lease().number() - 1);
  }

  /** Notes if the last holder lost the item at a time when it may have been submitting. */
  public void noteTakeOver(Row held) {
    lateSubmitPossible |=
        run == null && mayBeSubmitted(held) && releasedAtLease < held.lease().number() - 1;
  }

  /** Returns whether anyone, the present holder included, may have sent one. */
  boolean mayRun(Row row) {
    return wasSent(row, row.lease().number());
  }

  private boolean wasSent(Row row, long byLease) {
    return run != null
        || (row.placement().runners().size() > 1 ? runner != null : unsentAtLease != byLease);
  }

  /** Notes that the present attempt is known to have no run. */
  public void unsent(Lease lease) {
    unsentAtLease = lease.number();
    runner = null;
  }

  /** Moves on to the next attempt. */
  public void nextAttempt(Lease lease) {
    earlierRun = run != null ? run : earlierRun;
    run = null;
    lateSubmitPossible = false;
    refusals = 0;
    attempt++;
    history.waitingSince = System.currentTimeMillis();
    unsent(lease);
  }

  public String toJson() {
    return GSON.toJson(this);
  }

  public OptionalDouble objectiveValue() {
    try {
      return objective == null
          ? OptionalDouble.empty()
          : OptionalDouble.of(new BigDecimal(objective).doubleValue());
    } catch (NumberFormatException e) {
      return OptionalDouble.empty();
    }
  }

  /** Returns whether the warning is new. */
  public boolean warn(String warning) {
    return warnings.size() < MAX_WARNINGS && !warnings.contains(warning) && warnings.add(warning);
  }
}
