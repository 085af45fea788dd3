package dev.launch.sweep;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.launch.LaunchException;
import dev.launch.RunSpec;
import dev.launch.agent.ItemGroup;
import dev.launch.agent.QueueItem;
import dev.launch.agent.RunQueue;
import dev.launch.internal.util.Failures;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A sweep that is under way or has ended. Its state lives in the queue, so every replica that
 * started it sees the same. Thread-safe; the methods that change its state block on the queue,
 * throw {@link LaunchException} if it fails, and do nothing once the sweep has finished.
 */
public final class Sweep {
  private static final Logger log = LoggerFactory.getLogger(Sweep.class);
  private static final Duration POLL = Duration.ofMillis(500);
  private static final Set<State> OPEN = Set.of(State.RUNNING, State.PAUSED);

  /** Where a sweep is in its life. Later releases may add states. */
  public enum State {
    RUNNING,
    /** No trial starts until it is resumed. */
    PAUSED,
    /** The strategy or the run cap allows no more trials, and all have ended. */
    FINISHED,
    /** No trial starts; those under way go on. */
    STOPPED,
    /** No trial starts, and those under way are cancelled. */
    CANCELLED,
    /** Its strategy threw or its template is unusable, and its trials are cancelled. */
    FAILED
  }

  private final SweepSpec spec;
  private final RunQueue queue;
  private final ItemGroup group;
  private final CompletableFuture<State> end = new CompletableFuture<>();
  private volatile List<Trial> trials = List.of();
  private volatile State state = State.RUNNING;
  private volatile @Nullable Throwable failure;

  Sweep(SweepSpec spec, RunQueue queue) {
    this.spec = spec;
    this.queue = queue;
    group = queue.group(spec.id);
    checkTemplate();
    group.create();
    state = storedState();
  }

  /**
   * Refuses to join a stored sweep of another template, whose results would pass for this one's.
   */
  private void checkTemplate() {
    if (queue
        .item(trialId(0))
        .filter(first -> !TrialSpecs.isFrom(spec.template, first.spec()))
        .isPresent()) {
      throw Failures.conflict(
          "The id '" + spec.id + "' is taken by a sweep with another template. Use a new id");
    }
  }

  static LaunchException closed() {
    return new LaunchException(LaunchException.Reason.CLOSED, "The sweep scheduler is closed");
  }

  public String id() {
    return spec.id;
  }

  /** Returns the state as last read. Does no I/O. */
  public State state() {
    return state;
  }

  /** Returns whether the sweep and all its trials have ended. Does no I/O. */
  public boolean hasEnded() {
    return end.isDone() && !end.isCompletedExceptionally();
  }

  /** Returns every trial so far, in order, as last read. Does no I/O. */
  public List<Trial> trials() {
    return trials;
  }

  /** Returns the finished trial with the best objective so far. Does no I/O. */
  public Optional<Trial> best() {
    return trials.stream()
        .filter(trial -> trial.objective().isPresent())
        .min(
            Comparator.comparingDouble(
                trial -> trial.objective().getAsDouble() * (spec.maximize ? -1 : 1)));
  }

  /** Returns what made the sweep fail, if that was in this JVM. */
  public Optional<Throwable> failure() {
    return Optional.ofNullable(failure);
  }

  /**
   * Blocks until the sweep and all its trials have ended. A timeout or interrupt leaves it going.
   *
   * @throws LaunchException if its {@link Sweeps} is closed first
   */
  public State await(Duration timeout) throws InterruptedException, TimeoutException {
    try {
      return end.get(NANOSECONDS.convert(timeout), NANOSECONDS);
    } catch (ExecutionException e) {
      throw closed();
    }
  }

  /** Starts no more trials until {@link #resume}. Those under way go on. */
  public void pause() {
    change(Set.of(State.RUNNING), State.PAUSED);
  }

  /** Lets a paused sweep start trials again. */
  public void resume() {
    change(Set.of(State.PAUSED), State.RUNNING);
  }

  /** Ends the sweep, and lets the trials that are under way finish. */
  public void stop() {
    change(OPEN, State.STOPPED);
  }

  /** Ends the sweep, and cancels its trials. */
  public void cancel() {
    change(Set.of(State.RUNNING, State.PAUSED, State.STOPPED), State.CANCELLED);
    // The scheduler would too, but the caller may close it next.
    stopTrials(readTrials());
  }

  private void change(Set<State> from, State to) {
    group.changeState(from.stream().map(Sweep::ofGroup).collect(Collectors.toSet()), ofGroup(to));
    state = storedState();
  }

  private static ItemGroup.State ofGroup(State state) {
    return ItemGroup.State.valueOf(state.name());
  }

  /**
   * Reads the state. A sweep that is no longer stored had ended, and was deleted before we saw how.
   */
  private State storedState() {
    return group
        .state()
        .map(stored -> State.valueOf(stored.name()))
        .orElse(OPEN.contains(state) ? State.CANCELLED : state);
  }

