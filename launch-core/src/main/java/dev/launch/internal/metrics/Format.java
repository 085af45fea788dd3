package dev.launch.internal.metrics;

import dev.launch.LogLine;
import dev.launch.MetricPattern;
import java.util.List;
import java.util.regex.Pattern;

/** Reads one kind of output, from one container. It may remember earlier lines. */
interface Format {
  /** Takes each state of a line, as a progress bar draws one over the other. */
  void read(LogLine line, List<String> pieces, Findings findings);

  /** Takes what was found. */
  interface Findings {
    /** Returns the report that all formats share for this line. */
    Draft ofLine();

    /** Adds a report of its own. */
    void add(Draft draft);

    /** Gives a warning, unless there has been one of this kind. */
    void warn(String kind, String warning);

    default void warnOfUnread(String name) {
      warn(
          "value",
          "The value of '"
              + name
              + "' was passed over, as any other is that is not one number or a text of up to 4,096 characters");
    }
  }

  /**
   * Returns the reader of a pattern.
   *
   * @param midway whether the container's earlier lines were read by someone else
   */
  static Format of(MetricPattern pattern, boolean midway) {
    if (pattern.equals(MetricPattern.NAME_EQUALS_VALUE)) {
      return new NameEqualsValueFormat(new LightningFormat(midway));
    }
    if (pattern.equals(MetricPattern.LIGHTNING)) {
      return new LightningFormat(midway);
    }
    if (pattern.equals(MetricPattern.HUGGING_FACE)) {
      return new TrainerFormat();
    }
    if (pattern.equals(MetricPattern.KERAS)) {
      return new KerasFormat(midway);
    }
    return pattern.equals(MetricPattern.XGBOOST) || pattern.equals(MetricPattern.LIGHTGBM)
        ? new BoostingFormat()
        : new RegexFormat(Pattern.compile(pattern.regex()));
  }
}
