package dev.launch.internal.worker;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.launch.RunRef;
import dev.launch.SubmittedRun;
import dev.launch.agent.Agent;
import dev.launch.internal.errors.Failures;
import java.time.Duration;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Deletes the runs of stored duties. One that this agent does not finish passes to any other. */
final class Deletions {
  private static final Logger log = LoggerFactory.getLogger(Agent.class);

  private final Writer writer;
  private final AtomicReference<String> lastProblem = new AtomicReference<>("");

  @GuardedBy("this")
  private final Set<String> underWay = new HashSet<>();

  Deletions(Writer writer) {
    this.writer = writer;
  }

  /** Takes the run too if it is at hand, which spares looking it up. */
  synchronized void start(String ref, RunnerLane lane, @Nullable SubmittedRun run) {
    if (underWay.add(ref)) {
      lane.workers.execute(() -> ended(ref, delete(ref, lane, run)));
    }
  }

  /** Returns false if it is to be tried again, which it is when the duty's lease has run out. */
  private boolean delete(String ref, RunnerLane lane, @Nullable SubmittedRun run) {
    try {
      Optional.ofNullable(run)
          .or(() -> lane.runner.attach(RunRef.parse(ref)))
          .ifPresent(SubmittedRun::delete);
    } catch (RuntimeException | Error e) {
      if (Failures.isInconclusive(e)) {
        String problem = Failures.describe(e);
        if (!problem.equals(lastProblem.getAndSet(problem))) {
          log.warn("Run '{}' will be deleted later. {}", ref, problem);
        }
        return false;
      }
      log.warn("Run '{}' is left behind. {}", ref, Failures.describe(e));
    }
    return true;
  }

  private synchronized void ended(String ref, boolean isDone) {
    underWay.remove(ref);
    if (isDone) {
      writer.dutyEnded(ref, true);
    }
    notifyAll();
  }

  /** Waits for those under way, and then gives up the rest. */
  synchronized void finish(Duration patience) {
    long deadline = System.nanoTime() + patience.toNanos();
    try {
      while (!underWay.isEmpty() && deadline - System.nanoTime() > 0) {
        NANOSECONDS.timedWait(this, deadline - System.nanoTime());
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    underWay.forEach(ref -> writer.dutyEnded(ref, false));
  }
}
