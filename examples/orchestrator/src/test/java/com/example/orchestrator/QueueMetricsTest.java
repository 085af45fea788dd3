package com.example.orchestrator;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.launch.RunSpec;
import dev.launch.RunState;
import dev.launch.Runner;
import dev.launch.agent.Agent;
import dev.launch.agent.RunQueue;
import dev.launch.testing.FakeRunner;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(60)
class QueueMetricsTest {
  @Test
  void exportsDepthWaitingTimeAndRetries() throws Exception {
    MeterRegistry registry = new SimpleMeterRegistry();
    RunQueue queue = RunQueue.inMemory();
    try (QueueMetrics metrics = new QueueMetrics(queue, "default", registry);
        Runner runner =
            FakeRunner.create()
                .onSubmit(
                    run ->
                        run.become(
                            run.id().endsWith("/3") ? RunState.FINISHED : RunState.PREEMPTED))) {
      queue.enqueue(RunSpec.builder().id("train").image("busybox:1.36").build());
      assertEquals(1, registry.get("launch.queue.depth").gauge().value());

      try (Agent agent =
          Agent.builder(queue)
              .runner(runner)
              .retryBackoff(Duration.ofMillis(1), Duration.ofMillis(1))
              .start()) {
        queue.await("train", Duration.ofMinutes(1));
      }
      while (registry.get("launch.queue.retries").counter().count() < 2) {
        Thread.sleep(10);
      }
      assertEquals(2, registry.get("launch.queue.retries").counter().count());
      assertEquals(1, registry.get("launch.queue.waiting.time").timer().count());
      assertEquals(0, registry.get("launch.queue.depth").gauge().value());
    }
  }
}
