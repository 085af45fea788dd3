package dev.launch.k8s;

import static dev.launch.support.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.launch.LogLine;
import dev.launch.PodSummary;
import dev.launch.RunState;
import dev.launch.Runner;
import dev.launch.SubmittedRun;
import dev.launch.agent.Agent;
import dev.launch.agent.LogStore;
import dev.launch.agent.RunQueue;
import dev.launch.internal.collect.AttemptOutput;
import dev.launch.internal.collect.LogCollector;
import dev.launch.internal.collect.LogReaders;
import dev.launch.internal.collect.StoredReports;
import dev.launch.internal.item.Lease;
import dev.launch.internal.store.MemoryStore;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.OptionalInt;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** An agent keeps every line, whatever else it has to do. */
class KeptLogsTest extends ClusterFixture {
  private final RunQueue queue = RunQueue.inMemory();
  private LogStore logs;

  @BeforeEach
  void openStore(@TempDir Path folder) {
    logs = LogStore.directory(folder);
  }

  private void awaitRunning(String id) {
    eventually(
        () ->
            assertThat(queue.item(id).orElseThrow().runStatus().orElseThrow().state())
                .isEqualTo(RunState.RUNNING));
  }

  @Test
  void besideManyRunsALoudOneAndAnEvictedOneLoseNoLine() throws Exception {
    Runner runner = runner();
    closing(Agent.builder(queue).runner(runner).maxRuns(100).maxRetries(0).keepLogs(logs).start());
    IntStream.range(0, 40).forEach(index -> queue.enqueue(suspended().build()));
    // 50 MB a minute, for long enough that the kubelet rotates its log.
    queue.enqueue(
        script(
                "pad=$(printf %01000d 0); for i in $(seq 0 99); do seq $((i * 208 + 1)) $((i * 208 + 208)) | sed \"s/$/ $pad/\"; sleep 0.25; done")
            .id("loud")
            .build());
    queue.enqueue(
        script("trap 'echo checkpoint saved; exit 1' TERM; echo training; sleep 600 & wait")
            .id("evicted")
            .terminationGracePeriod(PATIENCE)
            .build());
    eventually(() -> assertThat(texts(logs.read("evicted", 1))).containsExactly("training"));

    namespace.evictPods(runner.attach("evicted/1").orElseThrow());

    queue.await("evicted", PATIENCE);
    queue.await("loud", PATIENCE);
    assertThat(texts(logs.read("evicted", 1))).containsExactly("training", "checkpoint saved");
    assertThat(
            logs.read("loud", 1)
                .map(
                    line ->
                        line.isAfterGap() ? -1 : Integer.parseInt(line.text().split(" ", -1)[0]))
                .toList())
        .isEqualTo(IntStream.rangeClosed(1, 20_800).boxed().toList());
  }

  @Test
  void aPodThatIsQuietForAMinuteLosesNoReportAndHasNoGap() throws Exception {
    String reports =
        "for step in $(seq 62); do echo \"launch-report: {'step': $step, 'loss': 0.25}\"; done";
    Runner runner = runner();
    closing(Agent.builder(queue).runner(runner).maxRetries(0).start());
    queue.enqueue(
        script("report() { " + reports + "; exit; }; trap report TERM; sleep 600 & wait")
            .id("deleted")
            .terminationGracePeriod(PATIENCE)
            .build());
    awaitRunning("deleted");
    SubmittedRun late = runner.submit(script("sleep 62; " + reports).build());
    assertEnds(late, RunState.FINISHED, null);

    delete(pathOf(runner.attach("deleted/1").orElseThrow()));

    queue.await("deleted", PATIENCE);
    assertThat(queue.metrics("deleted").series("loss")).hasSize(62);
    assertThat(late.logs()).hasSize(62).noneMatch(LogLine::isAfterGap);
  }

  /** The kubelet neither reports nor stops a container until its postStart hook has returned. */
  @Test
  void aPodThatItsNodeIsSlowToStopLosesNoLine() throws Exception {
    Runner runner = runner();
    closing(Agent.builder(queue).runner(runner).keepLogs(logs).start());
    queue.enqueue(
        script("trap 'echo checkpoint saved; exit 1' TERM; echo training; sleep 600 & wait")
            .id("slow")
            .manifest(
                """
        {apiVersion: batch/v1, kind: Job, spec: {template: {spec: {
          containers: [{name: main, lifecycle: {postStart: {exec: {command: [sleep, '50']}}}}]}}}}
        """)
            .build());
    eventually(
        () ->
            assertThat(list("v1", "Event"))
                .anyMatch(event -> event.toString().contains("\"Started\"")));

    queue.cancel("slow", "Enough", Duration.ofSeconds(3));

    queue.await("slow", PATIENCE);
    assertThat(texts(logs.read("slow", 1))).containsExactly("training", "checkpoint saved");
    assertThat(queue.item("slow").orElseThrow().runStatus().orElseThrow().pods())
        .singleElement()
        .returns(OptionalInt.of(1), PodSummary::exitCode);
  }

  @Test
  void beyondTheLimitTheFirstPodIsFollowedAndTheOthersAreReadAtTheEnd() throws Exception {
    SubmittedRun run =
        runner()
            .submit(
                script("echo rank $JOB_COMPLETION_INDEX; until [ -e /tmp/go ]; do sleep 0.2; done")
                    .nodes(2)
                    .build());
    eventually(() -> assertThat(texts(run.logs())).hasSize(2));
    LogReaders readers = closing(new LogReaders(Duration.ofMillis(100), 0));
    StoredReports reports =
        new StoredReports(
            readers,
            new MemoryStore(System::nanoTime).metrics(),
            new Lease("x", 0, 0),
            1,
            null,
            false);
    Set<String> warnings = ConcurrentHashMap.newKeySet();
    LogCollector collector =
        closing(
            new LogCollector(
                readers,
                run,
                new AttemptOutput(reports, logs, Instant.EPOCH, List.of(), false),
                warnings::add,
                () -> {}));

    collector.start();

    eventually(() -> assertThat(texts(logs.read("x", 1))).containsExactly("rank 0"));
    assertThat(warnings).singleElement().asString().contains("only the first");
    for (PodSummary pod : run.status().pods()) {
      closing(admin.exec(namespace.name(), pod.name(), "main", List.of("touch", "/tmp/go")));
    }
    assertEnds(run, RunState.FINISHED, null);
    collector.statusChanged();
    eventually(() -> assertThat(collector.isDone()).isTrue());
    assertThat(texts(logs.read("x", 1))).containsExactly("rank 0", "rank 1");
  }
}
