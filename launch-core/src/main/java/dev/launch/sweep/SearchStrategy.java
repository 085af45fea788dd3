package dev.launch.sweep;

import static java.util.Objects.requireNonNull;

import dev.launch.internal.errors.Require;
import dev.launch.internal.text.Hashes;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Chooses each trial's parameters. Yours to implement. It is called on its sweep's own thread, and
 * may block. Test one with {@link Trial#builder}.
 */
@FunctionalInterface
public interface SearchStrategy {
  /**
   * Returns the parameters of the next trial, with values as {@link SearchSpace.Builder#choice}
   * takes them. Empty means none for now: it is asked again as trials end, and the sweep ends when
   * none is going. An exception fails the sweep, until it is resumed. After a restart it is asked
   * only for trials that are not yet stored.
   *
   * @param earlier every trial so far, ended or not; its size is the new trial's index. Each has
   *     the sweep's {@link Trial#direction}
   */
  Optional<Map<String, Object>> next(List<Trial> earlier);

  /**
   * Returns what it chooses from, if it says. A sweep cannot be started again with another space.
   */
  default Optional<SearchSpace> declaredSpace() {
    return Optional.empty();
  }

  /**
   * Returns what tells it from other strategies. A sweep cannot be started again with another name.
   */
  default String declaredName() {
    return "custom";
  }

  /**
   * Gives a strategy of your own, such as a lambda, a {@link #declaredName} and a {@link
   * #declaredSpace}.
   */
  static SearchStrategy of(String name, SearchSpace space, SearchStrategy strategy) {
    return new NamedStrategy(
        Require.text(name, "name"), requireNonNull(space), requireNonNull(strategy), false);
  }

  /**
   * Tries every combination, the last parameter changing fastest.
   *
   * @throws IllegalArgumentException if a parameter is continuous
   */
  static SearchStrategy grid(SearchSpace space) {
    space.checkCountable();
    return new NamedStrategy("grid", space, earlier -> space.combination(earlier.size()), true);
  }

  /** Draws without end, so give the sweep a budget. One seed always gives the same trials. */
  static SearchStrategy random(SearchSpace space, long seed) {
    return new NamedStrategy(
        "random with seed " + seed,
        requireNonNull(space),
        earlier -> Optional.of(space.draw(Hashes.seeded(seed + "/" + earlier.size()))),
        true);
  }

  /**
   * Spreads ten trials over the space, and then chooses each where the earlier ones promise the
   * most. One seed and one history always give the same trial. It repeats no combination, and ends
   * only when none is left, so give the sweep a budget.
   */
  static SearchStrategy bayesian(SearchSpace space, long seed) {
    return new NamedStrategy(
        "bayesian with seed " + seed, space, new BayesianStrategy(space, seed), true);
  }
}
