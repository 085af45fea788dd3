package dev.launch.internal.worker;

import dev.launch.agent.Agent;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps one of an agent's loops going while the queue fails, and logs each problem once. */
final class Outage {
  private static final Logger log = LoggerFactory.getLogger(Agent.class);

  private final String work;
  private String problem = "";

  Outage(String work) {
    this.work = work;
  }

  /** Returns false if the call has failed. */
  boolean survive(Runnable call) {
    try {
      call.run();
      if (!problem.isEmpty()) {
        log.info("The agent can {} again", work);
      }
      problem = "";
    } catch (RuntimeException | Error e) {
      if (!problem.equals(e.toString())) {
        log.warn("The agent cannot {}, and will keep trying", work, e);
      }
      problem = e.toString();
    }
    return problem.isEmpty();
  }
}
