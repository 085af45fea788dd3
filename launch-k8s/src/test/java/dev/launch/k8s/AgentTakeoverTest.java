package dev.launch.k8s;

import static dev.launch.support.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.launch.Runner;
import dev.launch.agent.Agent;
import dev.launch.agent.ItemState;
import dev.launch.agent.RunQueue;
import dev.launch.support.Jvms;
import dev.launch.support.TestPostgres;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class AgentTakeoverTest extends ClusterFixture {
  static Agent start(Runner runner, String url) {
    return Agent.builder(RunQueue.postgres(TestPostgres.dataSource(url)))
        .runner(runner)
        .maxRuns(3)
        .lease(Duration.ofSeconds(5))
        .start();
  }

  static final class Doomed {
    public static void main(String[] args) throws Exception {
      start(KubernetesRunner.builder().kubeconfig(Path.of(args[0])).build(), args[1]);
      System.in.readAllBytes();
    }
  }

  @Test
  void everyItemRunsOnceThoughAnAgentIsKilled() throws Exception {
    String url = closing(new TestPostgres()).newSchema();
    RunQueue queue = RunQueue.postgres(TestPostgres.dataSource(url));
    List<String> ids =
        IntStream.range(0, 8).mapToObj(index -> queue.enqueue(gated("true").build()).id()).toList();
    Process doomed = Jvms.start(Doomed.class, roleKubeconfig().toString(), url);
    closing(doomed::destroyForcibly);
    closing(start(runner(), url));
    eventually(() -> assertThat(jobs()).hasSize(6));
    doomed.destroyForcibly().waitFor();
    release();

    for (String id : ids) {
      assertThat(queue.await(id, PATIENCE))
          .matches(item -> item.state() == ItemState.FINISHED && item.attempt() == 1);
    }
    assertThat(jobs()).hasSize(8);
    assertThat(pods()).hasSize(8);
  }
}
