package dev.launch.bench;

import dev.launch.sweep.EarlyStopping;
import dev.launch.sweep.SearchSpace;
import dev.launch.sweep.SearchStrategy;
import dev.launch.sweep.Trial;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.stream.LongStream;

/** The regret of Bayesian search against that of random search, with and without early stopping. */
final class SearchBench {
  private static final int TRIALS = 60;
  private static final int EPOCH_BUDGET = 540;
  private static final EarlyStopping NEVER = (trial, all) -> false;

  private final Bench bench;
  private final int seeds;

  SearchBench(Bench bench, int seeds) {
    this.bench = bench;
    this.seeds = seeds;
  }

  void measure() {
    score("Score", SearchProblem.COMPARED);
    score("Score on further problems", SearchProblem.FURTHER);
    Map<String, EarlyStopping> rules = new LinkedHashMap<>();
    rules.put("no stopping", NEVER);
    rules.put("median(3, 5)", EarlyStopping.median(3, 5));
    rules.put("halving(1, 3)", EarlyStopping.halving(1, 3));
    rules.put("halving(3, 3)", EarlyStopping.halving(3, 3));
    rules.forEach(
        (name, rule) -> {
          String measure = "Regret in 540 epochs, " + name;
          bench.report(
              measure,
              "launch",
              medianRegret(
                  SearchProblem.CURVES,
                  SearchStrategy::bayesian,
                  Integer.MAX_VALUE,
                  EPOCH_BUDGET,
                  rule));
          bench.report(
              measure,
              "random",
              medianRegret(
                  SearchProblem.CURVES,
                  SearchStrategy::random,
                  Integer.MAX_VALUE,
                  EPOCH_BUDGET,
                  rule));
        });
    timeOfAChoice();
  }

  /** The geometric mean of the ratios, each of which counts as 0.01 at least. */
  double score(String name, List<SearchProblem> problems) {
    double logs = 0;
    for (SearchProblem problem : problems) {
      double ours =
          medianRegret(problem, SearchStrategy::bayesian, TRIALS, Integer.MAX_VALUE, NEVER);
      double random =
          medianRegret(problem, SearchStrategy::random, TRIALS, Integer.MAX_VALUE, NEVER);
      bench.report("Regret on " + problem.name(), "launch", ours);
      bench.report("Regret on " + problem.name(), "random", random);
      logs += Math.log(Math.max(0.01, ours / random));
    }
    double score = Math.exp(logs / problems.size());
    bench.report(name, "launch", score);
    return score;
  }

  private double medianRegret(
      SearchProblem problem,
      BiFunction<SearchSpace, Long, SearchStrategy> strategy,
      int maxTrials,
      int maxEpochs,
      EarlyStopping rule) {
    double[] regrets =
        LongStream.range(0, seeds)
            .parallel()
            .mapToDouble(
                seed ->
                    new SimulatedSweep(problem, strategy.apply(problem.space(), seed), seed)
                        .regret(maxTrials, maxEpochs, rule))
            .sorted()
            .toArray();
    return (regrets[(seeds - 1) / 2] + regrets[seeds / 2]) / 2;
  }

  private void timeOfAChoice() {
    for (SearchProblem problem : List.of(SearchProblem.CURVES, SearchProblem.FURTHER.get(2))) {
      List<Trial> earlier = new ArrayList<>();
      while (earlier.size() < 1000) {
        Map<String, Object> parameters =
            SearchStrategy.random(problem.space(), 0).next(earlier).orElseThrow();
        earlier.add(
            Trial.builder(earlier.size(), parameters)
                .finished(problem.function().applyAsDouble(parameters))
                .build());
      }
      long began = System.nanoTime();
      Subject.check(SearchStrategy.bayesian(problem.space(), 0).next(earlier).isPresent());
      bench.report(
          "A choice after 1,000 trials (ms)",
          problem.space().parameters().size() + " parameters",
          (System.nanoTime() - began) / 1e6);
    }
  }
}
