package dev.launch.k8s.contract;

import static dev.launch.RunState.FAILED;
import static dev.launch.RunState.FINISHED;
import static dev.launch.RunState.RUNNING;
import static dev.launch.RunState.STOPPED;
import static dev.launch.support.Eventually.eventually;
import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.launch.Cause;
import dev.launch.LaunchException;
import dev.launch.LogLine;
import dev.launch.LogOptions;
import dev.launch.RunRef;
import dev.launch.RunSpec;
import dev.launch.RunState;
import dev.launch.RunStatus;
import dev.launch.Runner;
import dev.launch.SubmittedRun;
import dev.launch.Timeline;
import dev.launch.support.Eventually;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What every runner does alike. */
abstract class RunnerContract {
  Runner runner;

  abstract Runner newRunner() throws Exception;

  @BeforeEach
  void open() throws Exception {
    runner = newRunner();
  }

  @AfterEach
  void close() {
    runner.close();
  }

  static RunSpec.Builder script(String script) {
    return RunSpec.builder()
        .image("busybox:1.36")
        .command("sh", "-c", script)
        .terminationGracePeriod(Duration.ofSeconds(1));
  }

  SubmittedRun running(RunSpec.Builder spec) {
    SubmittedRun run = runner.submit(spec.build());
    eventually(() -> assertThat(run.status().state()).isEqualTo(RUNNING));
    return run;
  }

  static RunStatus assertEnds(SubmittedRun run, RunState state, Cause cause) throws Exception {
    RunStatus status = run.await(Eventually.PATIENCE);
    assertThat(status)
        .extracting(RunStatus::state, ended -> ended.cause().orElse(null))
        .as(status.toString())
        .containsExactly(state, cause);
    return status;
  }

  @Test
  void finishesAndDeliversItsLog() throws Exception {
    SubmittedRun run =
        runner.submit(
            script("echo \"$A\"; echo \"$S\"; printf end")
                .env("A", "$(x) $$")
                .secretEnv("S", "s")
                .label("l", "v")
                .build());
    List<LogLine> lines = run.followLogs().toList();

    assertThat(lines).extracting(LogLine::text).containsExactly("$(x) $$", "s", "end");
    assertThat(assertEnds(run, FINISHED, null).exitCode()).hasValue(0);
    assertThat(run.logs(LogOptions.all().after(lines.get(0).cursor())).map(LogLine::text))
        .containsExactly("s", "end");
    assertThat(run.logs(LogOptions.all().tail(1)).map(LogLine::text)).containsExactly("end");
    assertThat(run.labels()).isEqualTo(Map.of("l", "v"));
    assertThat(run.timeline().milestones())
        .containsKeys(
            Timeline.Milestone.SUBMITTED, Timeline.Milestone.STARTED, Timeline.Milestone.ENDED);
  }

  @Test
  void failsWithItsExitCodeAndTellsALateListener() throws Exception {
    SubmittedRun run = runner.submit(script("echo boom; exit 3").build());
    RunStatus status = assertEnds(run, FAILED, Cause.EXIT_CODE);
    CompletableFuture<RunStatus> heard = new CompletableFuture<>();
    runner.monitor().subscribe(run, (same, latest) -> heard.complete(latest));

    assertThat(status.exitCode()).hasValue(3);
    assertThat(status.logTail()).isEqualTo("boom");
    assertThat(heard.get(3, MINUTES)).isEqualTo(status);
  }

  @Test
  void aMissingCommandIsConfiguration() throws Exception {
    assertThat(
            assertEnds(
                    runner.submit(script("").command("pythn").build()), FAILED, Cause.CONFIGURATION)
                .message())
        .contains("pythn");
  }

  @Test
  void theTimeLimitEndsIt() throws Exception {
    assertEnds(
        runner.submit(script("sleep 600").timeLimit(Duration.ofSeconds(1)).build()),
        FAILED,
        Cause.DEADLINE_EXCEEDED);
  }

  @Test
  void oneIdIsOneRunUntilItIsDeleted() throws Exception {
    RunSpec.Builder spec = script("trap '' TERM; sleep 600").id("one: run");
    SubmittedRun run = running(spec);

    assertThat(runner.submit(spec.build())).isSameAs(run);
    assertThat(runner.attach("one: run")).containsSame(run);
    assertThat(runner.attach(RunRef.parse(run.ref().toString()))).containsSame(run);
    assertThat(runner.monitor().runs()).contains(run);
    assertThatThrownBy(() -> runner.submit(spec.env("A", "b").build()))
        .hasMessageContaining("taken by another spec");
    assertThatThrownBy(() -> run.await(Duration.ofMillis(1))).isInstanceOf(TimeoutException.class);
    assertThatThrownBy(() -> run.cancel("", Duration.ofSeconds(-1)))
        .isInstanceOf(IllegalArgumentException.class);
    run.cancel("enough");
    assertThat(assertEnds(run, STOPPED, Cause.CANCELLED).message()).isEqualTo("enough");
    assertThatThrownBy(run::suspend).hasMessageContaining("has ended");
    run.delete();
    assertThat(runner.attach("one: run")).isEmpty();
  }

  @Test
  void closeReleasesThoseWhoWait() {
    SubmittedRun run = running(script("sleep 600"));
    CompletableFuture<RunStatus> end = run.completion();
    runner.close();

    assertThatThrownBy(() -> end.get(3, MINUTES)).hasCauseInstanceOf(LaunchException.class);
    assertThatThrownBy(() -> runner.submit(script("true").build())).hasMessageContaining("closed");
    assertThatThrownBy(run::cancel).hasMessageContaining("closed");
    assertThatThrownBy(run::timeline).hasMessageContaining("closed");
  }
}
