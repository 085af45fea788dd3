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
import java.util.function.ToDoubleFunction;
import java.util.stream.DoubleStream;
import java.util.stream.LongStream;

/**
 * The regret of Bayesian search against that of random search: on formulas, with and without early
 * stopping, and on tables of real training.
 */
final class SearchBench {
  private static final int TRIALS = 60;
  private static final int TRIALS_ON_A_TABLE = 40;
  private static final int SEEDS_ON_A_TABLE = 50;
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
    scoreTables("Score on development tables", SearchTable.DEVELOPMENT);
    scoreTables("Score on held-out tables", SearchTable.HELD_OUT);
    timeOfAChoice();
  }

  /** Reports the geometric mean of the ratios to random search, for Launch and for TPE. */
  private void scoreTables(String name, List<String> tables) {
    double ourLogs = 0;
    double tpeLogs = 0;
    for (String table : tables) {
      SearchProblem problem = SearchTable.problem(table);
      double ours = meanRegret(problem, SearchStrategy::bayesian, SEEDS_ON_A_TABLE);
      double random = meanRegret(problem, SearchStrategy::random, SEEDS_ON_A_TABLE);
      double tpe = SearchTable.regretOfTpe(table);
      bench.report("Regret on " + table, "launch", ours);
      bench.report("Regret on " + table, "Optuna's TPE, recorded", tpe);
      bench.report("Regret on " + table, "random", random);
      ourLogs += logRatio(ours, random);
      tpeLogs += logRatio(tpe, random);
    }
    bench.report(name, "launch", Math.exp(ourLogs / tables.size()));
    bench.report(name, "Optuna's TPE, recorded", Math.exp(tpeLogs / tables.size()));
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
      logs += logRatio(ours, random);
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
        regrets(problem, strategy, seeds, sweep -> sweep.regret(maxTrials, maxEpochs, rule))
            .sorted()
            .toArray();
    return (regrets[(seeds - 1) / 2] + regrets[seeds / 2]) / 2;
  }

  /** A table has few values near its best, so a median would jump between them, and often be 0. */
  static double meanRegret(
      SearchProblem table, BiFunction<SearchSpace, Long, SearchStrategy> strategy, int seeds) {
    return regrets(
            table,
            strategy,
            seeds,
            sweep -> sweep.regret(TRIALS_ON_A_TABLE, Integer.MAX_VALUE, NEVER))
        .average()
        .orElseThrow();
  }

  private static DoubleStream regrets(
      SearchProblem problem,
      BiFunction<SearchSpace, Long, SearchStrategy> strategy,
      int seeds,
      ToDoubleFunction<SimulatedSweep> regret) {
    return LongStream.range(0, seeds)
        .parallel()
        .mapToObj(seed -> new SimulatedSweep(problem, strategy.apply(problem.space(), seed), seed))
        .mapToDouble(regret);
  }

  private static double logRatio(double regret, double ofRandom) {
    return Math.log(Math.max(0.01, regret / ofRandom));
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
