package dev.launch.agent;

import static dev.launch.support.Eventually.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.launch.MetricPattern;
import dev.launch.Metrics;
import dev.launch.RecordedOutput;
import dev.launch.RunState;
import dev.launch.RunStatus;
import dev.launch.support.Eventually;
import dev.launch.testing.FakeRunner;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The curves that an agent collects, through all attempts. */
class ItemMetricsTest extends AgentFixture {
  private final AtomicInteger attempts = new AtomicInteger();

  private void enqueue(MetricPattern pattern) {
    queue.enqueue(spec("x").toBuilder().metricPattern(pattern).build());
  }

  /** Has each attempt print its lines. All but the last are then evicted. */
  private void attemptsPrint(List<String[]> logs) {
    runner.onSubmit(
        run -> {
          run.log(logs.get(attempts.get()));
          run.become(
              attempts.incrementAndGet() < logs.size()
                  ? PREEMPTED
                  : RunStatus.of(RunState.FINISHED));
        });
  }

  @Test
  void aTrainerThatResumesHasOneWholeCurve() throws Exception {
    RecordedOutput resumed = new RecordedOutput("trainer-evicted-resumes");
    attemptsPrint(List.of(new RecordedOutput("trainer-evicted").lines(), resumed.lines()));
    start(settings -> settings);
    enqueue(MetricPattern.HUGGING_FACE);

    ended("x", ItemState.FINISHED);

    Metrics metrics = queue.metrics("x");
    resumed
        .curves()
        .forEach((name, values) -> RecordedOutput.assertValues(metrics.series(name), values));
    assertThat(metrics.series("loss"))
        .map(Metrics.Point::step)
        .isEqualTo(LongStream.rangeClosed(1, 12).boxed().toList());
  }

  @Test
  void lightningResumesAtItsCheckpointsStep() throws Exception {
    attemptsPrint(
        List.of(
            new RecordedOutput("lightning").lines(),
            new RecordedOutput("lightning-resumes").lines()));
    start(settings -> settings);
    enqueue(MetricPattern.LIGHTNING);

    ended("x", ItemState.FINISHED);

    List<Double> whole =
        Stream.of("lightning", "lightning-resumes")
            .flatMap(name -> new RecordedOutput(name).curves().get("train_loss").stream())
            .toList();
    RecordedOutput.assertValues(queue.metrics("x").series("train_loss"), whole);
  }

  private static String[] reportsOf(String format, int from, int count) {
    return IntStream.range(from, from + count)
        .mapToObj(value -> format.replace("N", "" + value))
        .toArray(String[]::new);
  }

  @ParameterizedTest
  @ValueSource(strings = {"{'loss': N, 'epoch': 0.0N}", "launch-report: {\"loss\": N}"})
  void aCurveWithNoStepsThatAdvancesIsProgress(String format) throws Exception {
    attemptsPrint(
        IntStream.range(0, 6).mapToObj(attempt -> reportsOf(format, 10 + 3 * attempt, 3)).toList());
    start(settings -> settings.maxRetries(2).retryPolicy(RetryPolicy.longTraining()));
    enqueue(MetricPattern.HUGGING_FACE);

    ended("x", ItemState.FINISHED);

    assertThat(queue.metrics("x").series("loss"))
        .hasSize(18)
        .allMatch(point -> point.value() == point.step() + 9);
  }

  @ParameterizedTest
  @ValueSource(strings = {"{'loss': N, 'epoch': 0.0N}", "launch-report: {\"loss\": N}"})
  void startingOverIsNoProgress(String format) throws Exception {
    attemptsPrint(Collections.nCopies(9, reportsOf(format, 10, 3)));
    start(settings -> settings.maxRetries(2).retryPolicy(RetryPolicy.longTraining()));
    enqueue(MetricPattern.HUGGING_FACE);

    assertThat(ended("x", ItemState.RETRIES_EXHAUSTED).attempts()).hasSize(4);
  }

  @Test
  void aPatternThatOverflowsTheStackHoldsNothingUp() throws Exception {
    start(settings -> settings);
    enqueue(MetricPattern.of("(?<name>(?:((((((((a))))))))|b)*)=(?<value>\\d+)"));

    submitted("x").become(RunState.RUNNING).log("a".repeat(4000), "b=1");

    eventually(() -> assertThat(queue.metrics("x").last("b")).hasValue(1));
    assertThat(queue.metrics("x").warnings()).singleElement().asString().contains("passed over");
    queue.cancel("x");
    ended("x", ItemState.STOPPED);
  }

  @Test
  void manyLongCurvesAreWholeInASmallHeap() throws Exception {
    Process jvm =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xmx256m",
                "-XX:+ExitOnOutOfMemoryError",
                "-cp",
                System.getProperty("java.class.path"),
                ManyCurves.class.getName())
            .redirectErrorStream(true)
            .start();

    assertThat(new String(jvm.getInputStream().readAllBytes(), UTF_8))
        .contains("100 metrics, the last from step 1 to 12000");
    assertThat(jvm.waitFor()).isZero();
  }

  static final class ManyCurves {
    public static void main(String[] args) throws Exception {
      RunQueue queue = RunQueue.inMemory();
      Random random = new Random(1);
      try (FakeRunner runner = FakeRunner.create();
          Agent agent = Agent.builder(queue).runner(runner).start()) {
        runner.onSubmit(
            run -> {
              for (int step = 1; step <= 12_000; step++) {
                run.log(
                    IntStream.range(0, 100)
                        .mapToObj(name -> "\"m" + name + "\": " + random.nextFloat())
                        .collect(
                            Collectors.joining(
                                ", ", "launch-report: {\"step\": " + step + ", ", "}")));
              }
              run.become(RunState.FINISHED);
            });
        queue.enqueue(spec("x"));
        queue.await("x", Eventually.PATIENCE);
        Metrics metrics = queue.metrics("x");
        List<Metrics.Point> last = metrics.series("m99");
        System.out.printf(
            "%d metrics, the last from step %d to %d%n",
            metrics.names().size(), last.get(0).step(), last.get(last.size() - 1).step());
      }
    }
  }
}
