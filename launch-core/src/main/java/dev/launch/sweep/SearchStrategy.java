package dev.launch.sweep;

import static java.util.Objects.requireNonNull;

import dev.launch.internal.util.Hashes;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;

/**
 * Chooses each trial's parameters. Yours to implement. It is called on its sweep's own thread, and
 * may block.
 */
@FunctionalInterface
public interface SearchStrategy {
  /**
   * Returns the parameters of the next trial, as strings, numbers and booleans. Empty means none
   * for now: it is asked again as trials end, and the sweep ends when none is going. An exception
   * fails the sweep. After a restart it is asked only for trials that are not yet stored.
   *
   * @param earlier every trial so far, ended or not; its size is the new trial's index
   */
  Optional<Map<String, Object>> next(List<Trial> earlier);

  /**
   * Tries every combination, the last parameter changing fastest.
   *
   * @throws IllegalArgumentException if a parameter is continuous
   */
  static SearchStrategy grid(SearchSpace space) {
    space.checkCountable();
    return earlier -> space.combination(earlier.size());
  }

  /** Draws without end, so give the sweep a run cap. One seed always gives the same trials. */
  static SearchStrategy random(SearchSpace space, long seed) {
    requireNonNull(space);
    return earlier ->
        Optional.of(
            space.draw(new Random(Long.parseLong(Hashes.of(seed + "/" + earlier.size(), 15), 16))));
  }
}
