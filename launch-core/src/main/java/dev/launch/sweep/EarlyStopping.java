package dev.launch.sweep;

import dev.launch.internal.errors.Require;
import java.util.List;

/**
 * Decides which trials are not worth finishing. Yours to implement. It is called on its sweep's own
 * thread, and an exception fails the sweep until it is resumed. Test one with {@link
 * Trial#builder}.
 *
 * <p>Under any rule, a trial that reports NaN is stopped. The built-in rules stop no other trial at
 * the step where the longest finished one ended, since it may be saving its model.
 */
@FunctionalInterface
public interface EarlyStopping {
  /**
   * Returns whether to stop a running trial. It is asked whenever the trial has new reports, which
   * may be several, and again after a restart.
   *
   * @param all every trial of the sweep, this one included
   */
  boolean shouldStop(Trial trial, List<Trial> all);

  /**
   * Asynchronous successive halving (ASHA). A trial is judged at step {@code first}, and at that
   * times {@code factor}, and so on. It goes on if it is in the best 1/{@code factor} of those that
   * have come so far by then, or is the best.
   */
  static EarlyStopping halving(long first, int factor) {
    Require.that(first >= 1, "first must be at least 1, not " + first);
    return StoppingRules.halving(first, Require.atLeast(2, factor, "factor"));
  }

  /** The median rule, from the first report on, once five trials have finished. */
  static EarlyStopping median() {
    return median(0, 5);
  }

  /**
   * Stops a trial whose best value so far is worse than the median of the finished trials' values
   * at its step.
   *
   * @param first the first step that is judged
   * @param finished how many trials must have finished
   */
  static EarlyStopping median(long first, int finished) {
    return StoppingRules.median(first, Require.atLeast(1, finished, "finished"));
  }
}
