package dev.launch.local;

import static dev.launch.support.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.launch.Cause;
import dev.launch.Diagnosis;
import dev.launch.LogLine;
import dev.launch.RunState;
import dev.launch.Runner;
import dev.launch.SubmittedRun;
import dev.launch.support.BuiltInRunnerContract;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

class ProcessContractTest extends BuiltInRunnerContract {
  @Override
  protected Runner newRunner() {
    return ProcessRunner.builder().ignoring("image").filesFolder(kept).build();
  }

  @EnabledOnOs(value = OS.LINUX, disabledReason = "Only Linux shows which run an orphan belongs to")
  @Test
  void cancelEndsTheWholeTreeAfterAskingFirst() throws Exception {
    SubmittedRun run =
        running(
            script(
                "(trap '' TERM; sleep 600 & echo $!); trap 'echo asked' TERM; echo ready; while :; do sleep 600 & wait; done"));
    eventually(() -> assertThat(run.logs()).hasSize(2));
    Path orphan = Path.of("/proc", run.logs().toList().get(0).text(), "cmdline");
    assertThat(orphan).content().contains("sleep");
    run.cancel("now", Duration.ofSeconds(3));

    assertEnds(run, RunState.STOPPED, Cause.CANCELLED);
    assertThat(run.logs().map(LogLine::text)).contains("asked");
    assertThat(orphan)
        .satisfiesAnyOf(
            file -> assertThat(file).doesNotExist(), file -> assertThat(file).content().isEmpty());
  }

  @Test
  void aChildKeepsItsOutputAfterItsParentHasEnded() throws Exception {
    SubmittedRun run =
        running(
            script(
                "(trap 'for i in 1 2 3; do sleep 0.2; echo saved; done; exit' TERM; echo ready; while :; do sleep 600 & wait; done); true"));
    eventually(() -> assertThat(run.logs()).hasSize(1));
    run.cancel("now", Duration.ofMinutes(1));

    assertThat(run.followLogs().filter(line -> line.text().equals("saved"))).hasSize(3);
  }

  @Test
  void whatItCannotHonourIsRefusedByName() {
    assertThatThrownBy(() -> runner().submit(script("true").gpus(1).nodeSelector("a", "b").build()))
        .hasMessageContaining("cannot honour nodeSelector, resource");
    assertThat(
            runner()
                .submit(script("pwd").workingDirectory("/usr").build())
                .followLogs()
                .map(LogLine::text))
        .containsExactly("/usr");
  }

  @Test
  void aCommandIsFoundOnTheSpecsOwnPath(@TempDir Path folder) throws Exception {
    Files.writeString(folder.resolve("train"), "#!/bin/sh\nexit 7\n").toFile().setExecutable(true);
    SubmittedRun run =
        runner().submit(script("").command("train").env("PATH", "/none:" + folder).build());

    assertThat(assertEnds(run, RunState.FAILED, Cause.EXIT_CODE).exitCode()).hasValue(7);
  }

  @Test
  void aFileOutsideTheCodeIsRefused() {
    assertThatThrownBy(() -> runner().submit(script("true").file("/etc/conf", "").build()))
        .hasMessageContaining("outside /app");
  }

  @Test
  void foldersNeedAPlaceAndAPathWithinTheCode() {
    assertThatThrownBy(() -> runner().submit(script("true").outputFolder("/out").build()))
        .hasMessageContaining("relative path");
    try (Runner bare = ProcessRunner.builder().ignoring("image").build()) {
      assertThatThrownBy(() -> bare.submit(script("true").outputFolder("out").build()))
          .hasMessageContaining("filesFolder(");
    }
  }

  @Test
  void anAbsoluteLinkWithinTheOutputFolderOutlivesTheRun() throws Exception {
    SubmittedRun run =
        runner()
            .submit(script("touch out/a; ln -s $PWD/out/a out/last").outputFolder("out").build());

    assertEnds(run, RunState.FINISHED, null);
    assertThat(run.files().list()).hasSize(2);
  }

  @Test
  void anOutputFolderThatTheProgramMadeAnewIsKept() throws Exception {
    SubmittedRun run =
        runner().submit(script("rm -r out; mkdir out; touch out/a").outputFolder("out").build());

    assertEnds(run, RunState.FINISHED, null);
    assertThat(run.files().list()).hasSize(1);
  }

  @Test
  void aBarWithNoNewlineIsNoStallAndAnErrorIsDiagnosed() throws Exception {
    String script =
        "for i in $(seq 40); do printf '\\r%s' $i; sleep 0.2; done; echo; echo KeyError: $LAUNCH_RUN_ID; exit 1";
    SubmittedRun run =
        runner()
            .submit(
                script(script).id("bar").runIdEnv().stallTimeout(Duration.ofSeconds(5)).build());

    assertThat(assertEnds(run, RunState.FAILED, Cause.EXIT_CODE).diagnosis().map(Diagnosis::line))
        .contains("KeyError: bar");
  }
}
