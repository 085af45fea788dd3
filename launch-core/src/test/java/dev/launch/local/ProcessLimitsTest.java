package dev.launch.local;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.launch.LogLine;
import dev.launch.LogOptions;
import dev.launch.RunSpec;
import dev.launch.RunState;
import dev.launch.RunStatus;
import dev.launch.Runner;
import dev.launch.SubmittedRun;
import dev.launch.support.Eventually;
import dev.launch.support.Jvms;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Processes that will not end, or print without measure. */
class ProcessLimitsTest {
  private static RunSpec.Builder script(String script) {
    return RunSpec.builder().command("sh", "-c", script);
  }

  private static String firstLine(SubmittedRun run) {
    try (Stream<LogLine> lines = run.followLogs()) {
      return lines.findFirst().orElseThrow().text();
    }
  }

  @Test
  void closeKillsADeletedRunThatIgnoresTerm() {
    ProcessHandle process;
    try (Runner runner = ProcessRunner.builder().build()) {
      SubmittedRun run =
          runner.submit(
              script("trap '' TERM; echo $$; exec sleep 300")
                  .terminationGracePeriod(Duration.ofHours(1))
                  .build());
      process = ProcessHandle.of(Long.parseLong(firstLine(run))).orElseThrow();
      run.delete();
    }

    assertThat(process.isAlive()).isFalse();
  }

  static final class Capped {
    public static void main(String[] args) throws Exception {
      try (Runner runner = ProcessRunner.builder().build()) {
        SubmittedRun run = runner.submit(script(args[0]).build());
        if (args.length > 1) {
          run.cancel(firstLine(run), Duration.ofSeconds(1));
        }
        RunStatus status = run.await(Eventually.PATIENCE);
        System.out.println(
            status.state() + " " + status.logTail().length() + " " + status.warnings());
      }
    }
  }

  @Test
  void aThousandChildrenThatIgnoreTermAreKilledWithLittleWork() {
    String script = "trap '' TERM; for i in $(seq 1000); do sleep 300 & done; echo ready; wait";

    assertThat(Jvms.runCapped(Capped.class, 96, 5, script, "cancel")).isEqualTo("STOPPED 0 []");
  }

  @Test
  void aLineLargerThanTheHeapCanHoldDoesNotKeepTheRunFromEnding() {
    assertThat(
            Jvms.runCapped(Capped.class, 96, 20, "head -c 60000000 /dev/zero | tr '\\0' x; exit 3"))
        .isEqualTo("FAILED 4096 []");
    assertThat(Jvms.runCapped(Capped.class, 16, 20, "head -c 60000000 /dev/zero | tr '\\0' x"))
        .startsWith("FINISHED 0 [Some of its output is lost");
  }

  @Test
  void foreverMeansNoLimitAndSuspectSettingsGetAWarning() throws Exception {
    Duration forever = ChronoUnit.FOREVER.getDuration();
    try (Runner runner = ProcessRunner.builder().build()) {
      SubmittedRun run =
          runner.submit(
              script("true")
                  .args("${run_id}")
                  .timeLimit(forever)
                  .startTimeout(forever)
                  .terminationGracePeriod(forever)
                  .build());

      assertThat(run.await(forever).state()).isEqualTo(RunState.FINISHED);
      assertThat(run.status().warnings()).singleElement().asString().contains("${run_id}");
      assertThatThrownBy(() -> run.logs(LogOptions.all().after("l1_99")))
          .hasMessageContaining("of another run");
    }
  }
}
