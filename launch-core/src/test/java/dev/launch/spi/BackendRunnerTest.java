package dev.launch.spi;

import static dev.launch.support.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.gson.JsonPrimitive;
import dev.launch.CleanUp;
import dev.launch.LogLine;
import dev.launch.LogOptions;
import dev.launch.MetricPattern;
import dev.launch.RunRef;
import dev.launch.RunSpec;
import dev.launch.RunState;
import dev.launch.RunStatus;
import dev.launch.Runner;
import dev.launch.SubmittedRun;
import dev.launch.Timeline;
import dev.launch.agent.Agent;
import dev.launch.agent.ItemState;
import dev.launch.agent.RunQueue;
import dev.launch.support.Eventually;
import dev.launch.support.Interceptors;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** A backend whose runs outlive their runner, and runners that wrap another. */
class BackendRunnerTest {
  private final Map<String, String> receipts = new ConcurrentHashMap<>();
  private final Map<String, RunReporter> reporters = new ConcurrentHashMap<>();
  private final CountDownLatch gate = new CountDownLatch(1);

  private final RunBackend backend =
      new RunBackend() {
        @Override
        public RunHandle submit(RunSpec spec, RunReporter reporter) {
          assertThat(receipts.put(reporter.id(), reporter.receipt())).isNull();
          if (reporter.id().equals("slow")) {
            assertThatCode(gate::await).doesNotThrowAnyException();
          }
          return handle(reporter);
        }

        @Override
        public Optional<RunHandle> find(RunReporter reporter) {
          return Optional.ofNullable(receipts.get(reporter.id()))
              .map(
                  receipt -> {
                    reporter.restore(receipt);
                    return handle(reporter);
                  });
        }

        @Override
        public Collection<String> ids() {
          return receipts.keySet();
        }
      };

  private RunHandle handle(RunReporter reporter) {
    reporters.put(reporter.id(), reporter);
    reporter.report(RunStatus.of(RunState.RUNNING));
    return new RunHandle() {
      @Override
      public void cancel(String reason, Duration gracePeriod) {
        reporter.report(RunReporter.cancelled(reason + " " + gracePeriod).build());
      }

      @Override
      public void delete() {
        receipts.remove(reporter.id());
      }

      @Override
      public Stream<LogLine> logs(LogOptions options, boolean follow) {
        return Stream.empty();
      }
    };
  }

  private Runner newRunner() {
    return RunBackend.runner("test", Set.of("command", "terminationGracePeriod"), backend);
  }

  private static RunSpec.Builder spec(String id) {
    return RunSpec.builder().id(id).command("train");
  }

  @Test
  void theNextRunnerFindsARunWithAllThatItHad() throws Exception {
    RunSpec spec =
        spec("a:b")
            .label("team", "x")
            .terminationGracePeriod(Duration.ofMinutes(2))
            .cleanUp(CleanUp.DELETE_ALWAYS)
            .build();
    RunRef ref;
    try (Runner first = newRunner()) {
      ref = first.submit(spec).ref();
    }

    try (Runner next = newRunner()) {
      next.monitor().awaitSynced(Duration.ZERO);
      SubmittedRun run = next.monitor().runs().iterator().next();

      assertThat(next.attach(ref)).containsSame(run);
      assertThat(next.submit(spec)).isSameAs(run);
      assertThat(run.labels()).isEqualTo(Map.of("team", "x"));
      assertThat(run.timeline().milestones()).containsOnlyKeys(Timeline.Milestone.SUBMITTED);
      assertThatThrownBy(() -> next.submit(spec("a:b").build()))
          .hasMessageContaining("taken by another spec");
      run.cancel("enough");
      assertThat(run.await().message()).isEqualTo("enough PT2M");
      assertThat(receipts).isEmpty();
      assertThat(next.submit(spec).ref()).isNotEqualTo(ref);
      assertThat(next.attach(ref)).isEmpty();
    }
  }

  @Test
  void aSubmitThatBlocksHoldsUpOnlyItsOwnId() throws Exception {
    try (Runner runner = newRunner()) {
      List<CompletableFuture<SubmittedRun>> racing =
          Stream.generate(
                  () ->
                      CompletableFuture.supplyAsync(
                          () -> runner.submit(spec("slow").build()),
                          task -> new Thread(task).start()))
              .limit(2)
              .toList();
      eventually(() -> assertThat(receipts).containsKey("slow"));

      assertThat(runner.submit(spec("other").build()).status().state()).isEqualTo(RunState.RUNNING);

      gate.countDown();
      assertThat(racing.get(0).get()).isSameAs(racing.get(1).get());
    }
  }

