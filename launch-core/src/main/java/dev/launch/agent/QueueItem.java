package dev.launch.agent;

import static java.util.Objects.requireNonNull;

import com.google.gson.Gson;
import com.google.gson.JsonObject;
import dev.launch.Cause;
import dev.launch.RunRef;
import dev.launch.RunSpec;
import dev.launch.RunStatus;
import dev.launch.internal.item.AttemptRecord;
import dev.launch.internal.item.Item;
import dev.launch.internal.item.Progress;
import dev.launch.internal.item.StopRequest;
import dev.launch.internal.status.StatusJson;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** An item of a {@link RunQueue}, as it was when it was read. Immutable. */
public final class QueueItem {
  final Item item;
  private final Progress progress;

  private final Supplier<CompletableFuture<QueueItem>> end;

  QueueItem(Item item, Supplier<CompletableFuture<QueueItem>> end) {
    this.item = item;
    this.end = end;
    progress = item.progress();
  }

  /** Starts an item that is in no queue, with which to test a retry policy or a handler. */
  public static Builder builder(RunSpec spec) {
    return new Builder(RunQueue.withId(spec));
  }

  public String id() {
    return item.id();
  }

  public Placement placement() {
    return item.placement();
  }

  /** Returns its spec as it was enqueued. If that has code, this may read it from the queue. */
  public RunSpec spec() {
    return item.spec().withCode(item.spec().bare());
  }

  public ItemState state() {
    return item.state();
  }

  /** Returns whether it has been cancelled, though its run may not have stopped yet. */
  public boolean isCancelRequested() {
    return item.stop() != null;
  }

  /** Returns the reason that was given for its cancel, if any. */
  public Optional<String> cancelReason() {
    return Optional.ofNullable(item.stop())
        .map(StopRequest::reason)
        .filter(reason -> !reason.isEmpty());
  }

  /** Returns {@code CANCELLED}, or the cause that its {@link ItemGroup} gave for its cancel. */
  public Optional<Cause> cancelCause() {
    return Optional.ofNullable(item.stop()).map(stop -> Cause.of(stop.cause()));
  }

  /** Returns the id of its sweep, or the name of its {@link ItemGroup}. */
  public Optional<String> sweep() {
    return Optional.of(item.group()).filter(name -> !name.isEmpty());
  }

  public Instant enqueuedAt() {
    return item.stored().enqueued();
  }

  public Optional<Instant> endedAt() {
    return Optional.ofNullable(item.stored().ended());
  }

  /**
   * Returns its attempts so far, in order. The present one is among them once it has been
   * submitted.
   */
  public List<Attempt> attempts() {
    return IntStream.rangeClosed(1, progress.attempt() - (progress.run() == null ? 1 : 0))
        .mapToObj(number -> new Attempt(item, number))
        .toList();
  }

  /**
   * Returns the latest status of the present attempt's run, once it has been submitted. An agent
   * stores it within a poll interval.
   */
  public Optional<RunStatus> runStatus() {
    return item.presentAttempt().map(AttemptRecord::status).map(StatusJson::read);
  }

  /**
   * Returns the number after the latest {@code launch-objective:} of its log, if it is in an {@link
   * ItemGroup} and has finished.
   */
  public OptionalDouble objective() {
    return item.state() == ItemState.FINISHED ? progress.objective() : OptionalDouble.empty();
  }

  /** Returns the number of the present or last attempt, from 1. */
  public int attempt() {
    return progress.attempt();
  }

  /** Returns the present attempt's run, once it has been submitted. */
  public Optional<RunRef> runRef() {
    return Optional.ofNullable(progress.run()).map(RunRef::parse);
  }

  /** Returns the final status of the last attempt that ended. */
  public Optional<RunStatus> lastStatus() {
    return progress.lastStatus();
  }

  /** Returns why the item is {@code FAILED}, {@code LOST} or {@code RETRIES_EXHAUSTED}. */
  public Optional<Failure> failure() {
    return progress.failure().map(stored -> new Failure(stored, this));
  }

  /**
   * Returns each distinct warning of all its attempts, and while it waits for a runner that is
   * paused, why that is.
   */
  public List<String> warnings() {
    return Stream.concat(progress.warnings().stream(), Stream.of(item.stored().runnerProblem()))
        .filter(warning -> !warning.isEmpty())
        .distinct()
        .toList();
  }

