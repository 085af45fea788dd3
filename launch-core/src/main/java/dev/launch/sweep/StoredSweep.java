package dev.launch.sweep;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.launch.Cause;
import dev.launch.LaunchException;
import dev.launch.agent.ItemGroup;
import dev.launch.agent.ItemState;
import dev.launch.agent.QueueItem;
import dev.launch.agent.RunQueue;
import dev.launch.internal.concurrent.Durations;
import dev.launch.internal.errors.Failures;
import dev.launch.internal.macros.Values;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A sweep as its queue holds it, and as it was last read. Thread-safe. */
final class StoredSweep {
  static final Duration POLL = Duration.ofMillis(500);
  static final Set<Sweep.State> OPEN = Set.of(Sweep.State.RUNNING, Sweep.State.PAUSED);

  /** Why a trial was cancelled that runs again if its sweep goes on. A stored format. */
  private static final Cause WITHDRAWN = Cause.of("WITHDRAWN");

  final String id;
  final RunQueue queue;
  final ItemGroup group;
  private volatile Description description = Description.UNKNOWN;
  private volatile Sweep.State state = Sweep.State.RUNNING;
  private volatile List<Trial> trials = List.of();

  /** Whether the sweep was deleted, so that what its id now names is not ours to touch. */
  private volatile boolean deleted;

  @GuardedBy("this")
  private long curvesDueAt = System.nanoTime();

  StoredSweep(String id, RunQueue queue) {
    this.id = id;
    this.queue = queue;
    group = queue.group(id);
  }

  Description description() {
    return description;
  }

  Sweep.State state() {
    return state;
  }

  List<Trial> trials() {
    return trials;
  }

  long going() {
    return deleted ? 0 : trials.stream().filter(trial -> !trial.item().state().isFinal()).count();
  }

  /** The time of a sweep that has ended counts up to its last trial's end. */
  Optional<Sweep.Budget> spentBudget() {
    List<Trial> all = trials;
    return description.spentBudget(
        all,
        !hasEnded()
            ? Instant.now()
            : all.stream()
                .flatMap(trial -> trial.item().endedAt().stream())
                .max(Comparator.naturalOrder())
                .orElse(Instant.EPOCH));
  }

  boolean hasEnded() {
    return !OPEN.contains(state) && going() == 0;
  }

  static boolean wasWithdrawn(Trial trial) {
    return trial.state() == Trial.State.STOPPED
        && trial.item().cancelCause().equals(Optional.of(WITHDRAWN));
  }

  void withdrawIfNotStarted(QueueItem item, String why) {
    if (item.state() == ItemState.WAITING
        && item.attempts().isEmpty()
        && !item.isCancelRequested()) {
      group.cancel(item.id(), WITHDRAWN, "Withdrawn by its sweep, " + why, null);
    }
  }

  /** Makes the sweep, or joins the stored one and gives it this spec's budgets. */
  void join(SweepSpec spec) {
    Description wanted = Description.of(spec);
    description = wanted;
    readTrials(true);
    if (!trials.isEmpty() && !TrialSpecs.isFrom(spec, 0, trials.get(0).item().spec())) {
      throw taken("another template or metric");
    }
    String json;
    boolean failuresRaised;
    do {
      group.create();
      json = group.description();
      Description stored = Description.parse(json);
      (json.isEmpty() ? differenceInTrials(spec.strategy()) : wanted.differenceFrom(stored))
          .ifPresent(
              difference -> {
                throw taken(difference);
              });
      boolean raised =
          !trials.isEmpty()
              && !wanted.budgets().equals(stored.budgets())
              && wanted.spentBudget(trials, Instant.now()).isEmpty();
      failuresRaised =
          raised
              && stored
                  .spentBudget(trials, Instant.now())
                  .equals(Optional.of(Sweep.Budget.FAILURES));
      description = wanted.joining(stored).withRaised(stored.raised() || raised);
    } while (!group.describe(json, description.toJson()));
    if (failuresRaised) {
      change(Set.of(Sweep.State.FAILED), Sweep.State.RUNNING);
    }
    readState();
    reopenIfRaised();
  }

  /**
   * A sweep of release 0.1.0 has no description, but a built-in strategy would choose its trials
   * again.
   */
  private Optional<String> differenceInTrials(SearchStrategy strategy) {
    List<Trial> all = trials;
    boolean differs =
        strategy instanceof NamedStrategy named
            && named.builtIn()
            && all.stream()
                .anyMatch(
                    trial ->
                        !strategy
                            .next(all.subList(0, trial.index()))
                            .map(Values::normalize)
                            .equals(Optional.of(trial.parameters())));
    return differs ? Optional.of("another strategy or search space") : Optional.empty();
  }

  private LaunchException taken(String difference) {
    return Failures.conflict(
        "The id '" + id + "' is taken by a sweep with " + difference + ". Use a new id");
  }

  void reopenIfRaised() {
    if (state == Sweep.State.FINISHED && description.raised() && !deleted) {
      change(Set.of(Sweep.State.FINISHED), Sweep.State.RUNNING);
    }
  }

  /** Ends the sweep, unless its budgets have changed since they were read. */
  void finish(Sweep.State how) {
    String json = group.description();
    if (Description.parse(json).equals(description)
        && group.describe(json, description.withRaised(false).toJson())) {
      change(OPEN, how);
    }
  }

