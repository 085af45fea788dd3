package dev.launch;

import dev.launch.internal.errors.Require;
import dev.launch.internal.metrics.Numbers;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Finds metrics in the output of a program that prints no {@code launch-report:}. See {@link
 * RunSpec.Builder#metricPattern}. Immutable.
 */
public final class MetricPattern {
  // Specs store a pattern as its text, so that of a ready one must never change. It only names the
  // pattern: each is read by code that knows the framework's output.
  private static final String VALUE = "(?<value>" + Numbers.REGEX + ")";

  /**
   * Reads {@code step=3 loss=0.3}, also at the end of a tqdm bar, and all that {@link #LIGHTNING}
   * does.
   */
  public static final MetricPattern NAME_EQUALS_VALUE =
      of("(?<![\\w./-])(?<name>[A-Za-z_][\\w./-]{0,127}+)=" + VALUE + "(?!\\w|\\.\\d)");

  /**
   * Reads what Hugging Face's Trainer prints: <code>{'loss': 0.69, 'epoch': 0.5}</code>. It prints
   * no step, so its reports are counted.
   */
  public static final MetricPattern HUGGING_FACE =
      of("(?:\\{|\\G, )'(?<name>[^']{1,128})': '?" + VALUE + "'?(?=[,}])");

  /**
   * Reads the values with which each epoch of Keras's {@code fit()} ends, such as {@code - loss:
   * 0.31}, with the epoch as their step.
   */
  public static final MetricPattern KERAS =
      of("^Epoch (?<step>\\d{1,9})/| - (?<name>\\w{1,128}): " + VALUE + "(?!\\w|\\.\\d)");

  /** Reads Lightning's progress bar. The step counts batches, across epochs. */
  public static final MetricPattern LIGHTNING =
      of("(?:Epoch \\d+:.*?|\\G), (?<name>[^,=]+)=" + VALUE);

  /** Reads XGBoost's {@code [3] train-auc:0.91}, with the round as its step. */
  public static final MetricPattern XGBOOST =
      of("(?:\\[(?<step>\\d+)]|\\G)\\t(?<name>[^\\t:]+):" + VALUE);

  /**
   * Reads LightGBM's {@code [3] valid_0's auc: 0.91} as {@code valid_0-auc}, with the round as its
   * step.
   */
  public static final MetricPattern LIGHTGBM =
      of("(?:\\[(?<step>\\d+)]|\\G)\\t(?<name>[^\\t:]+): " + VALUE);

  private final String regex;

  private MetricPattern(String regex) {
    this.regex = regex;
  }

  /**
   * Makes a pattern of your own. Each match in a line gives one metric, by the groups called {@code
   * name} and {@code value}, or else by the first two groups. A group or a metric called {@code
   * step} gives the step.
   *
   * @throws IllegalArgumentException if it is not a regular expression with at least two groups
   */
  public static MetricPattern of(String regex) {
    Require.that(
        Pattern.compile(Require.regex(regex, "A metric's pattern")).matcher("").groupCount() >= 2,
        "A metric's pattern needs a group for the name and one for the value, as in (loss): (\\S+)");
    return new MetricPattern(regex);
  }

  public String regex() {
    return regex;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof MetricPattern that && regex.equals(that.regex);
  }

  @Override
  public int hashCode() {
    return regex.hashCode();
  }

  @Override
  public String toString() {
    return regex;
  }
}
