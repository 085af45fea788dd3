package dev.launch.k8s;

import static org.assertj.core.api.Assertions.assertThat;

import dev.launch.ExecResult;
import dev.launch.LaunchException;
import dev.launch.RunState;
import dev.launch.SubmittedRun;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class ExecTest extends ClusterFixture {
  @Test
  void aCommandGivesItsExitCodeAndOutputWithinBounds() {
    SubmittedRun run = awaitState(runner().submit(script("sleep 600").build()), RunState.RUNNING);
    String pod = run.status().pods().get(0).name();

    assertThat(run.exec(pod, "echo", "a & b", "$HOME", "é+%20"))
        .isEqualTo(ExecResult.of(0, "a & b $HOME é+%20\n"));
    assertThat(run.exec(pod, "sh", "-c", "echo no >&2; exit 3"))
        .isEqualTo(ExecResult.of(3, "no\n"));
    assertThat(run.exec(pod, "head", "-c", "1000000", "/dev/zero").output()).hasSize(1_000_000);
    assertThat(refusal(LaunchException.Reason.INVALID, () -> run.exec(pod, "nvidia-smi")))
        .hasMessageContaining("not found");
    assertThat(refusal(LaunchException.Reason.INVALID, () -> run.exec(pod, "yes")))
        .hasMessageContaining("1 MiB");
    refusal(
        LaunchException.Reason.UNAVAILABLE,
        () -> run.exec(pod, Duration.ofMillis(200), List.of("sleep", "600")));
    refusal(LaunchException.Reason.INVALID, () -> run.exec("../another", "true"));
    assertThat(run.status().state()).isEqualTo(RunState.RUNNING);
  }
}
