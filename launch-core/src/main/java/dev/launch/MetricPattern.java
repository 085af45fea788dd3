package dev.launch;

import dev.launch.internal.logs.ReportParser;
import dev.launch.internal.util.Require;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Finds metrics in the output of a program that prints no {@code launch-report:}. See {@link
 * RunSpec.Builder#metricPattern}. Immutable.
 */
public final class MetricPattern {
  private static final String VALUE = "(?<value>" + ReportParser.NUMBER + ")";

  /** Reads {@code step=3 loss=0.3}, also at the end of a tqdm bar. */
  public static final MetricPattern NAME_EQUALS_VALUE =
      of("(?<![\\w./-])(?<name>[A-Za-z_][\\w./-]{0,127}+)=" + VALUE + "(?!\\w|\\.\\d)");

  /**
   * Reads what Hugging Face's Trainer prints: <code>{'loss': 0.69, 'epoch': 0.5}</code>. It prints
   * no step, so its reports are counted.
   */
  public static final MetricPattern HUGGING_FACE =
      of("(?:\\{|\\G, )'(?<name>[^']{1,128})': '?" + VALUE + "'?(?=[,}])");

  /**
   * Reads the last state of each bar of Keras, such as {@code - loss: 0.31}, with the epoch as its
   * step.
   */
  public static final MetricPattern KERAS =
      of("^Epoch (?<step>\\d{1,9})/| - (?<name>\\w{1,128}): " + VALUE + "(?!\\w|\\.\\d)");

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