  /** Takes steps until the sweep has ended. Trouble with the queue only delays it. */
  void schedule() {
    String problem = "";
    try {
      while (!end.isDone()) {
        long seen = queue.localChangeCount();
        try {
          step();
          problem = "";
        } catch (RuntimeException | Error e) {
          if (!problem.equals(e.toString()) && !end.isDone()) {
            log.warn("Sweep '{}' waits, and will keep trying", spec.id, e);
          }
          problem = e.toString();
        }
        if (!end.isDone()) {
          queue.awaitLocalChange(seen, POLL);
        }
      }
    } catch (InterruptedException e) {
      abandon();
    }
  }

  void abandon() {
    end.completeExceptionally(closed());
  }

  private void step() {
    if (failure != null && OPEN.contains(state)) {
      change(OPEN, State.FAILED);
    }
    state = storedState();
    trials = readTrials();
    if (state == State.RUNNING) {
      addTrials();
      if (going() == 0 && failure == null) {
        change(OPEN, State.FINISHED);
      }
    } else if (state != State.PAUSED) {
      stopTrials(trials);
      if (going() == 0) {
        end.complete(state);
      }
    }
  }

  private long going() {
    return trials.stream().filter(trial -> !trial.item().state().isFinal()).count();
  }

  private void addTrials() {
    while (going() < spec.workers && trials.size() < spec.maxTrials) {
      RunSpec trial = nextTrial();
      QueueItem item = trial == null ? null : add(trial);
      if (item == null) {
        return;
      }
      trials = Stream.concat(trials.stream(), Stream.of(new Trial(trials.size(), item))).toList();
    }
  }

  /** Returns null if the strategy has no trial for now, or has failed the sweep. */
  private @Nullable RunSpec nextTrial() {
    try {
      return spec.strategy
          .next(trials)
          .map(parameters -> TrialSpecs.of(spec.template, trialId(trials.size()), parameters))
          .orElse(null);
    } catch (RuntimeException | Error e) {
      if (Failures.isInconclusive(e)) {
        throw e;
      }
      fail(e);
      return null;
    }
  }

  /**
   * Returns the stored trial, which is another replica's if that was first, or null if the queue
   * refuses the template.
   */
  private @Nullable QueueItem add(RunSpec trial) {
    List<String> warnings = TrialSpecs.warnings(trial);
    if (trials.isEmpty()) {
      warnings.forEach(warning -> log.warn("Sweep '{}': {}", spec.id, warning));
    }
    try {
      return group.add(trial, spec.placement, warnings);
    } catch (LaunchException e) {
      if (e.reason() != LaunchException.Reason.INVALID) {
        throw e;
      }
      fail(e);
      return null;
    }
  }

  private void fail(Throwable cause) {
    // Closing interrupts the strategy, and what it throws then is no fault of its own.
    if (!end.isDone()) {
      log.warn("Sweep '{}' failed, and its trials are cancelled", spec.id, cause);
      failure = cause;
      change(OPEN, State.FAILED);
    }
  }

  private void stopTrials(List<Trial> all) {
    for (Trial trial : all) {
      QueueItem item = trial.item();
      // Asking again would make a trial due at once, though its agent has put it off.
      if (item.state().isFinal() || item.isCancelRequested()) {
        continue;
      }
      if (state == State.CANCELLED || state == State.FAILED) {
        queue.cancel(item.id());
      } else {
        queue.cancelIfNotTaken(item.id());
      }
    }
  }

  /** Reads again the trials that are going, and any that another replica has added. */
  private List<Trial> readTrials() {
    List<Trial> all = new ArrayList<>(trials);
    for (int known = -1; known != all.size(); ) {
      known = all.size();
      Map<String, Integer> wanted = new HashMap<>();
      IntStream.range(0, known + 32)
          .filter(index -> index >= all.size() || !all.get(index).item().state().isFinal())
          .forEach(index -> wanted.put(trialId(index), index));
      SortedMap<Integer, QueueItem> items = new TreeMap<>();
      queue
          .itemsById(wanted.keySet())
          .forEach((id, item) -> items.put(requireNonNull(wanted.get(id)), item));
      items.forEach(
          (index, item) -> {
            if (index < all.size()) {
              all.set(index, new Trial(index, item));
            } else if (index == all.size()) {
              all.add(new Trial(index, item));
            }
          });
      // A trial that was deleted before we saw it end is never waited for. While the sweep runs it
      // is added again.
      int deleted =
          wanted.values().stream()
              .filter(index -> !items.containsKey(index))
              .min(Integer::compare)
              .orElse(all.size());
      all.subList(Math.min(deleted, all.size()), all.size()).clear();
    }
    return List.copyOf(all);
  }

  /** Part of the stored format: by it a restarted sweep finds its trials. */
  private String trialId(int index) {
    return spec.id + "/trial-" + index;
  }
}