  /**
   * Returns a future of the item once it has ended, in whichever JVM. It fails if the item is
   * deleted unseen, and never completes if its enqueue is rolled back. Cancelling the future leaves
   * the item going.
   */
  public CompletableFuture<QueueItem> completion() {
    return state().isFinal() ? CompletableFuture.completedFuture(this) : end.get();
  }

  /** Returns it for people and other programs, without its spec. Later releases may add fields. */
  public String toJson() {
    JsonObject json = new JsonObject();
    json.addProperty("id", id());
    json.addProperty("state", state().name());
    json.addProperty("queue", placement().queue());
    json.addProperty("priority", placement().priority());
    json.addProperty("attempt", attempt());
    json.addProperty("enqueuedAt", enqueuedAt().toString());
    endedAt().ifPresent(time -> json.addProperty("endedAt", time.toString()));
    sweep().ifPresent(name -> json.addProperty("sweep", name));
    cancelReason().ifPresent(reason -> json.addProperty("cancelReason", reason));
    objective().stream()
        .filter(Double::isFinite)
        .forEach(value -> json.addProperty("objective", value));
    runRef().ifPresent(run -> json.addProperty("run", run.toString()));
    runStatus()
        .or(this::lastStatus)
        .ifPresent(status -> json.add("status", StatusJson.write(status)));
    progress.failure().ifPresent(failure -> json.add("failure", new Gson().toJsonTree(failure)));
    json.add("warnings", new Gson().toJsonTree(warnings()));
    return json.toString();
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
    private final Progress.Failure stored;
    private final QueueItem item;

    private Failure(Progress.Failure stored, QueueItem item) {
      stage = Stage.valueOf(stored.stage());
      this.stored = stored;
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
      return stored.message();
    }

    /** Returns the stack trace, where an exception caused the failure. */
    public Optional<String> stackTrace() {
      return Optional.of(stored.stackTrace()).filter(trace -> !trace.isEmpty());
    }

    /** Returns up to 4 kB of the run's last output. */
    public String logTail() {
      return stored.logTail();
    }

    @Override
    public String toString() {
      return stage + " (" + cause() + ") " + message();
    }
  }

  /** Builds an item for a test. Not thread-safe. */
  public static final class Builder {
    private final RunSpec spec;
    private final List<AttemptRecord> attempts = new ArrayList<>();
    private Placement placement = Placement.defaults();
    private ItemState state = ItemState.RUNNING;

    private Builder(RunSpec spec) {
      this.spec = spec;
    }

    public Builder placement(Placement where) {
      placement = requireNonNull(where);
      return this;
    }

    /** The default is {@code RUNNING}, as a retry policy sees it. */
    public Builder state(ItemState value) {
      state = requireNonNull(value);
      return this;
    }

    /** Adds the next {@link Attempt}, whose run has this status. */
    public Builder attempt(RunStatus status) {
      return add(status, null);
    }

    /** As {@link #attempt(RunStatus)}, with the highest step that it reported. */
    public Builder attempt(RunStatus status, long lastStep) {
      return add(status, lastStep);
    }

    private Builder add(RunStatus status, @Nullable Long lastStep) {
      int number = attempts.size() + 1;
      long now = System.currentTimeMillis();
      String run = "test:" + spec.id().orElseThrow() + "/" + number;
      attempts.add(
          AttemptRecord.begin(number, run, placement.runner(), Map.of(), now)
              .withStatus(status, now)
              .withProgress(lastStep, false));
      return this;
    }

    public QueueItem build() {
      Progress made = Progress.of(attempts);
      RunStatus last = made.lastStatus().orElse(null);
      if (last != null
          && Set.of(ItemState.FAILED, ItemState.LOST, ItemState.RETRIES_EXHAUSTED)
              .contains(state)) {
        made = made.failed(Stage.RUN, last.message(), "", last.logTail());
      }
      Item built = Item.of(spec, placement, "").with(made).with(state);
      Instant now = Instant.now();
      return new QueueItem(
          built.with(
              built.lease(),
              new Item.Stored(now, 0, state.isFinal() ? now : null, Duration.ZERO, false, 0, "")),
          CompletableFuture::new);
    }
  }
}
