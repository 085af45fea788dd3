package dev.launch.k8s.contract;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.launch.Cause;
import dev.launch.Code;
import dev.launch.LogLine;
import dev.launch.Metrics;
import dev.launch.RunSpec;
import dev.launch.RunState;
import dev.launch.RunStatus;
import dev.launch.SubmittedRun;
import dev.launch.support.Folders;
import dev.launch.testing.FakeRun;
import dev.launch.testing.RunnerContract;
import java.nio.file.Path;
import java.time.Duration;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The contract for our own runners, which take an image and give one object for each run. */
abstract class BuiltInRunnerContract extends RunnerContract {
  @Override
  protected RunSpec.Builder script(String script) {
    return super.script(script).image("busybox:1.36");
  }

  @Test
  void oneRunIsOneObject() {
    RunSpec spec = script("true").id("same").build();
    SubmittedRun run = runner().submit(spec);

    assertThat(runner().submit(spec)).isSameAs(run);
    assertThat(runner().attach("same")).containsSame(run);
    assertThat(runner().attach(run.ref())).containsSame(run);
  }

  /** Returns false for a runner that runs no program. */
  boolean runsPrograms() {
    return true;
  }

  @Test
  void codeIsTheWorkingDirectoryAndAnEditRuns(@TempDir Path dir) throws Exception {
    Folders.write(
        dir,
        "run.sh",
        "#!/bin/sh\ncat 'lib/модель 模型.txt' empty conf/a,b.yaml",
        "lib/модель 模型.txt",
        "first $(x) ${run_id}\n",
        "empty",
        "");
    RunSpec.Builder spec = script("").command("./run.sh").file("conf/a,b.yaml", "lr: 0.1\n");
    SubmittedRun first = runner().submit(spec.id("first").code(Code.directory(dir)).build());
    spec.code(Code.directory(Folders.write(dir, "lib/модель 模型.txt", "second\n")));

    assertThatThrownBy(() -> runner().submit(spec.build()))
        .hasMessageContaining("taken by another spec");
    if (runsPrograms()) {
      assertThat(first.followLogs().map(LogLine::text))
          .containsExactly("first $(x) ${run_id}", "lr: 0.1");
      assertThat(runner().submit(spec.id("second").build()).followLogs().map(LogLine::text))
          .containsExactly("second", "lr: 0.1");
    }
  }

  @Test
  void reportsAreFollowedAndFailKeepsTheLastLines() throws Exception {
    String line = "launch-report: {\"step\": 3, \"loss\": NaN}";
    SubmittedRun run = running(script("echo \"$LINE\"; sleep 600").env("LINE", line));
    if (run instanceof FakeRun fake) {
      fake.log(line);
    }
    try (Stream<Metrics.Report> reports = run.followMetrics()) {
      assertThat(reports.findFirst().orElseThrow().values()).containsEntry("loss", Double.NaN);
    }
    assertThat(run.metrics().series("loss")).map(Metrics.Point::step).containsExactly(3L);
    run.fail(Cause.of("DIVERGED"), "loss is NaN");
    run.cancel();

    RunStatus status = assertEnds(run, RunState.FAILED, Cause.of("DIVERGED"));
    assertThat(status.message()).isEqualTo("loss is NaN");
    assertThat(status.logTail()).isEqualTo(line);
  }

  @Test
  void silenceEndsIt() throws Exception {
    assertEnds(
        runner().submit(script("sleep 600").stallTimeout(Duration.ofSeconds(1)).build()),
        RunState.FAILED,
        Cause.STALLED);
  }
}