  @Test
  void aSettingThatTheBackendLacksIsRefusedByName() {
    try (Runner runner = newRunner()) {
      assertThatThrownBy(() -> runner.submit(spec("x").gpus(1).build()))
          .hasMessage("The test runner cannot honour resource");
    }
    assertThatThrownBy(() -> RunBackend.runner("test", Set.of("gpus"), backend))
        .hasMessageContaining("no setting 'gpus'");
  }

  private static final class Audited extends ForwardingRun {
    Audited(SubmittedRun run) {
      super(run);
    }
  }

  @Test
  void aRunnerThatWrapsAnotherWorksWithTheAgentAndTheMonitor() throws Exception {
    RunQueue queue = RunQueue.inMemory();
    List<SubmittedRun> heard = new CopyOnWriteArrayList<>();
    try (Runner wrapper =
            new ForwardingRunner(newRunner()) {
              @Override
              protected RunSpec prepare(RunSpec spec) {
                return RunSpec.builder()
                    .id(spec.id().orElseThrow())
                    .command("audited")
                    .label("audit", "on")
                    .build();
              }

              @Override
              protected SubmittedRun wrap(SubmittedRun run) {
                return new Audited(run);
              }
            };
        Agent agent = Agent.builder(queue).runner(wrapper).start()) {
      wrapper.monitor().subscribe((run, status) -> heard.add(run));
      queue.enqueue(spec("x").build());
      eventually(() -> assertThat(queue.item("x").orElseThrow().runRef()).isPresent());

      reporters.get("x/1").report(RunReporter.exited("It", 0).build());

      assertThat(queue.await("x", Eventually.PATIENCE).state()).isEqualTo(ItemState.FINISHED);
      eventually(() -> assertThat(heard).isNotEmpty());
      assertThat(heard)
          .hasOnlyElementsOfType(Audited.class)
          .containsOnly(wrapper.attach("x/1").orElseThrow());
      assertThat(heard.get(0).labels()).containsKey("audit");
    }
  }

  /** The text has the form of release 0.3.0. Never edit it. */
  @Test
  void aReceiptWithAnOutputFolderOpensWhole() {
    Receipt receipt =
        Receipt.parse(
            """
      {"key":"26f2252758266d0c","fingerprint":"eb190052484a8608ba1efdf4","labels":{},"graceMillis":30000,
      "submittedAt":1798613568945,"hasSecrets":false,"output":{"id":"shared","path":"/app/out"}}
      """);

    assertThat(receipt.output()).isEqualTo(new Receipt.Output("shared", "/app/out"));
  }

  /** Never edit the text. */
  @Test
  void aReceiptOfTheSecondReleaseOpensWhole() {
    receipts.put(
        "r",
        """
      {"key":"26f2252758266d0c","fingerprint":"edcc6a6c8fd72009be4b4289","labels":{"l":"v"},"cleanUp":"KEEP",
      "graceMillis":30000,"submittedAt":1798319796075,"hasSecrets":false,
      "logSettings":{"stallMillis":0,"firstOutputMillis":0,"metricPatterns":[%s],"errorPatterns":{}}}
      """
            .formatted(new JsonPrimitive(MetricPattern.NAME_EQUALS_VALUE.regex())));
    try (Runner runner = newRunner()) {
      SubmittedRun run =
          runner.submit(
              RunSpec.builder()
                  .id("r")
                  .command("x")
                  .label("l", "v")
                  .cleanUp(CleanUp.KEEP)
                  .metricPattern(MetricPattern.NAME_EQUALS_VALUE)
                  .build());
      assertThat(run.ref().toString()).contains("26f2252758266d0c");
      assertThat(run.labels()).isEqualTo(Map.of("l", "v"));
    }
  }

  @Test
  void theLogOfARunThatIsFoundFailedIsReadUnderNoLock() {
    List<Boolean> locked = new CopyOnWriteArrayList<>();
    RunBackend failed =
        new RunBackend() {
          @Override
          public RunHandle submit(RunSpec spec, RunReporter reporter) {
            throw new UnsupportedOperationException();
          }

          @Override
          public Optional<RunHandle> find(RunReporter reporter) {
            reporter.restore(receipts.get(reporter.id()));
            RunHandle handle = handle(reporter);
            reporter.report(RunStatus.of(RunState.FAILED));
            return Optional.of(
                Interceptors.before(
                    RunHandle.class,
                    handle,
                    (method, arguments) -> locked.add(Thread.holdsLock(reporter.run()))));
          }
        };
    try (Runner first = newRunner();
        Runner next = RunBackend.runner("test", Set.of("command"), failed)) {
      first.submit(spec("a").build());

      assertThat(next.attach("a").orElseThrow().status().state()).isEqualTo(RunState.FAILED);
      assertThat(locked).containsOnly(false);
    }
  }
}
