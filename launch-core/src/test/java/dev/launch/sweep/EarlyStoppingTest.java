package dev.launch.sweep;

import static org.assertj.core.api.Assertions.assertThat;

import dev.launch.RunSpec;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class EarlyStoppingTest {
  /**
   * Reads trials such as {@code 5 4 3! ; 6}, each with its values from step 1. They arrive in this
   * order, an exclamation mark finishes one, and a star marks the one that is judged.
   */
  private static boolean stops(EarlyStopping rule, String curves, Direction direction) {
    List<Trial> all = new ArrayList<>();
    int judged = 0;
    for (String curve : curves.split(";", -1)) {
      judged = curve.contains("*") ? all.size() : judged;
      Trial.Builder trial =
          Trial.builder(all.size(), Map.of())
              .direction(direction)
              .state(curve.contains("!") ? Trial.State.FINISHED : Trial.State.RUNNING);
      String[] values = curve.replaceAll("[*!]", "").strip().split(" ", -1);
      for (int i = 0; i < values.length; i++) {
        if (!values[i].equals("-")) {
          trial.report(
              i + 1,
              Double.parseDouble(values[i]) * (direction == Direction.MINIMIZE ? 1 : -1),
              Instant.ofEpochSecond(all.size()));
        }
      }
      all.add(trial.build());
    }
    return rule.shouldStop(all.get(judged), all);
  }

  @ParameterizedTest(name = "{0}: {3}")
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      halving | 9*                          | false | the first has nobody to lose to
      halving | 1; 2*                       | true  | of two, only the best goes on
      halving | 1; 1*                       | false | a tie goes on
      halving | 1; 3; 4; 5; 6; 2*           | false | the second of six is in the best third
      halving | 1; 3; 4; 5; 2*              | true  | the second of five is not
      halving | 2*; 1                       | false | one that came later does not count
      halving | 2 1 1; 1 9*                 | false | step 2 is no rung
      halving | 2 1 1; 1 9 9*               | true  | step 3 is one
      halving | 1 9 9; 2 0 0*               | true  | every rung counts, though reports come together
      halving | - - - 1; - - - 2*           | true  | the next report stands for a rung that has none
      halving | NaN; 5*                     | false | a NaN is the worst of the others
      halving | 1 NaN 1*                    | true  | a NaN stops a trial
      halving | 1; Infinity*                | true  | infinity is only a bad value
      halving | 1; -*                       | false | no report, no verdict
      halving | 2 1 1!; 1 9 9*              | false | one at its last step may be saving its model
      median  | 1 1 1!; 3 3 3!; 9*          | false | step 1 is before the first
      median  | 1 1 1!; 3 3 3!; 9 2.1*      | true  | worse than the median
      median  | 1 1 1!; 3 3 3!; 9 2*        | false | at the median
      median  | 1 1 1!; 3 3 3!; 1 9*        | false | its best value counts
      median  | 1 1 1!; 3 3 3; 9 9*         | false | too few have finished
      strict  | 9 1; 9 2; 9 3*              | true  | worse than the cut at index n / eta
      strict  | 9 1; 9 2*; 9 3              | false | at the cut
      strict  | 9 3*; 9 2; 9 1              | true  | later ones count too
      strict  | 9 1; 9 2; - 3*              | false | bands count reports
      strict  | 9 1; 9 2; 0 3*              | true  | the value at the band counts
      lenient | 9 1; 9 2; 0 3*              | false | its best value counts
      """)
  void rules(String name, String curves, boolean stops, String why) {
    EarlyStopping rule =
        switch (name) {
          case "halving" -> EarlyStopping.halving(1, 3);
          case "median" -> EarlyStopping.median(2, 2);
          default ->
              SweepSpec.fromYaml(
                      "s",
                      RunSpec.builder().image("i").command("train").build(),
                      "{method: random, metric: {name: loss}, parameters: {n: {value: 1}}, early_terminate: {type: hyperband, min_iter: 2, eta: 3, strict: %s}}"
                          .formatted(name.equals("strict")))
                  .build()
                  .earlyStopping()
                  .orElseThrow();
        };
    assertThat(Direction.values())
        .as(why)
        .allMatch(direction -> stops(rule, curves, direction) == stops);
  }
}
