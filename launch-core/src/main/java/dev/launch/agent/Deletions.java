package dev.launch.agent;

import dev.launch.LaunchException;
import dev.launch.SubmittedRun;
import dev.launch.internal.util.Failures;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Deletes one runner's ended runs, and tries again after passing trouble. Thread-safe. */
final class Deletions {
  private static final Logger log = LoggerFactory.getLogger(Agent.class);

  private final Queue<SubmittedRun> putOff = new ConcurrentLinkedQueue<>();
  private final AtomicBoolean retrying = new AtomicBoolean();

  /** Returns false if it is put off. */
  boolean delete(SubmittedRun run) {
    try {
      run.delete();
    } catch (LaunchException e) {
      if (Failures.isInconclusive(e)) {
        putOff.add(run);
        return false;
      }
      log.warn("Run '{}' is left behind. {}", run.id(), e.getMessage());
    }
    return true;
  }

  /** Has a worker delete the runs that were put off, until one is put off again. */
  void retry(Executor workers) {
    if (!putOff.isEmpty() && retrying.compareAndSet(false, true)) {
      workers.execute(
          () -> {
            try {
              SubmittedRun next = putOff.poll();
              while (next != null && delete(next)) {
                next = putOff.poll();
              }
            } finally {
              retrying.set(false);
            }
          });
    }
  }
}
