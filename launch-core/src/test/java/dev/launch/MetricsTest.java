package dev.launch;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class MetricsTest {
  private static Metrics read(MetricPattern pattern, String... lines) {
    return Metrics.read(
        Stream.of(lines).map(text -> LogLine.builder(Instant.EPOCH, text).build()),
        Stream.ofNullable(pattern).toList());
  }

  private static String points(Metrics metrics, String name) {
    return metrics.series(name).stream()
        .map(point -> point.step() + "=" + point.value())
        .collect(Collectors.joining(" "));
  }

  static Stream<Arguments> lines() {
    return Stream.of(
        Arguments.of(null, "launch-report: {\"step\": 3, \"loss\": 0.41}", "3=0.41"),
        Arguments.of(
            null,
            " 42%|##  | 4/9\r[rank1]: \u001B[32mlaunch-report:\u001B[0m {\"loss\": 1e-3}\r 43%|",
            "1=0.001"),
        Arguments.of(
            null,
            "launch-report: {\"loss\": NaN}launch-report: {\"loss\": -Infinity} 5it/s",
            "1=NaN 2=-Infinity"),
        Arguments.of(null, "launch-report: {'step': 2.0, 'loss': inf, 'lr': None}", "2=Infinity"),
        Arguments.of(
            null,
            "launch-report: {\"step\": 9}\nlaunch-report: {\"loss\": 1}\nlaunch-report: {\"loss\": 2}",
            "9=1.0 10=2.0"),
        Arguments.of(null, "    print('launch-report: {\"loss\": 1}')", ""),
        Arguments.of(null, "launch-report: {\"loss\": \"0.5\"}", ""),
        Arguments.of(
            MetricPattern.NAME_EQUALS_VALUE,
            "step=4 val_loss=9 loss=.3, file=1.pt\n1/2 [loss=5]\r2/2 [loss=-7.5e-01]",
            "4=0.3 5=-0.75"),
        Arguments.of(
            MetricPattern.HUGGING_FACE,
            "{'epoch': 0.5, 'loss': 0.69}\n{'loss': '0.5', 'epoch': '1'}\nargs: 'loss': 3}",
            "1=0.69 2=0.5"),
        Arguments.of(
            MetricPattern.KERAS,
            "Epoch 3/10\n1/9 - loss: 0.9\b\b\b\r\u001B[1m9/9\u001B[0m 21ms/step - loss: 3.1000e-04 - val_loss: 0.2",
            "3=3.1E-4"),
        Arguments.of(MetricPattern.of("(\\w+) is (\\S+)"), "loss is 2\nloss is high", "1=2.0"));
  }

  @ParameterizedTest
  @MethodSource("lines")
  void findsTheLoss(MetricPattern pattern, String log, String expected) {
    Metrics metrics = read(pattern, log.split("\n", -1));

    assertThat(points(metrics, "loss")).isEqualTo(expected);
    assertThat(metrics.warnings()).isEmpty();
  }

  @Test
  void textsAreOutputsAndTheObjectiveIsAMetric() {
    Metrics metrics =
        read(
            null,
            "launch-report: {\"model\": \"a\", \"val\": {\"f1\": 1}}",
            "launch-report: {\"model\": \"/out/}\\\"é.pt\"}",
            "launch-objective: 0.25");

    assertThat(metrics.outputs()).isEqualTo(Map.of("model", "/out/}\"é.pt"));
    assertThat(metrics.names()).containsExactly("objective", "val.f1");
    assertThat(metrics.last("objective")).hasValue(0.25);
  }

  @Test
  void brokenLinesGiveOneWarningAndCostNoOther() {
    Metrics metrics =
        read(
            null,
            "launch-report: {\"loss\": secret}",
            "launch-report: {\"loss\" 1}",
            "launch-report: 3",
            "launch-report: " + "{\"a\":".repeat(100_000),
            "launch-report: {\"loss\": 1}");

    assertThat(points(metrics, "loss")).isEqualTo("1=1.0");
    assertThat(metrics.warnings()).singleElement().asString().doesNotContain("secret");
  }

  @Test
  void beyondTheLimitsPointsAreThinnedEvenlyAndNamesLeftOut() {
    Metrics.Builder builder = Metrics.builder();
    IntStream.rangeClosed(1, 300_000).forEach(step -> builder.add("loss", step, step));
    IntStream.range(0, 300).forEach(name -> builder.add("m" + name, 1, 1));
    Metrics metrics = builder.build();

    List<Long> steps = metrics.series("loss").stream().map(Metrics.Point::step).toList();
    assertThat(steps).hasSizeBetween(5000, 10_000).isSorted().startsWith(1L).endsWith(300_000L);
    assertThat(steps.stream().filter(step -> step <= 30_000).count()).isGreaterThan(500);
    assertThat(metrics.names()).hasSize(256);
    assertThat(metrics.warnings()).hasSize(1);
  }

  @Test
  void thinningIsEvenWhateverTheStepsAndKeepsTheNotablePoints() {
    Map<Integer, Double> notable = Map.of(123_457, -1.0, 654_321, 2e6, 700_001, Double.NaN);
    Metrics.Builder builder = Metrics.builder();
    IntStream.range(0, 1_000_000)
        .forEach(i -> builder.add("loss", i / 100_000, notable.getOrDefault(i, (double) i)));

    List<Metrics.Point> points = builder.build().series("loss");

    assertThat(
            points.stream()
                .collect(Collectors.groupingBy(Metrics.Point::step, Collectors.counting()))
                .values())
        .hasSize(10)
        .allMatch(count -> count >= 781 && count <= 784);
    assertThat(points)
        .map(Metrics.Point::value)
        .startsWith(0.0)
        .endsWith(999_999.0)
        .containsAll(notable.values());
  }
}
