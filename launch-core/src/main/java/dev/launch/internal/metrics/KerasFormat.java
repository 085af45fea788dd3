package dev.launch.internal.metrics;

import dev.launch.LogLine;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Reads the full bar of each epoch of {@code fit()}. The bars of {@code evaluate()} look the same,
 * but have no line such as {@code Epoch 3/10} before them.
 */
final class KerasFormat implements Format {
  private static final Pattern EPOCH = Pattern.compile("(?:^|\\]:? ?)Epoch (\\d{1,9})/\\d++\\s*+$");
  private static final Pattern FULL_BAR = Pattern.compile("(?:^\\s*+|\\]:? ?)(\\d++)/\\1 ");
  private static final Pattern VALUE =
      Pattern.compile(" - ([^\\s:]{1,128}+): (" + Numbers.ANY + ")(?=\\s|$)");

  /** Whether an epoch has begun, and its full bar has not come. */
  private boolean inEpoch;

  /** Whether the latest bar was an epoch's. */
  private boolean afterEpoch;

  private @Nullable Long epoch;

  KerasFormat(boolean midway) {
    inEpoch = midway;
  }

  @Override
  public void read(LogLine line, List<String> pieces, Findings findings) {
    String last = pieces.stream().filter(piece -> !piece.isBlank()).reduce("", (one, next) -> next);
    Matcher header = EPOCH.matcher(last);
    if (header.find()) {
      epoch = Long.valueOf(header.group(1));
      findings.ofLine().step = epoch;
      inEpoch = true;
    } else if (VALUE.matcher(last).find()) {
      // A callback that prints breaks the bar's line. The bar goes on with backspaces.
      afterEpoch = inEpoch || (afterEpoch && line.text().startsWith("\b"));
      if (afterEpoch && FULL_BAR.matcher(last).find()) {
        inEpoch = false;
        Draft draft = epoch == null ? new Draft() : Draft.redrawing(epoch);
        VALUE.matcher(last).results().forEach(value -> draft.add(value.group(1), value.group(2)));
        findings.add(draft);
      }
    }
  }
}
