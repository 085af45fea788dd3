package dev.launch.testing;

import static java.util.Objects.requireNonNull;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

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
import dev.launch.Subscription;
import dev.launch.Timeline;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.function.Executable;

/**
 * What every runner does alike, as JUnit 5 tests. Extend it in your tests to check a runner of your
 * own, which must run {@code sh} and honour the settings {@code command}, {@code env}, {@code
 * secretEnv}, {@code timeLimit} and {@code terminationGracePeriod}.
 *
 * <p>It needs {@code org.junit.jupiter:junit-jupiter} on the class path. Later releases may add
 * tests.
 */
@Timeout(value = 5, unit = TimeUnit.MINUTES)
public abstract class RunnerContract {
  private @Nullable Runner runner;

  /** For subclasses. */
  protected RunnerContract() {}

  /** Returns a new runner, for one test. */
  protected abstract Runner newRunner() throws Exception;

  /**
   * Starts a spec that runs a shell script. Override it if your runner needs more, such as an
   * image.
   */
  protected RunSpec.Builder script(String script) {
    return RunSpec.builder()
        .command("sh", "-c", script)
        .terminationGracePeriod(Duration.ofSeconds(1));
  }

  /** Returns the present test's runner. */
  protected final Runner runner() {
    return requireNonNull(runner);
  }

  @BeforeEach
  final void openRunner() throws Exception {
    runner = newRunner();
  }

  @AfterEach
  final void closeRunner() {
    if (runner != null) {
      runner.close();
    }
  }

  /** Submits a spec, and waits until it is {@code RUNNING}. */
  protected final SubmittedRun running(RunSpec.Builder spec) throws InterruptedException {
    SubmittedRun run = runner().submit(spec.build());
    CountDownLatch started = new CountDownLatch(1);
    try (Subscription listening =
        runner()
            .monitor()
            .subscribe(
                run,
                (same, status) -> {
                  if (status.state() == RunState.RUNNING || status.state().isFinal()) {
                    started.countDown();
                  }
                })) {
      started.await();
    }
    assertEquals(RunState.RUNNING, run.status().state(), run.status().toString());
    return run;
  }

  /** Waits for a run's end, and checks its state and its cause, which is null for none. */
  protected static RunStatus assertEnds(SubmittedRun run, RunState state, @Nullable Cause cause)
      throws InterruptedException {
    RunStatus status = run.await();
    assertEquals(state, status.state(), status.toString());
    assertEquals(Optional.ofNullable(cause), status.cause(), status.toString());
    return status;
  }

  private static void assertRefused(LaunchException.Reason reason, String words, Executable call) {
    LaunchException refusal = assertThrows(LaunchException.class, call);
    assertEquals(reason, refusal.reason(), refusal.toString());
    assertTrue(refusal.toString().contains(words), refusal.toString());
  }

  private static List<String> texts(Stream<LogLine> lines) {
    return lines.map(LogLine::text).toList();
  }

  @Test
  final void finishesAndDeliversItsLog() throws Exception {
    SubmittedRun run =
        runner()
            .submit(
                script("echo \"$A\"; echo \"$S\"; printf end")
                    .env("A", "$(x) $$")
                    .secretEnv("S", "s")
                    .label("l", "v")
                    .build());

    List<LogLine> lines = run.followLogs().toList();

    assertEquals(List.of("$(x) $$", "s", "end"), texts(lines.stream()));
    assertEquals(OptionalInt.of(0), assertEnds(run, RunState.FINISHED, null).exitCode());
    assertEquals(
        List.of("s", "end"), texts(run.logs(LogOptions.all().after(lines.get(0).cursor()))));
    assertEquals(List.of("end"), texts(run.logs(LogOptions.all().tail(1))));
    assertEquals(Map.of("l", "v"), run.labels());
    Timeline timeline = run.timeline();
    assertTrue(
        timeline
            .milestones()
            .keySet()
            .containsAll(
                List.of(
                    Timeline.Milestone.SUBMITTED,
                    Timeline.Milestone.STARTED,
                    Timeline.Milestone.ENDED)),
        timeline.toString());
  }

  @Test
  final void failsWithItsExitCodeAndTellsALateListener() throws Exception {
    SubmittedRun run = runner().submit(script("echo boom; exit 3").build());
    RunStatus status = assertEnds(run, RunState.FAILED, Cause.EXIT_CODE);
    CompletableFuture<RunStatus> heard = new CompletableFuture<>();

    runner().monitor().subscribe(run, (same, latest) -> heard.complete(latest));

    assertEquals(OptionalInt.of(3), status.exitCode());
    assertEquals("boom", status.logTail());
    assertEquals(status, heard.get());
  }

  @Test
  final void aMissingCommandIsConfiguration() throws Exception {
    RunStatus status =
        assertEnds(
            runner().submit(script("").command("pythn").build()),
            RunState.FAILED,
            Cause.CONFIGURATION);

    assertTrue(status.message().contains("pythn"), status.message());
  }

  @Test
  final void theTimeLimitEndsIt() throws Exception {
    assertEnds(
        runner().submit(script("sleep 600").timeLimit(Duration.ofSeconds(1)).build()),
        RunState.FAILED,
        Cause.DEADLINE_EXCEEDED);
  }

  @Test
  final void oneIdIsOneRunUntilItIsDeleted() throws Exception {
    RunSpec.Builder spec = script("trap '' TERM; sleep 600").id("one: run");
    SubmittedRun run = running(spec);

    assertEquals(run, runner().submit(spec.build()));
    assertEquals(Optional.of(run), runner().attach("one: run"));
    assertEquals(Optional.of(run), runner().attach(RunRef.parse(run.ref().toString())));
    assertEquals(Optional.of(run), runner().find(spec.build()));
    assertTrue(runner().monitor().runs().contains(run));
    assertRefused(
        LaunchException.Reason.ID_CONFLICT,
        "taken by another spec",
        () -> runner().submit(spec.env("A", "b").build()));
    assertThrows(TimeoutException.class, () -> run.await(Duration.ofMillis(1)));
    assertThrows(IllegalArgumentException.class, () -> run.cancel("", Duration.ofSeconds(-1)));
    run.cancel("enough");
    assertEquals("enough", assertEnds(run, RunState.STOPPED, Cause.CANCELLED).message());
    assertRefused(LaunchException.Reason.ENDED, "has ended", run::suspend);
    run.delete();
    assertEquals(Optional.empty(), runner().attach("one: run"));
  }

  @Test
  final void closeReleasesThoseWhoWait() throws Exception {
    SubmittedRun run = running(script("sleep 600"));
    CompletableFuture<RunStatus> end = run.completion();

    runner().close();

    assertTrue(
        assertThrows(ExecutionException.class, end::get).getCause() instanceof LaunchException);
    assertRefused(
        LaunchException.Reason.CLOSED, "closed", () -> runner().submit(script("true").build()));
    assertRefused(LaunchException.Reason.CLOSED, "closed", run::cancel);
    assertRefused(LaunchException.Reason.CLOSED, "closed", run::timeline);
  }
}
