package dev.launch.sweep;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import dev.launch.RunSpec;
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
    RunSpec trial = TrialSpecs.of(RunSpec.builder().command(macro).build(), "id", parameters);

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

    assertThat(TrialSpecs.of(template, "id", Map.of("a", value)).command())
        .containsExactly("++a=" + written);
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
}
