package dev.launch.internal.metrics;

import dev.launch.LogLine;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads {@code step=3 loss=0.3}. It leaves the bars of Lightning to the reader that knows them. */
record NameEqualsValueFormat(LightningFormat lightning) implements Format {
  /** What follows the number tells it from a date, a version, a size or a piece of code. */
  private static final Pattern PAIR =
      Pattern.compile(
          "(?<![\\w./?&-])([A-Za-z_][\\w./-]{0,127}+)=("
              + Numbers.ANY
              + ")(?=$|[\\s;|%)\\]}]|,(?!\\d)|\\.(?:\\s|$))");

  @Override
  public void read(LogLine line, List<String> pieces, Findings findings) {
    for (String piece : pieces) {
      if (!lightning.readPiece(piece, findings)) {
        for (Matcher pair = PAIR.matcher(piece); pair.find(); ) {
          if (!pair.group(1).equals(LightningFormat.VERSION)) {
            findings.ofLine().add(pair.group(1), pair.group(2));
          }
        }
      }
    }
  }
}
