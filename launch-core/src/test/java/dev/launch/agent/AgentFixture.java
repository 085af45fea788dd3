package dev.launch.agent;

import static dev.launch.support.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.launch.Cause;
import dev.launch.RunSpec;
import dev.launch.RunState;
import dev.launch.RunStatus;
import dev.launch.internal.item.Effect;
import dev.launch.internal.item.Item;
import dev.launch.internal.store.Leases;
import dev.launch.support.Eventually;
import dev.launch.sweep.SearchSpace;
import dev.launch.sweep.SearchStrategy;
import dev.launch.sweep.SweepSpec;
import dev.launch.sweep.Sweeps;
import dev.launch.testing.FakeRun;
import dev.launch.testing.FakeRunner;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/** A queue, a fake runner, and ways to start agents and sweeps on them. */
public abstract class AgentFixture {
  protected static final RunStatus PREEMPTED =
      RunStatus.builder(RunState.PREEMPTED)
          .cause(Cause.EVICTED)
          .warnings(List.of("careful"))
          .build();

  protected final FakeRunner runner = FakeRunner.create();
  protected final List<AutoCloseable> opened = new ArrayList<>();
  protected RunQueue queue;

  protected RunQueue newQueue() throws Exception {
    return RunQueue.inMemory();
  }

  @BeforeEach
  protected void open() throws Exception {
    queue = newQueue();
  }

  @AfterEach
  protected void close() throws Exception {
    for (AutoCloseable resource : opened) {
      resource.close();
    }
    runner.close();
  }

  protected Agent start(UnaryOperator<Agent.Builder> settings) {
    Agent agent =
        settings
            .apply(
                Agent.builder(queue)
                    .runner(runner)
                    .pollInterval(Duration.ofMillis(20))
                    .retryBackoff(Duration.ofMillis(1), Duration.ofMillis(5)))
            .start();
    opened.add(agent);
    return agent;
  }

  protected static RunSpec spec(String id) {
    return RunSpec.builder().id(id).image("i").build();
  }

  protected QueueItem ended(String id, ItemState state) throws Exception {
    QueueItem item = queue.await(id, Eventually.PATIENCE);
    assertThat(item.state()).as(item.toString()).isEqualTo(state);
    return item;
  }

  protected FakeRun submitted(String id) {
    eventually(() -> assertThat(queue.item(id).orElseThrow().runRef()).isPresent());
    return (FakeRun)
        runner.attach(queue.item(id).orElseThrow().runRef().orElseThrow()).orElseThrow();
  }

  protected Sweeps sweeps(int max) {
    Sweeps sweeps = Sweeps.builder(queue).maxSweeps(max).build();
    opened.add(sweeps);
    return sweeps;
  }

  protected static SweepSpec.Builder grid(String id, int trials) {
    return SweepSpec.builder(
        id,
        RunSpec.builder().image("i").args("${args_no_equals}").build(),
        SearchStrategy.grid(SearchSpace.builder().integer("n", 1, trials).build()));
  }

  protected <T extends AutoCloseable> T closing(T resource) {
    opened.add(0, resource);
    return resource;
  }

  /** Takes an item as an agent would that then dies or freezes. */
  Item claim(String name, Duration lease) {
    Set<String> runners = Set.of("default");
    return queue
        .store
        .leases()
        .claim(Map.of(name, 1), 1, new Leases.Runners(runners, runners, runners), lease)
        .items()
        .get(0)
        .item();
  }

  /** Ends a lease with this item, and returns whether the store took that. */
  boolean release(Item item) {
    Leases.Write write = new Leases.Write(item, null, new Effect.Release(Duration.ZERO, null));
    return !queue
        .store
        .leases()
        .write(List.of(write), List.of(), List.of(), Duration.ZERO)
        .isEmpty();
  }

  Item stored(String id) {
    return item(id).item;
  }

  protected QueueItem item(String id) {
    return queue.item(id).orElseThrow();
  }

  /** Returns once the agent has been through two whole polls. */
  protected static void awaitPolls(Agent agent) {
    for (int poll = 0; poll < 3; poll++) {
      Instant beat = agent.heartbeat();
      eventually(() -> assertThat(agent.heartbeat()).isAfter(beat.plusMillis(20)));
    }
  }
}
