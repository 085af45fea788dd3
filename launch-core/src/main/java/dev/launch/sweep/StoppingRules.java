package dev.launch.sweep;

import java.time.Instant;
import java.util.List;
import java.util.stream.DoubleStream;
import java.util.stream.LongStream;

/** The built-in rules for stopping early. They keep no state, so every replica decides alike. */
final class StoppingRules {
  private StoppingRules() {}

  static EarlyStopping halving(long first, int factor) {
    return guarded(
        (trial, all) ->
            LongStream.iterate(
                    first,
                    rung ->
                        rung <= trial.curve().lastStep().orElseThrow()
                            && rung < Long.MAX_VALUE / factor,
                    rung -> rung * factor)
                .anyMatch(rung -> lostAtRung(trial, all, rung, factor)));
  }

  /** Those that came later do not count, so a trial that has passed a rung stays past it. */
  private static boolean lostAtRung(Trial trial, List<Trial> all, long rung, int factor) {
    int own = trial.curve().reportAt(rung).orElseThrow();
    Instant arrival = trial.curve().time(own);
    double[] others =
        all.stream()
            .filter(other -> other.index() != trial.index())
            .flatMapToDouble(
                other ->
                    other.curve().reportAt(rung).stream()
                        .filter(report -> !other.curve().time(report).isAfter(arrival))
                        .mapToDouble(report -> loss(other, report)))
            .toArray();
    long better = DoubleStream.of(others).filter(loss -> loss < loss(trial, own)).count();
    return better >= Math.max(1, (others.length + 1) / factor);
  }

  static EarlyStopping median(long first, int finished) {
    return guarded(
        (trial, all) -> {
          long step = trial.curve().lastStep().orElseThrow();
          double[] others =
              all.stream()
                  .filter(other -> other.state() == Trial.State.FINISHED)
                  .flatMapToDouble(
                      other ->
                          other.curve().reportAt(step).stream()
                              .mapToDouble(report -> loss(other, report)))
                  .sorted()
                  .toArray();
          return step >= first
              && others.length >= finished
              && bestLoss(trial)
                  > others[(others.length - 1) / 2] / 2 + others[others.length / 2] / 2;
        });
  }

  static boolean reportedNaN(Trial trial) {
    return trial.curve().hasNaN();
  }

  /** Also stops a trial that reports NaN, and spares one that has made its last step. */
  static EarlyStopping guarded(EarlyStopping rule) {
    return (trial, all) ->
        reportedNaN(trial)
            || (trial.curve().size() > 0
                && !hasComeToTheEnd(trial, all)
                && rule.shouldStop(trial, all));
  }

  private static boolean hasComeToTheEnd(Trial trial, List<Trial> all) {
    return all.stream()
        .filter(other -> other.state() == Trial.State.FINISHED)
        .flatMapToLong(other -> other.curve().lastStep().stream())
        .max()
        .stream()
        .anyMatch(end -> end == trial.curve().lastStep().orElseThrow());
  }

  private static double loss(Trial trial, int report) {
    return trial.direction().loss(trial.curve().value(report));
  }

  private static double bestLoss(Trial trial) {
    return trial.curve().values().map(trial.direction()::loss).min().orElseThrow();
  }
}
