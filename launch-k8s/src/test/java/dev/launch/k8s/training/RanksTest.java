package dev.launch.k8s.training;

import static dev.launch.support.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.launch.RunSpec;
import dev.launch.RunState;
import dev.launch.Runner;
import dev.launch.SubmittedRun;
import dev.launch.k8s.ClusterFixture;
import dev.launch.k8s.internal.json.Json;
import java.time.Duration;
import org.junit.jupiter.api.Test;

/** The ranks of a run find rank 0, and only their own. */
class RanksTest extends ClusterFixture {
  /** Prints the address of rank 0, at the first try, and then waits until the ranks have met. */
  private static final String MEET =
      """
      ping -c 1 ${master_addr} 2>&1 | sed -n '1s/.*(\\(.*\\)).*/\\1/p'
      if [ ${node_rank} = 0 ]; then nc -l -p ${master_port} >/dev/null
      else until echo | nc ${master_addr} ${master_port} 2>/dev/null; do sleep 0.3; done; fi
      """;

  private String addressOfRankZero(SubmittedRun run) {
    String uid = Json.text(objectOf(run), "metadata.uid");
    return pods().stream()
        .filter(pod -> Json.label(pod, "batch.kubernetes.io/controller-uid").equals(uid))
        .filter(pod -> Json.label(pod, "batch.kubernetes.io/job-completion-index").equals("0"))
        .map(pod -> Json.text(pod, "status.podIP"))
        .findAny()
        .orElseThrow();
  }

  @Test
  void theNameResolvesAtOnceAndNeverToAnEarlierRunOfTheSameId() throws Exception {
    Runner runner = runner();
    RunSpec.Builder spec = script("echo up; sleep 600").id("again").nodes(2);
    SubmittedRun old = runner.submit(spec.terminationGracePeriod(Duration.ofMinutes(1)).build());
    eventually(() -> assertThat(texts(old.logs())).hasSize(2));
    old.delete();

    SubmittedRun run = runner.submit(spec.command("sh", "-c", MEET).build());

    assertEnds(run, RunState.FINISHED, null);
    assertThat(texts(run.logs())).hasSize(2).containsOnly(addressOfRankZero(run));
    assertThat(Json.textMap(list("v1", "Service").get(0), "spec.selector"))
        .containsValue(Json.text(objectOf(run), "metadata.uid"));
  }

  @Test
  void resumeMakesADeletedServiceAgain() throws Exception {
    SubmittedRun run = runner().submit(suspended().command("sh", "-c", MEET).nodes(2).build());
    delete(path("v1", "Service", nameOf(run)));

    run.resume();

    assertEnds(run, RunState.FINISHED, null);
    run.delete();
    eventually(() -> assertThat(list("v1", "Service")).isEmpty());
  }

  @Test
  void placeholdersAreFilledWithNoShell() throws Exception {
    SubmittedRun run =
        runner()
            .submit(
                script("")
                    .command("echo", "--rank=${node_rank}/${nodes}")
                    .args("${master_addr}:${master_port}", "${other} $(RANK) $$")
                    .nodes(1)
                    .build());

    assertEnds(run, RunState.FINISHED, null);
    assertThat(texts(run.logs()))
        .containsExactly("--rank=0/1 %s-0.%<s:29500 ${other} $(RANK) $$".formatted(nameOf(run)));
  }
}
