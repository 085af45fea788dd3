package dev.launch.agent;

import static dev.launch.support.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.launch.Cause;
import dev.launch.Diagnosis;
import dev.launch.RunState;
import dev.launch.RunStatus;
import dev.launch.testing.FakeRun;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.Test;

/** When {@link RetryPolicy#longTraining} tries again, and how soon an agent does. */
class LongTrainingTest extends AgentFixture {
  private static RunStatus failed(Cause kind, String line) {
    return RunStatus.builder(RunState.FAILED)
        .cause(Cause.EXIT_CODE)
        .message(line)
        .diagnosis(Diagnosis.builder(kind, "pod", line).build())
        .build();
  }

  private QueueItem play(ItemState end, List<RunStatus> attempts) throws Exception {
    runner.onSubmit(run -> run.become(attempts.get(runner.runs().size() - 1)));
    start(settings -> settings.retryPolicy(RetryPolicy.longTraining()));
    QueueItem item = ended(queue.enqueue(spec("x")).id(), end);
    assertThat(item.attempts()).hasSameSizeAs(attempts);
    return item;
  }

  @Test
  void anUnknownErrorIsTriedAgainUntilItComesBack() throws Exception {
    QueueItem item =
        play(
            ItemState.RETRIES_EXHAUSTED,
            List.of(
                failed(Cause.PROGRAM_ERROR, "RuntimeError: shard 17 is odd"),
                RunStatus.builder(RunState.FAILED).cause(Cause.EXIT_CODE).exitCode(3).build(),
                PREEMPTED,
                failed(Cause.PROGRAM_ERROR, "RuntimeError: shard 4 is odd")));

    assertThat(item.failure().orElseThrow().message())
        .startsWith("RuntimeError: shard 4 is odd")
        .contains("Attempt 1", "shard 17", "Attempt 3", "EVICTED");
  }

  @Test
  void aRunThatReportsNothingGetsAllTheAttemptsThatItWouldWithNoPolicy() throws Exception {
    play(ItemState.RETRIES_EXHAUSTED, Collections.nCopies(6, PREEMPTED));
  }

  @Test
  void aPlainMistakeEndsItAtOnce() throws Exception {
    play(ItemState.FAILED, List.of(failed(Cause.PROGRAM_ERROR, "KeyError: 'label'")));
  }

  @Test
  void anInterruptedRunThatHadBegunStartsAgainAtOnceAndThenBacksOff() {
    start(settings -> settings.retryBackoff(Duration.ofHours(1), Duration.ofHours(1)));
    queue.enqueue(spec("x"));
    for (int attempt = 1; attempt <= 2; attempt++) {
      int number = attempt;
      eventually(() -> assertThat(runner.runs()).hasSize(number));
      FakeRun run = runner.runs().get(attempt - 1).become(RunState.RUNNING);
      eventually(
          () ->
              assertThat(item("x").attempts().get(number - 1).startedAt().orElseThrow())
                  .isBefore(Instant.now().minusMillis(1200)));
      run.become(PREEMPTED);
    }

    eventually(
        () ->
            assertThat(queue.waitReason("x").orElseThrow().kind())
                .isEqualTo(WaitReason.Kind.BACK_OFF));
    assertThat(runner.runs()).hasSize(2);
  }
}
