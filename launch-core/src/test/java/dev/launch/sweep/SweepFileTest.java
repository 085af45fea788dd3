package dev.launch.sweep;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.launch.LaunchException;
import dev.launch.RunSpec;
import dev.launch.internal.macros.Values;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SweepFileTest {
  private static final RunSpec TEMPLATE =
      RunSpec.builder().image("i").args("replaced").env("DATA", "/my data").build();
  private static final String FILE =
      """
      program: train.py
      name: any name
      method: bayes
      metric:
        name: val/loss
        goal: maximize
        target: 0.9
      run_cap: 40
      early_terminate:
        type: hyperband
        min_iter: 2
      parameters:
        lr:
          distribution: log_uniform_values
          min: 1e-5
          max: 1e-2
        optimizer:
          parameters:
            name:
              values: [adam, n]
      """;

  private static SweepSpec read(String text) {
    return SweepSpec.fromYaml("s", TEMPLATE, text).build();
  }

  private static String with(String parameter) {
    return "program: p\nmethod: random\nparameters:\n  x: " + parameter + "\n";
  }

  private static RunSpec firstTrial(SweepSpec spec) {
    return TrialSpecs.of(spec, 0, spec.strategy().next(List.of()).orElseThrow());
  }

  @Test
  void everyKeyIsRead() {
    SweepSpec spec = read(FILE);
    assertThat(spec.strategy().declaredName()).startsWith("bayesian");
    assertThat(spec.strategy().declaredSpace().orElseThrow().parameters())
        .map(Parameter::toString)
        .containsExactly("lr LOG_UNIFORM [1.0E-5, 0.01]", "optimizer.name CHOICE [adam, n]");
    assertThat(spec.metric()).contains("val/loss");
    assertThat(spec.direction()).isEqualTo(Direction.MAXIMIZE);
    assertThat(spec.budgets).isEqualTo(new Description.Budgets(40, null, 0.9, null));
    assertThat(spec.earlyStopping()).isPresent();
    assertThat(spec.template().command()).containsExactly("env", "python", "train.py", "${args}");
    assertThat(spec.template().args()).isEmpty();
  }

  @Test
  void aFileAsPeopleSaveItGivesTheSameSweep() {
    String json =
        """
        {"program": "train.py", "method": "bayes", "run_cap": 40, "early_terminate": {"type": "hyperband", "min_iter": 2},
        \t"metric": {"name": "val/loss", "goal": "maximize", "target": 0.9},
        \t"parameters": {"lr": {"distribution": "log_uniform_values", "min": 1e-05, "max": 0.01},
        \t\t"optimizer": {"parameters": {"name": {"values": ["adam", "n"]}}}}}
        """;
    assertThat(
            List.of(
                "\uFEFF" + FILE,
                FILE.replace("\n", "\r\n"),
                FILE.replace("\n", "  \n\n"),
                FILE.strip(),
                "# sweep\n---\n" + FILE + "---\n",
                FILE.replace("1e-5", "'1E-5' # low"),
                FILE.replace("1e-2", ".01"),
                FILE + "command:\n",
                FILE.indent(2),
                FILE.replace("bayes", "Bayes"),
                json))
        .allSatisfy(
            text -> {
              assertThat(Description.of(read(text)))
                  .usingRecursiveComparison()
                  .ignoringFields("key")
                  .isEqualTo(Description.of(read(FILE)));
              assertThat(firstTrial(read(text))).isEqualTo(firstTrial(read(FILE)));
            });
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
      {value: 1.0}                                                 | [1.0,1.0,1.0]
      {value: null}                                                | [null,null,null]
      {distribution: constant, value: [1, {a: on}]}                | [[1,{"a":true}],[1,{"a":true}],[1,{"a":true}]]
      {values: [1e-5, '1e-5', y]}                                  | [1.0E-5,"1e-5","y"]
      {values: [a, b, c, d], probabilities: [0.1, 0, 0.1, 0.8]}    | ["a","d","d"]
      {min: 1, max: 4}                                             | [1,3,4]
      {min: 1, max: 4.0}                                           | [1.0,2.5,4.0]
      {min: 0, max: 1e3}                                           | [0.0,500.0,1000.0]
      {min: 0, max: 4294967295}                                    | [0,2147483648,4294967295]
      {distribution: uniform, min: 2, max: 2}                      | [2.0,2.0,2.0]
      {distribution: q_uniform, min: 0.05, max: 0.58, q: 0.1}      | [0.1,0.3,0.5]
      {distribution: q_log_uniform_values, min: 32, max: 256, q: 8}| [32,88,256]
      {distribution: inv_log_uniform_values, min: 1, max: 4}       | [1.0,2.0,4.0]
      {distribution: q_log_uniform, min: 0, max: 4}                | [1,7,54]
      {distribution: q_normal, mu: 10, sigma: 2}                   | [-2,10,22]
      {distribution: q_log_normal, q: 0.5}                         | [0.0,1.0,403.5]
      {distribution: q_beta, a: 2, b: 5, q: 0.01}                  | [0.0,0.26,1.0]
      """)
  void distributionsHaveTheseLeastMiddleAndGreatestValues(String parameter, String expected) {
    Parameter x =
        read(with(parameter)).strategy().declaredSpace().orElseThrow().parameters().get(0);
    assertThat(Values.toJson(List.of(x.at(0), x.at(0.5), x.at(1)))).isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource({"log_uniform, 2.718, 20.086", "inv_log_uniform, 0.0498, 0.368"})
  void someBoundsAreExponents(String distribution, double min, double max) {
    Parameter x =
        read(with("{distribution: " + distribution + ", min: 1, max: 3}"))
            .strategy()
            .declaredSpace()
            .orElseThrow()
            .parameters()
            .get(0);
    assertThat(x.min()).isCloseTo(min, within(1e-3));
    assertThat(x.max()).isCloseTo(max, within(1e-3));
  }

  @Test
  void aGridOfStepsLeavesOutItsMax() {
    assertThat(
            read(with("{distribution: q_uniform, min: 0.1, max: 0.7, q: 0.2}")
                    .replace("random", "grid"))
                .strategy()
                .declaredSpace()
                .orElseThrow()
                .parameters()
                .get(0)
                .choices())
        .containsExactly(0.1, 0.3, 0.5);
  }

  @Test
  void bandsAreCountedDownFromMaxIter() {
    EarlyStopping rule =
        read(FILE.replace("min_iter: 2", "max_iter: 27\n  s: 2")).earlyStopping().orElseThrow();
    IntFunction<Boolean> worstStopsAfter =
        reports -> {
          List<Trial> all =
              IntStream.range(0, 3)
                  .mapToObj(
                      index -> {
                        Trial.Builder trial = Trial.builder(index, Map.of());
                        IntStream.range(0, reports).forEach(step -> trial.report(step, index));
                        return trial.build();
                      })
                  .toList();
          return rule.shouldStop(all.get(2), all);
        };
    assertThat(worstStopsAfter.apply(2)).isFalse();
    assertThat(worstStopsAfter.apply(3)).isTrue();
  }

  @Test
  void theCommandsMacrosAreFilled() {
    RunSpec trial =
        firstTrial(
            read(
                with("{parameters: {y: {value: 2}}}")
                    + "command: [sh, -c, 'ls ${envvar:DATA}', '${program}', '${envvar:DATA}', 1.10, '${args_no_hyphens}', '${args_json_file}']"));
    assertThat(trial.command())
        .containsExactly(
            "sh",
            "-c",
            "ls '/my data'",
            "p",
            "/my data",
            "1.10",
            "x.y=2",
            "/launch/launch-parameters.json");
    assertThat(trial.files())
        .isEqualTo(Map.of("/launch/launch-parameters.json", "{\"x\":{\"y\":2}}"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
      name: any name       | scheduler: {job: j}          | 'scheduler' is not supported
      target: 0.9          | impute: best                 | 'metric.impute' is not supported
      max: 1e-2            | maxx: 1                      | 'parameters.lr.maxx' is not supported
      max: 1e-2            | max:                         | parameters.lr.max is missing
      max: 1e-2            | max: 0,01                    | parameters.lr.max must be a finite number, not '0,01'
      max: 1e-2            | max: 1e999                   | parameters.lr.max must be a finite number
      max: 1e-2            | max: 1e-9                    | parameters.lr has its min above its max
      max: 1e-2            | min: 1e-2                    | a key for the second time at line 16
      min: 1e-5            | min: 0                       | lr needs a positive min
      log_uniform_values   | loguniform                   | distribution 'loguniform' is not supported
      log_uniform_values   | q_log_uniform_values         | lr has no multiple of 1.0
      method: bayes        | method: custom               | method 'custom' is not supported
      method: bayes        | method: grid                 | continuous parameter lr
      method: bayes        | ``                           | method is missing
      goal: maximize       | goal: max                    | metric.goal 'max' is not supported
      run_cap: 40          | run_cap: 0                   | run_cap must be a whole number
      min_iter: 2          | max_iter: 27                 | early_terminate.s is missing
      values: [adam, n]    | values: adam                 | values must be a list
      values: [adam, n]    | adam                         | parameters.optimizer.parameters.name must be a mapping
      values: [adam, n]    | values: [adam                | bad syntax
      program: train.py    | command: python train.py     | command must be a list
      program: train.py    | command: ['${program}']      | program is missing
      program: train.py    | command: ['${arg}']          | the macro ${arg}, which is not supported
      program: train.py    | command: ['${envvar:HOME}']  | ${envvar:HOME} names none
      program: train.py    | command: ['${param:rate}']   | ${param:rate} names none
      """)
  void aMistakeIsNamed(String right, String wrong, String message) {
    assertThatThrownBy(() -> read(FILE.replace(right, wrong)))
        .isInstanceOf(LaunchException.class)
        .hasMessageContaining(message);
  }

  @Test
  void spaceThatLooksRightAndIsNotIsNamed() {
    assertThatThrownBy(() -> read(FILE.replace("  ", "\t")))
        .hasMessageContainingAll("line 5", "not tabs");
    assertThatThrownBy(() -> read(FILE.replace("method: ", "method:\u00A0")))
        .hasMessageContaining("no-break space");
  }

  @Test
  void anEmptyOrHugeFileIsRefused() {
    assertThatThrownBy(() -> read("# nothing")).hasMessage("The sweep file is empty");
    assertThatThrownBy(() -> read(FILE + "#".repeat(1 << 20)))
        .hasMessageContaining("larger than 1 MiB");
  }
}
