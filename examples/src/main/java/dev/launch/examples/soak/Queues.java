package dev.launch.examples.soak;

import dev.launch.agent.Limit;
import dev.launch.agent.RunQueue;

/** The soak's queues, and their limits. */
final class Queues {
  static final String LABEL = "soak-queue";
  static final String BY_RUNS = "by-runs";
  static final String BY_CPU = "by-cpu";
  static final String TRIALS = "trials";
  static final int MAX_RUNS = 24;
  static final int MAX_PODS = 24;

  private Queues() {}

  static void setLimits(RunQueue queue) {
    queue.setLimit(BY_RUNS, Limit.none().runs(MAX_RUNS));
    queue.setLimit(BY_CPU, Limit.none().resource("cpu", 10 * MAX_PODS + "m"));
  }
}
