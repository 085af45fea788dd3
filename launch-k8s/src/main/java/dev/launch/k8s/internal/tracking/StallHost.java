package dev.launch.k8s.internal.tracking;

import dev.launch.LaunchException;
import dev.launch.internal.stall.Silence;
import dev.launch.internal.stall.StallTimer;
import dev.launch.k8s.internal.api.Refusal;
import dev.launch.k8s.internal.inspect.RunOutput;
import java.io.IOException;
import java.util.concurrent.Future;

/** Gives a run's {@link StallTimer} its threads and its looks, and stops the run for it. */
record StallHost(TrackedRun run) implements StallTimer.Host {
  private Tracker tracker() {
    return run.scope.tracker;
  }

  @Override
  public Future<?> schedule(long millis, Runnable task) {
    return tracker().clock.schedule(millis, () -> tracker().logReaders().execute(task));
  }

  private void warn(String warning) {
    run.scope.update(run, evidence -> evidence.warn(warning));
  }

  @Override
  public StallTimer.Probe newProbe() {
    RunOutput output = new RunOutput(tracker().cluster.api(), run.logSettings());
    return new StallTimer.Probe() {
      @Override
      public Silence.Look look() {
        try {
          return output.look(run.pods());
        } catch (IOException e) {
          // A pod that has just ended or gone has no log, and that is no news.
          if (Refusal.code(e) != 404 && Refusal.code(e) != 400) {
            warn("The stall timeout does not count while a log cannot be read");
          }
          throw Refusal.explain("read a log", e);
        }
      }

      @Override
      public void stalled(String message) {
        try {
          // A stale view may lack a pod that is printing.
          if (run.view().isFresh()) {
            tracker().steps.stall(run, message + output.unseen());
          }
        } catch (LaunchException e) {
          warn("It has stalled, and cannot be stopped yet. " + e.getMessage());
        }
      }

      @Override
      public void close() {
        output.close();
      }
    };
  }
}
