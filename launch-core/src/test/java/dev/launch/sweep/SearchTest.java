package dev.launch.sweep;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import dev.launch.RunSpec;
import dev.launch.internal.text.Shell;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class SearchTest {
  private static List<Map<String, Object>> draws(SearchStrategy strategy, int count) {
    return IntStream.range(0, count)
        .mapToObj(index -> strategy.next(Collections.nCopies(index, null)))
        .flatMap(Optional::stream)
        .toList();
  }

  @Test
  void aGridCoversEveryCombinationOnce() {
    SearchSpace space = SearchSpace.builder().choice("a", "x", true).integer("b", -1, 1).build();
    assertThat(draws(SearchStrategy.grid(space), 10))
        .hasSize(6)
        .doesNotHaveDuplicates()
        .startsWith(Map.of("a", "x", "b", -1L), Map.of("a", "x", "b", 0L));
    assertThatThrownBy(() -> SearchStrategy.grid(SearchSpace.builder().uniform("lr", 0, 1).build()))
        .hasMessageContaining("lr");
  }

  @Test
  void randomSearchIsSeededAndKeepsToItsDistributions() {
    SearchSpace space =
        SearchSpace.builder()
            .logUniform("lr", 1e-6, 1)
            .uniform("u", 2, 4)
            .integer("n", 1, 3)
            .build();
    List<Map<String, Object>> draws = draws(SearchStrategy.random(space, 7), 1000);

    assertThat(draws)
        .isEqualTo(draws(SearchStrategy.random(space, 7), 1000))
        .isNotEqualTo(draws(SearchStrategy.random(space, 8), 1000));
    assertThat(draws.stream().filter(draw -> (double) draw.get("lr") < 1e-3).count())
        .isBetween(450L, 550L);
    assertThat(draws.stream().filter(draw -> (double) draw.get("u") < 3).count())
        .isBetween(450L, 550L);
    assertThat(draws.stream().map(draw -> draw.get("n"))).containsOnly(1L, 2L, 3L);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
      ${args}                  | --a=0.00001;--b=True;--c=False;--d=it's
      ${args_no_equals}        | --a;0.00001;--b;True;--c;False;--d;it's
      ${args_no_hyphens}       | a=0.00001;b=True;c=False;d=it's
      ${args_no_boolean_flags} | --a=0.00001;--b;--d=it's
      ${args_json}             | {"a":1.0E-5,"b":true,"c":false,"d":"it's"}
      ${args_append_hydra}     | +a=0.00001;+b=True;+c=False;+d='it\\'s'
      ${args_override_hydra}   | ++a=0.00001;++b=True;++c=False;++d='it\\'s'
      run ${args} ${args_x}    | run --a=0.00001 --b=True --c=False '--d=it'\\''s' ${args_x}
      """)
  void macrosBecomeArguments(String macro, String expected) {
    Map<String, Object> parameters =
        new TreeMap<>(Map.of("a", 1e-5, "b", true, "c", false, "d", "it's"));
    RunSpec trial = trial(RunSpec.builder().command(macro).build(), parameters);

    assertThat(String.join(";", trial.command())).isEqualTo(expected);
    assertThat(TrialSpecs.parameters(trial)).isEqualTo(parameters);
  }

  /** Hydra 1.3 reads each of these back as the value that it was made from. */
  static Stream<Arguments> hydraValues() {
    return Stream.of(
        arguments("adam", "adam"),
        arguments("/data/a-b.txt", "/data/a-b.txt"),
        arguments("q_proj,v_proj", "'q_proj,v_proj'"),
        arguments("epoch=3.ckpt", "'epoch=3.ckpt'"),
        arguments("007", "'007'"),
        arguments("True", "'True'"),
        arguments("null", "'null'"),
        arguments("", "''"),
        arguments(" [a] é", "' [a] é'"),
        arguments("${x}", "'\\${x}'"),
        arguments("a\\b\\", "'a\\b\\\\'"),
        arguments("a\\'b", "'a\\\\\\'b'"),
        arguments(1e10, "10000000000.0"),
        arguments(3L, "3"));
  }

  @ParameterizedTest
  @MethodSource("hydraValues")
  void hydraGetsEachValueWithItsTextAndType(Object value, String written) {
    RunSpec template = RunSpec.builder().command("${args_override_hydra}").build();

    assertThat(trial(template, Map.of("a", value)).command()).containsExactly("++a=" + written);
  }

  @Test
  void aSpaceListsItsParameters() {
    List<Parameter> parameters =
        SearchSpace.builder()
            .logUniform("lr", 0.01, 1)
            .integer("layers", 2, 4)
            .choice("act", "relu", "gelu")
            .build()
            .parameters();

    assertThat(parameters)
        .map(Parameter::toString)
        .containsExactly(
            "lr LOG_UNIFORM [0.01, 1.0]", "layers INTEGER [2.0, 4.0]", "act CHOICE [relu, gelu]");
    assertThat(parameters).map(parameter -> parameter.at(0.5)).containsExactly(0.1, 3L, "gelu");
    assertThat(parameters).map(parameter -> parameter.at(1)).containsExactly(1.0, 4L, "gelu");
  }

  private static RunSpec trial(RunSpec template, Map<String, Object> parameters) {
    return TrialSpecs.of(
        SweepSpec.builder("s", template, earlier -> Optional.empty()).build(), 3, parameters);
  }

  @Test
  void listsMapsAndNoneAreWrittenForPythonAndHydra() {
    RunSpec trial =
        trial(
            RunSpec.builder().command("${args}", "${args_override_hydra}", "${args_json}").build(),
            Map.of("a", List.of(1, "it's, \"so\"", Parameter.NONE, Map.of("b", true))));
    assertThat(trial.command())
        .containsExactly(
            "--a=[1, 'it\\'s, \"so\"', None, {'b': True}]",
            "++a=[1,'it\\'s, \"so\"',null,{b:True}]",
            "{\"a\":[1,\"it's, \\\"so\\\"\",null,{\"b\":true}]}");
  }

  @Test
  void oneParameterIsFilledByItself() {
    RunSpec trial =
        trial(
            RunSpec.builder()
                .command("train", "--out=/ckpt/${trial}/${param:lr}")
                .args("${param:name}", "${trial_index}")
                .env("NAME", "a ${param:name}")
                .manifest("${param:name}")
                .build(),
            Map.of("lr", 1e-5, "name", "b ${trial}"));
    assertThat(trial.command()).containsExactly("train", "--out=/ckpt/s/trial-3/0.00001");
    assertThat(trial.args()).containsExactly("b ${trial}", "3");
    assertThat(trial.env()).containsEntry("NAME", "a b ${trial}");
    assertThat(trial.variables()).containsEntry("param:name", "b ${trial}");
    assertThat(trial.labels()).containsEntry("sweep.launch.dev/id", "s");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "echo Starting for trial ${trial}",
        "train trial=${trial_index} out=${trial}",
        "echo read trial ${trial}"
      })
  void theWordTrialAloneIsNoVariable(String script) {
    assertThat(
            trial(RunSpec.builder().command("sh", "-c", script).build(), Map.of()).command().get(2))
        .endsWith("s/trial-3");
  }

  @ParameterizedTest
  @CsvSource({
    "bash -Eeuo pipefail -c S, 4",
    "bash -ceuo pipefail S, 3",
    "env bash --login -c -- S x, 5",
    "python -c S, -1",
    "sh train.sh -c S, -1",
    "sh -c, -1"
  })
  void theScriptIsFoundBehindAShellsOptions(String command, int index) {
    assertThat(Shell.scriptIndex(List.of(command.split(" ")))).isEqualTo(index);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "for trial in a b; do echo ${trial}; done",
        "trial=4; echo ${trial}",
        "echo ${param:-none} ${param:1}"
      })
  void aScriptsOwnVariablesStay(String script) {
    assertThat(trial(RunSpec.builder().command("sh", "-c", script).build(), Map.of()).command())
        .endsWith(script);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "printf %s ${param:x}",
        "printf %s \"${param:x}\"",
        "printf %s '${param:x}'",
        "# it's ${param:x}\nprintf %s ${param:x}",
        ": \"it's\" \\\"; printf %s \"$(printf %s ${param:x})\"",
        "printf %s \"$(printf %s \"${param:x}\")\""
      })
  void aParameterStaysTextInAScript(String script) throws Exception {
    String value = "a  b;'c' \"$(exit 1)\" `d` \\ $HOME *\n#e";
    Process shell =
        new ProcessBuilder(
                trial(
                        RunSpec.builder().command("/usr/bin/env", "sh", "-e", "-c", script).build(),
                        Map.of("x", value))
                    .command())
            .redirectErrorStream(true)
            .start();
    assertThat(shell.getInputStream()).hasBinaryContent(value.getBytes(UTF_8));
  }

  @Test
  void everyValueLiesAtItsShare() {
    SearchSpace space =
        SearchSpace.builder()
            .choice("c", 1, "a", List.of(2))
            .weightedChoice("w", List.of(1, 2, 3), List.of(1, 0, 5))
            .integer("i", -2, 9)
            .uniform("u", -1, 1)
            .quantize("u", 0.3)
            .logUniform("l", 1, 99)
            .quantize("l", 2)
            .normal("n", 0, 4)
            .quantize("n", 1)
            .logNormal("ln", 0, 1)
            .quantize("ln", 0.25)
            .beta("b", 0.5, 2)
            .quantize("b", 0.1)
            .build();
    for (Map<String, Object> draw : draws(SearchStrategy.random(space, 1), 200)) {
      Map<String, Object> stored = Trial.builder(0, draw).build().parameters();
      assertThat(space.parameters())
          .allSatisfy(
              each ->
                  assertThat(each.at(each.shareOf(stored.get(each.name()))))
                      .isEqualTo(draw.get(each.name())));
    }
  }
}
