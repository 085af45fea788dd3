package dev.launch;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The ready patterns, on the output of the real frameworks. */
class MetricPatternTest {
  private static Metrics read(MetricPattern pattern, String... lines) {
    return Metrics.read(
        Stream.of(lines).map(text -> LogLine.builder(Instant.EPOCH, text).build()),
        List.of(pattern));
  }

  static Stream<Arguments> recordings() {
    return Stream.of(
        Arguments.of("trainer", MetricPattern.HUGGING_FACE),
        Arguments.of("trainer-diverges", MetricPattern.HUGGING_FACE),
        Arguments.of("lightning", MetricPattern.LIGHTNING),
        Arguments.of("lightning", MetricPattern.NAME_EQUALS_VALUE),
        Arguments.of("lightning-diverges", MetricPattern.LIGHTNING),
        Arguments.of("lightning-diverges", MetricPattern.NAME_EQUALS_VALUE),
        Arguments.of("keras", MetricPattern.KERAS),
        Arguments.of("keras-quiet", MetricPattern.KERAS),
        Arguments.of("keras-diverges", MetricPattern.KERAS),
        Arguments.of("xgboost", MetricPattern.XGBOOST),
        Arguments.of("lightgbm", MetricPattern.LIGHTGBM));
  }

  @ParameterizedTest
  @MethodSource("recordings")
  void theCurvesAreThoseThatTheFrameworkKept(String name, MetricPattern pattern) {
    RecordedOutput recorded = new RecordedOutput(name);

    Metrics metrics = read(pattern, recorded.lines());

    assertThat(recorded.curves())
        .isNotEmpty()
        .allSatisfy(
            (metric, values) -> RecordedOutput.assertValues(metrics.series(metric), values));
    // The Trainer also prints its rate, its speed, and a nested metric of the script.
    assertThat(metrics.names())
        .filteredOn(
            metric ->
                !metric.matches(
                        "epoch|grad_norm|learning_rate|train_loss|.*_(runtime|per_second)|eval_by_class.a")
                    || !name.startsWith("trainer"))
        .containsExactlyInAnyOrderElementsOf(recorded.curves().keySet());
  }

  @Test
  void theStepsOfKerasAreItsEpochs() {
    assertThat(read(MetricPattern.KERAS, new RecordedOutput("keras").lines()).series("top-1-acc"))
        .map(Metrics.Point::step)
        .containsExactly(1L, 2L, 3L);
  }

  @Test
  void lightningsRichBarGivesItsLastValuesAndAWarning() {
    RecordedOutput recorded = new RecordedOutput("lightning-rich");

    Metrics metrics = read(MetricPattern.LIGHTNING, recorded.lines());

    recorded
        .curves()
        .forEach(
            (name, all) ->
                RecordedOutput.assertValues(
                    metrics.series(name), all.subList(all.size() - 1, all.size())));
    assertThat(metrics.warnings()).singleElement().asString().contains("TQDMProgressBar");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "Updated tokens: {'pad_token_id': 50256}",
        "{'pad_token_id': 50256, 'bos_token_id': 1}",
        "Best: {'loss': 0.1}",
        "torch=2.13.0 date=2026-12-30 size=3GB rows=1,000 host=10.0.0.1",
        "GET /x?page=2&n=5 v_num=7",
        "Downloading - size: 31",
        "[3] workers: 4"
      })
  void textThatOnlyLooksLikeAMetricIsNone(String line) {
    assertThat(
            List.of(
                MetricPattern.HUGGING_FACE,
                MetricPattern.NAME_EQUALS_VALUE,
                MetricPattern.KERAS,
                MetricPattern.LIGHTNING,
                MetricPattern.XGBOOST))
        .allSatisfy(pattern -> assertThat(read(pattern, line).names()).isEmpty());
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "{'loss': np.float64(0.41), 'per_class': [0.1, {'a': ']'}], 'f1': {'macro': 0.5}, 'epoch': 1.0}",
        "launch-report: {'loss': np.float64(0.41), 'per_class': [0.1, 0.2], 'f1': {'macro': 0.5}, 'epoch': 1.0}"
      })
  void aValueThatIsNoNumberCostsOnlyItself(String line) {
    Metrics metrics = read(MetricPattern.HUGGING_FACE, line);

    assertThat(metrics.names()).containsExactly("epoch", "f1.macro", "loss");
    assertThat(metrics.last("loss")).hasValue(0.41);
    assertThat(metrics.warnings()).singleElement().asString().contains("'per_class'");
  }

  @Test
  void aNumberIsReadWholeOrNotAtAll() {
    Metrics metrics = read(MetricPattern.of("(\\w+): ([\\d.]+)"), "lr: 3.5e-05", "version: 1.2.3");

    assertThat(metrics.names()).containsExactly("lr");
    assertThat(metrics.last("lr")).hasValue(3.5e-05);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"((?:((((((((a))))))))|b)*)=(\\d+)", "((?:a*a*)*a*a*a*a*c)=(\\d+)|(b)=(\\d)"})
  void aLineWithWhichAPatternCannotCopeIsPassedOver(String regex) {
    Metrics metrics =
        read(MetricPattern.of(regex), "a".repeat(4000), "launch-report: {\"loss\": 1}");

    assertThat(metrics.last("loss")).hasValue(1);
    assertThat(metrics.warnings()).singleElement().asString().contains("passed over");
  }
}
