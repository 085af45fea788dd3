package dev.launch.internal.metrics;

import dev.launch.LogLine;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A report that is being read. */
final class Draft {
  static final int MAX_NAME_CHARS = 128;

  final Map<String, Double> values = new LinkedHashMap<>();
  final Map<String, String> outputs = new LinkedHashMap<>();
  @Nullable Long step;
  boolean redrawn;

  /** Returns one whose values replace any earlier ones of this step. */
  static Draft redrawing(long step) {
    Draft draft = new Draft();
    draft.step = step;
    draft.redrawn = true;
    return draft;
  }

  /** Adds a metric, or the step, if the text is a number. Returns whether it did. */
  boolean add(@Nullable String name, @Nullable String text) {
    if (name == null || text == null || name.length() > MAX_NAME_CHARS || !Numbers.isNumber(text)) {
      return false;
    }
    double value = Numbers.parse(text);
    if (name.equals("step") && Math.abs(value) < 0x1p62) {
      step = Math.round(value);
    } else {
      values.put(name, value);
    }
    return true;
  }

  boolean isEmpty() {
    return (step == null || redrawn) && values.isEmpty() && outputs.isEmpty();
  }

  PrintedReport toReport(LogLine line) {
    return new PrintedReport(
        PrintedReport.nanosOf(line.time()),
        line.pod(),
        line.restart(),
        step,
        redrawn,
        values,
        outputs);
  }
}
