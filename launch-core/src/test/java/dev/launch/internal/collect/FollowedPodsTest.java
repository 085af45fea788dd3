package dev.launch.internal.collect;

import static org.assertj.core.api.Assertions.assertThat;

import dev.launch.PodSummary;
import dev.launch.RunState;
import dev.launch.RunStatus;
import java.util.concurrent.Semaphore;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class FollowedPodsTest {
  private static RunStatus running(String... pods) {
    return RunStatus.builder(RunState.RUNNING)
        .pods(
            Stream.of(pods)
                .map(name -> PodSummary.builder(name, "Running").running(true).build())
                .toList())
        .build();
  }

  @Test
  void beyondTheLimitARunsFirstPodIsFollowedUntilThereIsRoom() {
    Semaphore furtherPods = new Semaphore(3);
    FollowedPods one = new FollowedPods(furtherPods);
    FollowedPods other = new FollowedPods(furtherPods);

    assertThat(one.update(running("a-0", "a-1", "a-2"))).isFalse();
    assertThat(other.update(running("b-1", "b-0"))).isFalse();
    assertThat(other.update(running("b-1", "b-0", "b-2"))).isTrue();
    assertThat(other.only()).isEqualTo("b-0");

    one.close();
    assertThat(other.update(running("b-1", "b-0", "b-2"))).isTrue();
    assertThat(other.only()).isNull();
    other.close();
    assertThat(furtherPods.availablePermits()).isEqualTo(3);
  }
}
