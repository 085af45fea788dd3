package dev.launch.k8s.internal.tracking;

import dev.launch.Cause;
import dev.launch.LaunchException;
import dev.launch.internal.logs.LogSettings;
import dev.launch.internal.run.StallTimer;
import dev.launch.k8s.internal.api.Refusal;
import dev.launch.k8s.internal.logs.LogProbe;
import dev.launch.k8s.internal.model.Pod;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Predicate;

/** Looks at a run's logs for its {@link StallTimer}. A sidecar's output does not count. */
record StallProbe(TrackedRun run) implements StallTimer.Host {
  private Tracker tracker() {
    return run.scope.tracker;
  }

  @Override
  public long now() {
    return tracker().clock.now();
  }

  @Override
  public Future<?> schedule(long millis, Runnable task) {
    return tracker().clock.schedule(millis, () -> tracker().logReaders().execute(task));
  }

  @Override
  public StallTimer.Reading read(long since, long enough) {
    long lastOutput = 0;
    long logStart = StallTimer.Reading.EMPTY;
    IOException failure = null;
    for (Pod pod : run.pods()) {
      for (Pod.Container container : pod.containers()) {
        boolean counts =
            pod.mainNamed()
                ? container.equals(pod.mainContainer())
                : container.role() == Pod.Role.ORDINARY;
        if (!counts || !container.isRunning() || pod.hasEnded()) {
          continue;
        }
        LogProbe log = new LogProbe(tracker().cluster.api(), pod, container.name());
        try {
          lastOutput = Math.max(lastOutput, lastOutput(log, since));
          long first = log.firstTime();
          logStart = first == 0 ? logStart : Math.max(logStart, first);
        } catch (IOException e) {
          failure = e;
        }
        if (lastOutput > enough) {
          return new StallTimer.Reading(lastOutput, logStart);
        }
      }
    }
    if (failure != null) {
      run.scope.update(
          run,
          evidence -> evidence.warn("The stall timeout does not count while a log cannot be read"));
      throw Refusal.explain("read a log", failure);
    }
    return new StallTimer.Reading(lastOutput, logStart);
  }

  private long lastOutput(LogProbe log, long since) throws IOException {
    LogSettings settings = run.logSettings();
    if (settings.progressPattern() == null) {
      return log.lastTime();
    }
    Predicate<String> isProgress = settings.isProgress();
    AtomicLong latest = new AtomicLong();
    // The last piece alone has its own time. A longer line has only that of its start.
    for (Map<String, String> part :
        List.of(
            Map.of("tailLines", "1"),
            Map.of("sinceTime", Instant.ofEpochSecond(since / 1000).toString()))) {
      if (latest.get() == 0) {
        log.read(
            part,
            log.api().deadlineMillis(),
            (text, time) -> {
              if (isProgress.test(text)) {
                latest.accumulateAndGet(time.toEpochMilli(), Math::max);
              }
            });
      }
    }
    return latest.get();
  }

  @Override
  public void stalled(String message) {
    try {
      // A stale view may lack a pod that is printing.
      if (run.view().isFresh()) {
        run.fail(Cause.STALLED, message);
      }
    } catch (LaunchException e) {
      run.scope.update(
          run,
          evidence ->
              evidence.warn("It has stalled, and cannot be stopped yet. " + e.getMessage()));
    }
  }
}
