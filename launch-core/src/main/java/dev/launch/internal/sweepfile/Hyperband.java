package dev.launch.internal.sweepfile;

import dev.launch.sweep.EarlyStopping;
import dev.launch.sweep.Trial;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * W&amp;B's Hyperband, whose bands count reports. A trial is compared at the last band that it has
 * reached, with all that have reached it.
 *
 * @param strict whether a trial counts by its value at the band, or by its best
 */
record Hyperband(List<Integer> bands, double eta, boolean strict) implements EarlyStopping {
  @Override
  public boolean shouldStop(Trial trial, List<Trial> all) {
    return bands.stream()
        .filter(band -> band <= trial.curve().size())
        .max(Integer::compare)
        .filter(band -> losesAt(band, trial, all))
        .isPresent();
  }

  private boolean losesAt(int band, Trial trial, List<Trial> all) {
    double[] losses =
        Stream.concat(
                Stream.of(trial), all.stream().filter(other -> other.index() != trial.index()))
            .filter(other -> band <= other.curve().size())
            .mapToDouble(other -> lossAt(band, other))
            .sorted()
            .toArray();
    double own =
        strict
            ? lossAt(band, trial)
            : IntStream.rangeClosed(1, trial.curve().size())
                .mapToDouble(report -> lossAt(report, trial))
                .min()
                .orElseThrow();
    return own > losses[(int) (losses.length / eta)];
  }

  private static double lossAt(int band, Trial trial) {
    return trial.direction().loss(trial.curve().value(band - 1));
  }
}
