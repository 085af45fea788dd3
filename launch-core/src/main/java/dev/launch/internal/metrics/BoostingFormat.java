package dev.launch.internal.metrics;

import dev.launch.LogLine;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Reads the rounds of XGBoost, {@code [3] train-auc:0.91}, and of LightGBM, {@code [3] train's auc:
 * 0.91}. Both give the name {@code train-auc}. Cross-validation adds a deviation, which is left
 * out.
 */
final class BoostingFormat implements Format {
  private static final Pattern ROUND = Pattern.compile("\\[(\\d{1,9})]\t");
  private static final Pattern VALUE =
      Pattern.compile("\t([^\t:]{1,128}+): ?(" + Numbers.ANY + ")(?=$|[\\s+])");

  private boolean repeatsBestRound;

  @Override
  public void read(LogLine line, List<String> pieces, Findings findings) {
    for (String piece : pieces) {
      Matcher round = ROUND.matcher(piece);
      if (round.find() && !repeatsBestRound) {
        Draft draft = Draft.redrawing(Long.parseLong(round.group(1)));
        VALUE
            .matcher(piece)
            .results()
            .forEach(
                value ->
                    draft.add(
                        value.group(1).replace("'s ", "-").replace(' ', '-'), value.group(2)));
        findings.add(draft);
      }
    }
    repeatsBestRound = line.text().toLowerCase(Locale.ROOT).contains("best iteration");
  }
}
