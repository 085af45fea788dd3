package dev.launch.agent;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.launch.RunSpec;
import dev.launch.RunSpecTest;
import dev.launch.RunState;
import dev.launch.support.Eventually;
import dev.launch.support.FirstRelease;
import dev.launch.support.Jvms;
import dev.launch.support.TestPostgres;
import dev.launch.sweep.Sweep;
import dev.launch.sweep.SweepSpec;
import dev.launch.sweep.Sweeps;
import dev.launch.testing.FakeRunner;
import java.io.BufferedReader;
import java.io.File;
import java.io.OutputStream;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.postgresql.ds.PGSimpleDataSource;

/** An agent of release 0.1.0 that goes on running while this release starts on its tables. */
class RollingUpgradeTest {
  /**
   * Runs on the jar of 0.1.0, until its input closes. It prints the id of each run that it starts.
   */
  static final class OldAgent {
    public static void main(String[] args) throws Exception {
      PGSimpleDataSource source = new PGSimpleDataSource();
      source.setUrl(args[0]);
      RunQueue queue = RunQueue.postgres(source);
      FakeRunner runner =
          FakeRunner.create()
              .onSubmit(
                  run -> {
                    System.out.println(run.id());
                    run.log("launch-objective: 0.5").become(RunState.FINISHED);
                  });
      queue.enqueue(RunSpecTest.everySetting(), Placement.defaults().queue("later"));
      try (Agent agent =
          Agent.builder(queue).runner(runner).pollInterval(Duration.ofMillis(50)).start()) {
        queue.await(
            queue.enqueue(RunSpec.builder().id("reused").image("i").build()).id(),
            Duration.ofMinutes(3));
        System.out.println("ready");
        System.in.transferTo(OutputStream.nullOutputStream());
      }
    }
  }

  private static RunSpec spec(String id) {
    return RunSpec.builder().id(id).image("i").build();
  }

  @Test
  void theOldAgentRunsOnlyWhatItUnderstandsAndNothingIsLost() throws Exception {
    assumeTrue(FirstRelease.isInHistory(), "This checkout lacks the commit of release 0.1.0");
    String classPath =
        FirstRelease.jar("launch-core") + File.pathSeparator + FirstRelease.libraries();
    try (TestPostgres postgres = new TestPostgres();
        FakeRunner runner = FakeRunner.create().onSubmit(run -> run.become(RunState.FINISHED))) {
      String url = postgres.newSchema();
      Process old =
          Jvms.of(classPath, OldAgent.class, List.of("-XX:TieredStopAtLevel=1"), url).start();
      try (BufferedReader started = old.inputReader(UTF_8)) {
        assertThat(started.lines().limit(2)).containsExactly("reused/1", "ready");

        RunQueue queue = RunQueue.postgres(TestPostgres.dataSource(url));
        assertThat(queue.delete("reused")).isTrue();
        List<RunSpec> tooNew =
            List.of(
                spec("reused"),
                RunSpecTest.withLaterSettings(spec("with-code")),
                spec("with-file").toBuilder().file("conf", "").build());
        tooNew.forEach(spec -> queue.enqueue(spec, Placement.defaults().priority(1)));
        try (Sweeps sweeps = Sweeps.builder(queue).build()) {
          Sweep sweep =
              sweeps.start(
                  SweepSpec.builder("s", spec("t"), earlier -> Optional.of(Map.of()))
                      .maxTrials(1)
                      .build());
          sweep.await(Eventually.PATIENCE);
          assertThat(sweep.best().orElseThrow().objective()).hasValue(0.5);
        }

        // The newer items came first and have the higher priority, so the old agent has passed them
        // over.
        assertThat(started.readLine()).isEqualTo("s/trial-0/1");
        assertThat(tooNew)
            .allMatch(
                spec ->
                    queue.item(spec.id().orElseThrow()).orElseThrow().state() == ItemState.WAITING);
        try (Agent agent = Agent.builder(queue).queues("default", "later").runner(runner).start()) {
          for (RunSpec spec :
              Stream.concat(tooNew.stream(), Stream.of(RunSpecTest.everySetting())).toList()) {
            QueueItem item = queue.await(spec.id().orElseThrow(), Eventually.PATIENCE);
            assertThat(item.state()).isEqualTo(ItemState.FINISHED);
            assertThat(item.spec()).isEqualTo(spec);
          }
        }
        old.getOutputStream().close();
        assertThat(started.lines()).isEmpty();
        assertThat(old.waitFor()).isZero();
      } finally {
        old.destroyForcibly();
      }
    }
  }
}
