package dev.launch.agent;

import static dev.launch.support.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.launch.LaunchException;
import dev.launch.PodSummary;
import dev.launch.internal.store.MemoryStore;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

/** The agent's waits at their real lengths, on a clock that the test moves. */
class AgentClockTest extends AgentFixture {
  private final AtomicLong nanos = new AtomicLong();

  @Override
  protected RunQueue newQueue() {
    return new RunQueue(new MemoryStore(nanos::get), nanos::get);
  }

  /** Moves the clock, and lets the agent act on it. */
  private void advance(Agent agent, Duration time) {
    nanos.addAndGet(time.toNanos());
    awaitPolls(agent);
  }

  @Test
  void theNextAttemptWaitsForAContainerOnALostNode() {
    Agent agent = start(settings -> settings);
    submitted(queue.enqueue(spec("x")).id())
        .become(
            PREEMPTED.toBuilder()
                .pods(List.of(PodSummary.builder("p", "Running").running(true).build()))
                .build());
    eventually(() -> assertThat(item("x").attempt()).isEqualTo(2));

    advance(agent, Duration.ofMinutes(5).minusNanos(1));
    assertThat(runner.runs()).hasSize(1);

    advance(agent, Duration.ofNanos(1));
    eventually(() -> assertThat(runner.runs()).hasSize(2));
  }

  @Test
  void theBackOffBetweenAttemptsDoubles() {
    Agent agent =
        start(settings -> settings.retryBackoff(Duration.ofSeconds(10), Duration.ofMinutes(5)));
    queue.enqueue(spec("x"));
    for (int attempt = 1; attempt <= 3; attempt++) {
      int next = attempt + 1;
      submitted("x").become(PREEMPTED);
      eventually(() -> assertThat(item("x").attempt()).isEqualTo(next));
      Duration half = Duration.ofSeconds(5L << (attempt - 1)); // jitter takes up to half off

      advance(agent, half.minusMillis(1));
      assertThat(runner.runs()).hasSize(attempt);

      advance(agent, half.plusMillis(1));
      eventually(() -> assertThat(runner.runs()).hasSize(next));
    }
  }

  @Test
  void theItemOfADeadAgentPassesOnWhenItsLeaseEnds() {
    queue.enqueue(spec("x"));
    claim("default", Duration.ofSeconds(30));
    Agent agent = start(settings -> settings);

    advance(agent, Duration.ofSeconds(30).minusNanos(1));
    assertThat(runner.runs()).isEmpty();

    advance(agent, Duration.ofNanos(1));
    assertThat(submitted("x").id()).isEqualTo("x/1");
  }

  @Test
  void aPausedRunnerIsTriedAgainOnlyWhenItsPauseEnds() {
    runner.refuseNextSubmit(new LaunchException(LaunchException.Reason.UNAVAILABLE, "down"));
    queue.enqueue(spec("x"));
    Agent agent = start(settings -> settings);
    eventually(() -> assertThat(item("x").warnings()).isNotEmpty());
    queue.enqueue(spec("y"));

    advance(agent, Duration.ofMillis(9));
    assertThat(runner.runs()).isEmpty();

    advance(agent, Duration.ofSeconds(1));
    eventually(() -> assertThat(runner.runs()).hasSize(2));
  }
}
