package dev.launch.k8s.contract;

import static org.assertj.core.api.Assertions.assertThat;

import dev.launch.RunSpec;
import dev.launch.SubmittedRun;
import dev.launch.testing.RunnerContract;
import org.junit.jupiter.api.Test;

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
}
