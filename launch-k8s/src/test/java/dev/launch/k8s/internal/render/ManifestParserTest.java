package dev.launch.k8s.internal.render;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import dev.launch.LaunchException;
import dev.launch.k8s.internal.json.Json;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class ManifestParserTest {
  private static String read(String text) {
    return ManifestParser.parse(text).stream()
        .map(Json::write)
        .collect(Collectors.joining())
        .replace('"', '\'');
  }

  static Stream<Arguments> readings() {
    return Stream.of(
        arguments("a: 0555", "{'a':365}"),
        arguments(
            "a: [0o17, 0x1f, 1_000, -7, 09, 3.0, 1e3, 0.5]", "{'a':[15,31,1000,-7,9,3,1000,0.5]}"),
        arguments("a: 9007199254740993", "{'a':9007199254740993}"),
        arguments(
            "a: [yes, Off, ~, '1', !!str 2, 1:30, 2024-01-02, 1Gi]",
            "{'a':[true,false,null,'1','2','1:30','2024-01-02','1Gi']}"),
        arguments(
            "env: [{name: A, value: 1.10}, {value: on}, {value: 010}]",
            "{'env':[{'name':'A','value':'1.10'},{'value':'on'},{'value':'010'}]}"),
        arguments(
            "{args: [1e-5, no], labels: {a/b: 07}, data: {k: 1}}",
            "{'args':['1e-5','no'],'labels':{'a/b':'07'},'data':{'k':'1'}}"),
        arguments(
            "{\n\t\"args\": [1.10, true],\n\t\"a\": \"\\/\", \"b\": 9007199254740993\n}",
            "{'args':['1.10','true'],'a':'/','b':9007199254740993}"),
        arguments("\uFEFF---\r\n# note\r\na: |\r\n  x\r\n  y\r\n---\r\n", "{'a':'x\\ny\\n'}"),
        arguments("a: &x {b: 1, c: 2}\nd: {c: 3, <<: *x}", "{'a':{'b':1,'c':2},'d':{'c':3,'b':1}}"),
        arguments("{kind: List, items: [{a: 1}, {b: 2}]}", "{'a':1}{'b':2}"));
  }

  @ParameterizedTest
  @MethodSource("readings")
  void readsAsKubectlDoes(String text, String json) {
    assertThat(read(text)).isEqualTo(json);
  }

  static Stream<Arguments> refusals() {
    String bomb =
        IntStream.range(0, 40)
            .mapToObj(n -> "a" + (n + 1) + ": &a" + (n + 1) + " [*a" + n + ", *a" + n + "]\n")
            .collect(Collectors.joining("", "a0: &a0 [x]\n", ""));
    return Stream.of(
        arguments("a: 1\nb: 'hunter2\nc: 3\n", "line 2"),
        arguments("{\"a\": 1,\n\"b\": [}", "line 2"),
        arguments("a: {{ image }}", "not text at line 1"),
        arguments("just words", "not a mapping"),
        arguments("a: " + "é".repeat(2 << 20), "3 MiB"),
        arguments("a: " + "[".repeat(101) + "]".repeat(101), "deeper than 100"),
        arguments("{\"a\": " + "[".repeat(50_000) + "]".repeat(50_000) + "}", "deeper than 100"),
        arguments("a: &a [*a]", "deeper than 100"),
        arguments(bomb, "aliases expand"));
  }

  @ParameterizedTest(name = "{1}")
  @MethodSource("refusals")
  void refusesWithTheCause(String text, String cause) {
    assertThatThrownBy(() -> read(text))
        .isInstanceOf(LaunchException.class)
        .hasMessageContaining(cause)
        .hasMessageNotContaining("hunter2");
  }
}
