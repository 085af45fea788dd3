package dev.launch.agent;

import static dev.launch.support.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.launch.CleanUp;
import dev.launch.LaunchException;
import dev.launch.RunSpec;
import dev.launch.RunState;
import dev.launch.SubmittedRun;
import dev.launch.spi.ForwardingRun;
import dev.launch.spi.ForwardingRunner;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class DeletionsTest extends AgentFixture {
  private final AtomicInteger deletes = new AtomicInteger();

  private SubmittedRun refusingTwice(SubmittedRun run, LaunchException.Reason reason) {
    return new ForwardingRun(run) {
      @Override
      public void delete() {
        if (deletes.incrementAndGet() <= 2) {
          throw new LaunchException(reason, "refused");
        }
        super.delete();
      }
    };
  }

  @Test
  void aCleanUpOutlastsPassingTrouble() throws Exception {
    runner.onSubmit(run -> run.become(RunState.FINISHED));
    start(
        settings ->
            settings.runner(
                new ForwardingRunner(runner) {
                  @Override
                  public SubmittedRun submit(RunSpec spec) {
                    return refusingTwice(super.submit(spec), LaunchException.Reason.UNAVAILABLE);
                  }
                }));
    queue.enqueue(spec("x").toBuilder().cleanUp(CleanUp.DELETE_ALWAYS).build());
    ended("x", ItemState.FINISHED);

    eventually(() -> assertThat(runner.runs()).isEmpty());
    assertThat(deletes).hasValue(3);
  }

  @Test
  void aDeleteThatIsRefusedForGoodIsNotTriedAgain() {
    Deletions deletions = new Deletions();
    deletions.delete(refusingTwice(runner.submit(spec("x")), LaunchException.Reason.INVALID));
    deletions.retry(Runnable::run);

    assertThat(deletes).hasValue(1);
  }
}
