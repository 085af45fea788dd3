package dev.launch.internal.store;

import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What an agent says of itself. The names are a stored format. */
public record Heartbeat(List<String> queues, int heldItems, Map<String, RunnerHealth> runners) {
  /** A runner with no problem is healthy. One that only cannot watch its runs is not paused. */
  public record RunnerHealth(@Nullable String problem, long since, boolean paused) {}

  /** Returns why live agents leave the items of a queue and runner waiting, or an empty text. */
  public static String problemOf(List<Heartbeat> alive, String queue, String runner) {
    List<Heartbeat> agents = alive.stream().filter(agent -> agent.queues.contains(queue)).toList();
    List<RunnerHealth> healths =
        agents.stream().flatMap(agent -> Stream.ofNullable(agent.runners.get(runner))).toList();
    if (healths.isEmpty() && !agents.isEmpty()) {
      return "An agent of this queue has no runner '%s', only %s. The item waits for one that has"
          .formatted(runner, agents.get(0).runners.keySet());
    }
    return healths.stream()
        .filter(RunnerHealth::paused)
        .flatMap(health -> Stream.ofNullable(health.problem()))
        .findFirst()
        .orElse("");
  }
}
