package dev.launch.agent;

import static dev.launch.support.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.launch.CleanUp;
import dev.launch.LaunchException;
import dev.launch.RunRef;
import dev.launch.RunSpec;
import dev.launch.RunState;
import dev.launch.SubmittedRun;
import dev.launch.spi.ForwardingRun;
import dev.launch.spi.ForwardingRunner;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;

class DeletionsTest extends AgentFixture {
  private final AtomicInteger deletes = new AtomicInteger();

  private static final RunSpec SPEC = spec("x").toBuilder().cleanUp(CleanUp.DELETE_ALWAYS).build();

  /** Starts an agent that calls this before each delete. */
  private Agent startWith(Runnable beforeDelete) {
    UnaryOperator<SubmittedRun> intercepted =
        run ->
            new ForwardingRun(run) {
              @Override
              public void delete() {
                deletes.incrementAndGet();
                beforeDelete.run();
                super.delete();
              }
            };
    runner.onSubmit(run -> run.become(RunState.FINISHED));
    queue.enqueue(SPEC);
    return start(
        settings ->
            settings
                .lease(Duration.ofMillis(500))
                .runner(
                    new ForwardingRunner(runner) {
                      @Override
                      public SubmittedRun submit(RunSpec spec) {
                        // With KEEP, a Job would have no TTL to fall back on.
                        assertThat(spec.cleanUp()).isEmpty();
                        return intercepted.apply(super.submit(spec));
                      }

                      @Override
                      public Optional<SubmittedRun> attach(RunRef ref) {
                        return super.attach(ref).map(intercepted);
                      }
                    }));
  }

  private static LaunchException refusal(LaunchException.Reason reason) {
    return new LaunchException(reason, "refused");
  }

  @Test
  void aCleanUpOutlastsPassingTrouble() {
    startWith(
        () -> {
          if (deletes.get() <= 2) {
            throw refusal(LaunchException.Reason.UNAVAILABLE);
          }
        });

    eventually(() -> assertThat(deletes).hasValue(3));
    eventually(() -> assertThat(runner.runs()).isEmpty());
  }

  @Test
  void closingAfterTheEndWaitsForTheDelete() throws Exception {
    Agent[] agent = new Agent[1];
    agent[0] =
        startWith(
            () ->
                eventually(
                    () ->
                        assertThat(agent[0])
                            .isNotNull()
                            .returns(Agent.State.STOPPED, Agent::state)));
    ended("x", ItemState.FINISHED);

    agent[0].close();

    assertThat(runner.runs()).isEmpty();
  }

  @Test
  void theNextAgentDeletesWhatOneCouldNot() throws Exception {
    Agent first =
        startWith(
            () -> {
              throw refusal(LaunchException.Reason.UNAVAILABLE);
            });
    ended("x", ItemState.FINISHED);
    first.close();
    assertThat(runner.runs()).hasSize(1);
    queue.delete("x");

    start(settings -> settings);

    eventually(() -> assertThat(runner.runs()).isEmpty());
  }

  @Test
  void aDeleteThatIsRefusedForGoodIsNotTriedAgain() {
    Agent agent =
        startWith(
            () -> {
              throw refusal(LaunchException.Reason.INVALID);
            });
    eventually(() -> assertThat(deletes).hasValue(1));
    awaitPolls(agent);
    agent.close();
    awaitPolls(start(settings -> settings));

    assertThat(runner.runs()).hasSize(1);
    assertThat(deletes).hasValue(1);
  }
}
