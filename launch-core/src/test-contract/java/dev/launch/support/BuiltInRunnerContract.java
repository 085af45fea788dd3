package dev.launch.support;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.launch.Cause;
import dev.launch.Code;
import dev.launch.LogLine;
import dev.launch.Metrics;
import dev.launch.RunFiles;
import dev.launch.RunSpec;
import dev.launch.RunState;
import dev.launch.RunStatus;
import dev.launch.SubmittedRun;
import dev.launch.testing.FakeRun;
import dev.launch.testing.RunnerContract;
import java.nio.file.Path;
import java.time.Duration;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The contract for our own runners, which take an image and give one object for each run. */
public abstract class BuiltInRunnerContract extends RunnerContract {
  /** Where a local runner keeps output folders. */
  @TempDir protected Path kept;

  @Override
  protected RunSpec.Builder script(String script) {
    return super.script(script).image("busybox:1.36");
  }

  @Test
  protected void oneRunIsOneObject() {
    RunSpec spec = script("true").id("same").build();
    SubmittedRun run = runner().submit(spec);

    assertThat(runner().submit(spec)).isSameAs(run);
    assertThat(runner().attach("same")).containsSame(run);
    assertThat(runner().attach(run.ref())).containsSame(run);
  }

  /** Returns false for a runner that runs no program. */
  protected boolean runsPrograms() {
    return true;
  }

  @Test
  protected void codeIsTheWorkingDirectoryAndAnEditRuns(@TempDir Path dir) throws Exception {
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
  protected void theCodeIsAPlainFolderToWriteInWithTrainingsDefaults(@TempDir Path dir)
      throws Exception {
    assumeTrue(runsPrograms());
    String deep = "d/" + "é".repeat(100) + "/" + "n".repeat(120);
    Folders.write(dir, "a.txt", "", "data/a.txt", "", deep, "");
    String script =
        """
        set -e; find . ! -type d | sort; find . -type l; mkdir output; echo more >>data/a.txt; rm a.txt
        echo $PYTHONUNBUFFERED $PYTHONFAULTHANDLER $TORCH_ELASTIC_SHUTDOWN_TIMEOUT
        [ -n "$LAUNCH_PROCESS_TREE" ] || dd if=/dev/zero of=/dev/shm/batch bs=1M count=100 2>/dev/null
        """;
    SubmittedRun run =
        runner()
            .submit(
                script(script)
                    .code(Code.directory(dir))
                    .terminationGracePeriod(Duration.ofSeconds(7))
                    .build());

    assertEnds(run, RunState.FINISHED, null);
    assertThat(run.logs().map(LogLine::text))
        .containsExactly("./a.txt", "./" + deep, "./data/a.txt", "1 1 7");
    assertThat(dir.resolve("data/a.txt")).isEmptyFile();
  }

  @Test
  protected void filesOutliveTheirRunFeedTheNextAndGoOnlyWhenDeleted(@TempDir Path dir)
      throws Exception {
    assumeTrue(runsPrograms());
    RunSpec prepare = script("echo ready >out/data").id("../prepare").outputFolder("out").build();
    SubmittedRun first = runner().submit(prepare);
    assertEnds(first, RunState.FINISHED, null);
    first.delete();
    RunSpec.Builder train =
        script("ls out >out/before; cp in/data out/model; echo spoiled >in/data; true")
            .inputFolder("in", "../prepare")
            .outputFolder("out");
    SubmittedRun second = runner().submit(train.build());
    assertEnds(second, RunState.FINISHED, null);

    second.files().download(dir);
    assertThat(dir.resolve("model")).hasContent("ready");
    assertThat(dir.resolve("before")).hasContent("before");
    assertThat(runner().files(prepare).list()).containsExactly(RunFiles.Entry.of("data", 6));
    first.files().delete();
    assertThat(
            assertEnds(runner().submit(train.build()), RunState.FAILED, Cause.CONFIGURATION)
                .message())
        .contains("/app/in is empty", "'../prepare'");
  }

  @Test
  protected void reportsAreFollowedAndFailKeepsTheLastLines() throws Exception {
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
  protected void silenceEndsIt() throws Exception {
    assertEnds(
        runner().submit(script("sleep 600").stallTimeout(Duration.ofSeconds(1)).build()),
        RunState.FAILED,
        Cause.STALLED);
  }
}
