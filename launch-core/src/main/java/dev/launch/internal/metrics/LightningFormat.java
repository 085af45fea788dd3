package dev.launch.internal.metrics;

import dev.launch.LogLine;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Reads Lightning's progress bar. It is drawn as each batch ends, again with that batch's values,
 * and again after validation. It always shows every metric's latest value, so a value is a point
 * only where it is new.
 */
final class LightningFormat implements Format {
  /** The logger's version, which the bar shows among the metrics. */
  static final String VERSION = "v_num";

  private static final Pattern BAR =
      Pattern.compile(
          "Epoch (\\d{1,9}):[^|]{0,9}+\\|[^|]*+\\| *+(\\d{1,9})/(\\d{1,9}|\\?) \\[([^\\]]*+)]");
  private static final Pattern VALUE = Pattern.compile(", ([^,=]{1,128}+)=([^,]*+)");
  private static final Pattern RICH_BAR =
      Pattern.compile("^Epoch (\\d{1,9})/-?\\d++ [^\\d]*+(\\d{1,9})/(\\d{1,9}|--) .*?(?:it/s|$)");
  private static final String RICH_INDENT = " ".repeat(20);

  /** The text of each metric in the bar's last state. */
  private final Map<String, String> shown = new HashMap<>();

  /** The metrics that change with a batch. The others come from validation or an epoch's end. */
  private final Set<String> ofBatches = new HashSet<>();

  private boolean knowsLastState;
  private long step = -1;
  private int redraws;
  private boolean validated;
  private boolean inRichBar;
  private @Nullable String richName;

  LightningFormat(boolean midway) {
    knowsLastState = !midway;
  }

  @Override
  public void read(LogLine line, List<String> pieces, Findings findings) {
    pieces.forEach(piece -> readPiece(piece, findings));
  }

  /** Returns whether the piece is a part of the bar. */
  boolean readPiece(String piece, Findings findings) {
    Matcher bar = BAR.matcher(piece);
    if (bar.find()) {
      readState(bar, findings);
      return true;
    }
    validated |= piece.startsWith("Validation");
    return readRich(piece, findings);
  }

  /** Counts on across epochs, unless their length is not known. */
  private static long stepOf(Matcher bar) {
    long length = Numbers.isNumber(bar.group(3)) ? Long.parseLong(bar.group(3)) : 0;
    return Long.parseLong(bar.group(1)) * length + Long.parseLong(bar.group(2));
  }

  private void readState(Matcher bar, Findings findings) {
    // Between epochs the bar goes back to 0, and shows what the last one ended with.
    long at = bar.group(2).equals("0") ? step : stepOf(bar);
    redraws = at == step ? redraws + 1 : 0;
    step = at;
    Draft draft = Draft.redrawing(step);
    for (Matcher value = VALUE.matcher(bar.group(4)); value.find(); ) {
      String name = value.group(1);
      if (name.equals(VERSION) || (shown.size() > Curves.MAX_NAMES && !shown.containsKey(name))) {
        continue;
      }
      boolean changed = !value.group(2).equals(shown.put(name, value.group(2))) && knowsLastState;
      if (changed && redraws <= 1 && !validated) {
        ofBatches.add(name);
      }
      if (step >= 0 && (changed || (ofBatches.contains(name) ? redraws == 1 : validated))) {
        draft.add(name, value.group(2).strip());
      }
    }
    findings.add(draft);
    knowsLastState = true;
    validated = false;
  }

  /** Without a terminal, Rich draws the bar once, at the end, and wraps its metrics. */
  private boolean readRich(String piece, Findings findings) {
    Matcher bar = RICH_BAR.matcher(piece);
    boolean begins = bar.find();
    inRichBar = begins || (inRichBar && piece.startsWith(RICH_INDENT));
    if (!inRichBar) {
      return false;
    }
    if (begins) {
      step = stepOf(bar);
      findings.warn(
          "rich",
          "Lightning drew its bar with Rich, which prints only the last values. For the whole curve, add TQDMProgressBar() to the Trainer's callbacks");
    }
    Draft draft = Draft.redrawing(step);
    for (String word : piece.substring(begins ? bar.end() : 0).strip().split(" +", -1)) {
      if (!VERSION.equals(richName)) {
        draft.add(richName, word);
      }
      richName = word.endsWith(":") ? word.substring(0, word.length() - 1) : null;
    }
    findings.add(draft);
    return true;
  }
}
