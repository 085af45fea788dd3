package dev.launch.bench;

import dev.launch.sweep.EarlyStopping;
import dev.launch.sweep.SearchStrategy;
import dev.launch.sweep.Trial;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.SplittableRandom;

/**
 * One sweep of a problem with four workers, on a simulated clock. Its durations and noise depend
 * only on the seed.
 */
final class SimulatedSweep {
  private static final int WORKERS = 4;

  /** A trial's next report. */
  private record Event(double time, int index, int epoch, double pace, Trial.Builder trial) {}

  private final SearchProblem problem;
  private final SearchStrategy strategy;
  private final long seed;
  private final List<Trial> trials = new ArrayList<>();
  private final PriorityQueue<Event> events =
      new PriorityQueue<>(Comparator.comparingDouble(Event::time).thenComparingInt(Event::index));

  SimulatedSweep(SearchProblem problem, SearchStrategy strategy, long seed) {
    this.problem = problem;
    this.strategy = strategy;
    this.seed = seed;
  }

  static double uniform(long seed, int trial, int draw) {
    return new SplittableRandom((seed << 40) + ((long) trial << 20) + draw).nextDouble();
  }

  static double gaussian(long seed, int trial, int epoch) {
    return Math.sqrt(-2 * Math.log(1 - uniform(seed, trial, 2 * epoch - 1)))
        * Math.cos(2 * Math.PI * uniform(seed, trial, 2 * epoch));
  }

  /**
   * Starts trials until either budget is spent, and returns the true value of the finished trial
   * that looked best, less the minimum.
   */
  double regret(int maxTrials, int maxEpochs, EarlyStopping rule) {
    int lastEpoch = problem.curve() == null ? 1 : SearchProblem.EPOCHS;
    double now = 0;
    for (int epochs = 0; ; epochs++) {
      while (events.size() < WORKERS && trials.size() < maxTrials && epochs < maxEpochs) {
        Trial.Builder trial = Trial.builder(trials.size(), strategy.next(trials).orElseThrow());
        double pace = (0.5 + uniform(seed, trials.size(), 0)) / lastEpoch;
        events.add(new Event(now + pace, trials.size(), 1, pace, trial));
        trials.add(trial.build());
      }
      Event event = events.poll();
      if (event == null) {
        break;
      }
      now = event.time();
      report(event, lastEpoch, rule);
    }
    Trial best =
        trials.stream()
            .filter(trial -> trial.objective().isPresent())
            .min(Comparator.comparingDouble(trial -> trial.objective().orElseThrow()))
            .orElseThrow();
    return problem.function().applyAsDouble(best.parameters()) - problem.minimum();
  }

  private void report(Event event, int lastEpoch, EarlyStopping rule) {
    Map<String, Object> parameters = trials.get(event.index()).parameters();
    double value =
        (problem.curve() == null
                ? problem.function().applyAsDouble(parameters)
                : problem.curve().applyAsDouble(parameters, event.epoch()))
            + problem.noise() * gaussian(seed, event.index(), event.epoch());
    Trial.Builder trial =
        event
            .trial()
            .report(event.epoch(), value, Instant.ofEpochMilli((long) (event.time() * 1e9)));
    if (event.epoch() == lastEpoch) {
      trial.finished(value);
    } else if (rule.shouldStop(trial.build(), trials)) {
      trial.state(Trial.State.PRUNED);
    } else {
      events.add(
          new Event(
              event.time() + event.pace(), event.index(), event.epoch() + 1, event.pace(), trial));
    }
    trials.set(event.index(), trial.build());
  }
}
