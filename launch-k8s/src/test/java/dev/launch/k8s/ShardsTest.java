package dev.launch.k8s;

import static org.assertj.core.api.Assertions.assertThat;

import dev.launch.Metrics;
import dev.launch.RunSpec;
import dev.launch.RunState;
import dev.launch.Runner;
import dev.launch.agent.Agent;
import dev.launch.agent.QueueItem;
import dev.launch.agent.RunQueue;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;

class ShardsTest extends ClusterFixture {
  @Test
  void theVerdictCountsTheShardsAndNamesEachThatFailed() throws Exception {
    String script =
        "i=$JOB_COMPLETION_INDEX; echo \"launch-report: {'last': 'shard $i'}\"; sleep 1; [ $i != 1 -a $i != 4 ] || { echo ValueError: bad shard $i; exit 1; }";
    RunSpec spec =
        script(script)
            .id("x")
            .manifest(
                "{apiVersion: batch/v1, kind: Job, spec: {completions: 5, parallelism: 1, completionMode: Indexed, backoffLimitPerIndex: 0, template: {}}}")
            .build();
    RunQueue queue = RunQueue.inMemory();
    Runner runner = runner();
    List<RunState> states = new CopyOnWriteArrayList<>();
    closing(runner.monitor().subscribe((run, status) -> states.add(status.state())));
    closing(Agent.builder(queue).runner(runner).start());

    QueueItem item = queue.await(queue.enqueue(spec).id(), PATIENCE);

    assertThat(item.failure().orElseThrow().message())
        .contains("3 of 5 shards", "failed: 1, 4", "bad shard 1", "bad shard 4");
    assertThat(states.subList(states.indexOf(RunState.RUNNING), states.size()))
        .doesNotContain(RunState.STARTING);
    assertThat(List.of(queue.metrics("x"), runner.attach("x/1").orElseThrow().metrics()))
        .map(Metrics::outputs)
        .containsOnly(Map.of("last", "shard 3"));
  }
}
