package dev.launch.internal.metrics;

import dev.launch.LogLine;
import dev.launch.internal.logs.Terminal;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;

/** Reads the dicts of Hugging Face's Trainer, whose newer releases quote their numbers. */
final class TrainerFormat implements Format {
  /** Text behind which a dict is the script's own, such as {@code Best: } or {@code metrics=}. */
  private static final Pattern LABEL = Pattern.compile("\\w(?:: ++|=)$");

  @Override
  public void read(LogLine line, List<String> pieces, Findings findings) {
    for (String piece : pieces) {
      int start = piece.indexOf("{'");
      if (start < 0 || LABEL.matcher(Terminal.end(piece.substring(0, start), 16)).find()) {
        continue;
      }
      Dict dict;
      try {
        dict = new Dict(piece, start);
      } catch (IllegalArgumentException notADict) {
        continue;
      }
      Draft draft = new Draft();
      dict.numbers.forEach(draft::add);
      dict.texts.forEach(draft::add);
      if (isTrainers(draft.values.keySet(), piece)) {
        findings.add(draft);
        dict.others.keySet().forEach(findings::warnOfUnread);
      }
    }
  }

  /** A dict of the Trainer has a loss or a runtime, or else ends with the epoch. */
  private static boolean isTrainers(Set<String> names, String piece) {
    return names.contains("loss")
        || names.contains("eval_loss")
        || names.stream().anyMatch(name -> name.endsWith("_runtime"))
        || (names.contains("epoch") && piece.startsWith("'epoch': ", piece.lastIndexOf(", '") + 2));
  }
}
