package dev.launch.agent;

import dev.launch.Cause;
import dev.launch.RunRef;
import dev.launch.RunSpec;
import dev.launch.RunStatus;
import dev.launch.internal.format.StatusJson;
import dev.launch.internal.queue.Progress;
import dev.launch.internal.queue.Row;
import dev.launch.internal.queue.StopRequest;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** An item of a {@link RunQueue}, as it was when it was read. Immutable. */
public final class QueueItem {
  final Row row;
  final Progress progress;

  QueueItem(Row row) {
    this.row = row;
    progress = Progress.parseOrWarn(row);
  }

  public String id() {
    return row.id();
  }

  public Placement placement() {
    return row.placement();
  }

  /** Returns its spec as it was enqueued. */
  public RunSpec spec() {
    return row.toSpec();
  }

  public ItemState state() {
    return row.state();
  }

  /** Returns whether it has been cancelled, though its run may not have stopped yet. */
  public boolean isCancelRequested() {
    return row.stop() != null;
  }

  /** Returns the reason that was given for its cancel, if any. */
  public Optional<String> cancelReason() {
    return Optional.ofNullable(row.stop())
        .map(StopRequest::reason)
        .filter(reason -> !reason.isEmpty());
  }

  /** Returns the id of its sweep, or the name of its {@link ItemGroup}. */
  public Optional<String> sweep() {
    return Optional.of(row.group()).filter(name -> !name.isEmpty());
  }

  public Instant enqueuedAt() {
    return row.times().enqueued();
  }

  public Optional<Instant> endedAt() {
    return Optional.ofNullable(row.times().ended());
  }

  /**
   * Returns its attempts so far, in order. The present one is among them once it has been
   * submitted.
   */
  public List<Attempt> attempts() {
    return IntStream.rangeClosed(1, progress.attempt - (progress.run == null ? 1 : 0))
        .mapToObj(number -> new Attempt(row, progress, number))
        .toList();
  }

  /**
   * Returns the latest status of the present attempt's run, once it has been submitted. An agent
   * stores it within a poll interval.
   */
  public Optional<RunStatus> runStatus() {
    return progress
        .history
        .attempt(progress.attempt)
        .map(entry -> entry.status)
        .map(StatusJson::read);
  }

  /**
   * Returns the number behind the latest {@code launch-objective:} of its log, if it is in an
   * {@link ItemGroup} and has finished.
   */
  public OptionalDouble objective() {
    return row.state() == ItemState.FINISHED ? progress.objectiveValue() : OptionalDouble.empty();
  }

  /** Returns the number of the present or last attempt, from 1. */
  public int attempt() {
    return progress.attempt;
  }

  /** Returns the present attempt's run, once it has been submitted. */
  public Optional<RunRef> runRef() {
    return Optional.ofNullable(progress.run).map(RunRef::parse);
  }

  /** Returns the final status of the last attempt that ended. */
  public Optional<RunStatus> lastStatus() {
    return Optional.ofNullable(progress.status).map(StatusJson::read);
  }

  /** Returns why the item is {@code FAILED}, {@code LOST} or {@code RETRIES_EXHAUSTED}. */
  public Optional<Failure> failure() {
    return Optional.ofNullable(progress.failedStage)
        .map(stage -> new Failure(Stage.valueOf(stage), this));
  }

  /**
   * Returns each distinct warning of all its attempts, and while it waits for a runner that is
   * paused, why that is.
   */
  public List<String> warnings() {
    return Stream.concat(progress.warnings.stream(), Stream.of(row.runnerProblem()))
        .filter(warning -> !warning.isEmpty())
        .distinct()
        .toList();
  }

  @Override
  public String toString() {
    return "Item '" + id() + "' " + state() + failure().map(failure -> ": " + failure).orElse("");
  }

  /** How far an item got before it failed. Later releases may add stages. */
  public enum Stage {
    /** Its spec is invalid, or its runner cannot honour it. */
    VALIDATION,
    /** Its submit was refused, as by a policy, or by RBAC in a namespace that only it names. */
    SUBMIT,
    /** Its run never started. */
    START,
    /** Its run failed, or did not pass the agent's {@link ResultCheck}. */
    RUN
  }

  /** Why an item failed. Immutable. */
  public static final class Failure {
    private final Stage stage;
    private final QueueItem item;

    private Failure(Stage stage, QueueItem item) {
      this.stage = stage;
      this.item = item;
    }

    public Stage stage() {
      return stage;
    }

    /** Returns the run's cause, or {@code CONFIGURATION} for a spec that was refused. */
    public Cause cause() {
      return stage == Stage.VALIDATION || stage == Stage.SUBMIT
          ? Cause.CONFIGURATION
          : item.lastStatus().flatMap(RunStatus::cause).orElse(Cause.UNKNOWN);
    }

    public String message() {
      return item.progress.failureMessage;
    }

    /** Returns the stack trace, where an exception caused the failure. */
    public Optional<String> stackTrace() {
      return Optional.of(item.progress.stackTrace).filter(trace -> !trace.isEmpty());
    }

    /** Returns up to 4 kB of the run's last output. */
    public String logTail() {
      return item.progress.logTail;
    }

    @Override
    public String toString() {
      return stage + " (" + cause() + ") " + message();
    }
  }
}