  void change(Set<Sweep.State> from, Sweep.State to) {
    readState();
    if (!deleted) {
      group.changeState(
          from.stream().map(StoredSweep::ofGroup).collect(Collectors.toSet()), ofGroup(to));
    }
    readState();
  }

  private static ItemGroup.State ofGroup(Sweep.State state) {
    return ItemGroup.State.valueOf(state.name());
  }

  /**
   * Reads the state and the description. A sweep that is no longer stored had ended, and was
   * deleted before we saw how.
   */
  synchronized Sweep.State readState() {
    Optional<ItemGroup.State> stored = group.state();
    Description latest = Description.parse(group.description());
    deleted |=
        stored.isEmpty()
            || (!description.key().isEmpty() && !description.key().equals(latest.key()));
    if (deleted) {
      state = OPEN.contains(state) ? Sweep.State.CANCELLED : state;
    } else {
      state = Sweep.State.valueOf(stored.orElseThrow().name());
      description = latest;
    }
    return state;
  }

  /** Adds a trial that has just been stored, unless it has been read since. */
  synchronized void add(int index, QueueItem item) {
    if (index == trials.size()) {
      trials =
          Stream.concat(
                  trials.stream(),
                  Stream.of(new Trial(index, item, KeptCurve.EMPTY, description.direction())))
              .toList();
    }
  }

  /**
   * Reads again the trials that are going or may go again, and any that another replica has added.
   *
   * @param ended whether to read those that have ended too, since anyone may have retried them
   */
  synchronized void readTrials(boolean ended) {
    if (deleted) {
      return;
    }
    long began = System.nanoTime();
    boolean curvesDue = began - curvesDueAt >= 0;
    List<Trial> all = new ArrayList<>(trials);
    IntStream known =
        IntStream.range(0, all.size())
            .filter(
                index ->
                    ended
                        || !all.get(index).item().state().isFinal()
                        || wasWithdrawn(all.get(index)));
    for (int ahead = 32, end = 0;
        all.size() >= end;
        ahead = Math.min(1024, 2 * ahead), known = IntStream.empty()) {
      end = all.size() + ahead;
      int[] wanted = IntStream.concat(known, IntStream.range(all.size(), end)).toArray();
      Map<String, QueueItem> items =
          queue.itemsById(
              IntStream.of(wanted).mapToObj(index -> TrialSpecs.id(id, index)).toList());
      for (int index : wanted) {
        QueueItem item = items.get(TrialSpecs.id(id, index));
        if (item == null) {
          // A trial that was deleted before we saw it end is never waited for. While the sweep runs
          // it is added again.
          all.subList(index, all.size()).clear();
          break;
        }
        if (index == all.size()) {
          all.add(new Trial(index, item, readCurve(item), description.direction()));
        } else {
          QueueItem before = all.get(index).item();
          boolean stale =
              item.state().isFinal()
                  ? !before.state().isFinal() || before.attempt() != item.attempt()
                  : curvesDue;
          all.set(
              index,
              new Trial(
                  index,
                  item,
                  stale ? readCurve(item) : all.get(index).curve,
                  description.direction()));
        }
      }
    }
    trials = List.copyOf(all);
    if (curvesDue && !ended) {
      // Long curves are read less often, so that reading them takes a tenth of the time at most.
      curvesDueAt = began + Math.max(POLL.toNanos() / 2, 10 * (System.nanoTime() - began));
    }
  }

  private KeptCurve readCurve(QueueItem item) {
    String metric = description.metric();
    if (metric.isEmpty() || item.attempts().isEmpty()) {
      return KeptCurve.EMPTY;
    }
    Supplier<Curve> source = () -> new Curve(group.series(item.id(), metric));
    return item.state().isFinal() ? KeptCurve.ofEnded(source) : KeptCurve.of(source.get());
  }

  /** Cancels the trials that a sweep which has ended does not let go on. */
  void stopTrials() {
    Sweep.State ended = state;
    for (Trial trial : trials) {
      QueueItem item = trial.item();
      // Asking again would make a trial due at once, though its agent has put it off.
      if (deleted || OPEN.contains(ended) || item.state().isFinal() || item.isCancelRequested()) {
        continue;
      }
      switch (ended) {
        case CANCELLED -> queue.cancel(item.id());
        case FAILED -> withdrawIfNotStarted(item, "which failed");
        default -> queue.cancelIfNotTaken(item.id());
      }
    }
  }

  /** Reads the sweep until it has ended, through any outage of the queue. */
  Sweep.State awaitEnd(Duration timeout) throws InterruptedException, TimeoutException {
    long deadline = System.nanoTime() + Durations.bounded(timeout).toNanos();
    while (true) {
      long seen = queue.localChangeCount();
      String latest = "Sweep '" + id + "' has not ended";
      try {
        readState();
        readTrials(false);
        if (hasEnded()) {
          return state;
        }
      } catch (LaunchException e) {
        if (!Failures.isInconclusive(e)) {
          throw e;
        }
        latest = e.getMessage() + ". So sweep '" + id + "' was not seen to end";
      }
      long left = deadline - System.nanoTime();
      if (left <= 0) {
        throw new TimeoutException(latest + " after " + timeout);
      }
      queue.awaitLocalChange(seen, Duration.ofNanos(Math.min(left, POLL.toNanos())));
    }
  }
}
