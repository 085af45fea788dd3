package dev.launch.k8s.internal.tracking;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.launch.internal.concurrent.Threads;
import dev.launch.internal.diagnosis.ErrorPatterns;
import dev.launch.internal.diagnosis.PodLog;
import dev.launch.internal.diagnosis.Suspect;
import dev.launch.internal.errors.Failures;
import dev.launch.internal.logs.LogSettings;
import dev.launch.k8s.internal.api.Refusal;
import dev.launch.k8s.internal.logs.LogProbe;
import dev.launch.k8s.internal.model.Pod;
import dev.launch.k8s.internal.rules.PodFailure;
import dev.launch.k8s.internal.rules.PodHistory;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The ends of the logs of a run that is failing. They are read at the first sign of that, since a
 * controller then deletes the other pods with their logs. Thread-safe.
 */
final class LastLogs {
  private static final long READ_MILLIS = 10_000;

  /** A pod that is being stopped has usually said all by then. */
  private static final long FOLLOW_MILLIS = 60_000;

  private static final long LONGEST_WAIT_MILLIS = 30_000;

  /**
   * One request. {@code whole} tells whether it read on to the end of a container that had ended.
   */
  private record Read(
      PodLog log, int restarts, boolean whole, CompletableFuture<Boolean> succeeded) {}

  private final Tracker tracker;
  private final ErrorPatterns patterns;

  /** The latest request for each pod, by UID. */
  private final Map<String, Read> reads = new ConcurrentHashMap<>();

  LastLogs(Tracker tracker, LogSettings settings) {
    this.tracker = tracker;
    patterns = new ErrorPatterns(settings);
  }

  /**
   * Starts to read those that have not been read since their last start. It follows those that
   * still run, since the culprit may speak after its victims. It does not block.
   */
  void capture(List<PodHistory> pods) {
    reads
        .keySet()
        .retainAll(pods.stream().map(history -> history.pod().uid()).collect(Collectors.toSet()));
    for (PodHistory history : pods) {
      Pod pod = history.pod();
      Read earlier = reads.get(pod.uid());
      boolean current =
          earlier != null
              && earlier.restarts() == pod.mainContainer().restarts()
              && (earlier.whole() || !earlier.succeeded().isDone());
      if (history.hasRun() && !history.gone() && !current) {
        reads.put(
            pod.uid(),
            start(
                pod,
                pod.mainContainer().name(),
                false,
                pod.isMainRunning() && tracker.logFollowers.tryAcquire()));
      }
    }
  }

  private Read start(Pod pod, String container, boolean previous, boolean follow) {
    Read read =
        new Read(
            new PodLog(patterns),
            pod.mainContainer().restarts(),
            !pod.isMainRunning(),
            new CompletableFuture<>());
    Runnable request =
        () -> {
          AtomicBoolean any = new AtomicBoolean();
          // Matching waits until all is read, so that on a busy host it takes none of the request's
          // time.
          List<Map.Entry<String, Instant>> unmatched = new ArrayList<>();
          boolean succeeded = false;
          try {
            new LogProbe(tracker.cluster.api(), pod, container)
                .read(
                    Map.of(
                        "tailLines",
                        "" + PodLog.LINES,
                        "previous",
                        "" + previous,
                        "follow",
                        "" + follow),
                    follow ? FOLLOW_MILLIS : READ_MILLIS,
                    (text, time) -> {
                      any.set(true);
                      if (follow) {
                        read.log().accept(text, time);
                      } else {
                        unmatched.add(Map.entry(PodLog.shorten(text), time));
                      }
                    });
            unmatched.forEach(line -> read.log().accept(line.getKey(), line.getValue()));
            succeeded = true;
          } catch (IOException e) {
            succeeded = follow && any.get();
            if (Refusal.code(e) == 403) {
              tracker.warnOnce(
                  "pods/log",
                  "Failures will show only termination messages, without the right to get pods/log");
            }
          } finally {
            tracker.logFollowers.release(follow ? 1 : 0);
            read.succeeded().complete(succeeded);
          }
        };
    if (follow) {
      Threads.start("last-log", request);
    } else {
      tracker.logReaders().execute(request);
    }
    return read;
  }

  /**
   * Reads what is still missing, and returns the pods that have run. Trouble with logs must neither
   * change a verdict nor delay it for long.
   */
  List<Suspect> suspects(List<PodHistory> pods, PodFailure.@Nullable Source culprit) {
    Map<PodHistory, List<Read>> candidates = new LinkedHashMap<>();
    for (PodHistory history : pods) {
      Pod pod = history.pod();
      boolean named = culprit != null && culprit.pod().equals(pod.name());
      boolean previous = named && requireNonNull(culprit).previous();
      String container = named ? requireNonNull(culprit).container() : pod.mainContainer().name();
      Read earlier =
          previous || !container.equals(pod.mainContainer().name()) ? null : reads.get(pod.uid());
      if (named || history.hasRun()) {
        boolean enough =
            history.gone()
                || (earlier != null
                    && earlier.whole()
                    && earlier.restarts() == pod.mainContainer().restarts()
                    && earlier.succeeded().getNow(true));
        candidates.put(
            history,
            Stream.of(enough ? null : start(pod, container, previous, false), earlier)
                .filter(Objects::nonNull)
                .toList());
      }
    }
    long deadline = System.nanoTime() + MILLISECONDS.toNanos(LONGEST_WAIT_MILLIS);
    List<Suspect> suspects = new ArrayList<>();
    candidates.forEach(
        (history, tries) -> {
          Pod pod = history.pod();
          Pod.Exit exit = pod.mainContainer().exit();
          boolean own =
              exit != null
                  && history.order() != PodHistory.Order.REMOVED_FIRST
                  && (history.order() == PodHistory.Order.ENDED_FIRST || !pod.isBeingRemoved());
          suspects.add(
              new Suspect(
                  pod.name(),
                  pod.node().isEmpty() ? null : pod.node(),
                  tries.stream()
                      .filter(read -> succeeds(read, deadline))
                      .map(Read::log)
                      .findFirst()
                      .orElse(null),
                  own ? Integer.valueOf(requireNonNull(exit).code()) : null,
                  exit != null && exit.ranOutOfMemory()));
        });
    return suspects;
  }

  private static boolean succeeds(Read read, long deadline) {
    try {
      return read.succeeded().get(Math.max(0, deadline - System.nanoTime()), NANOSECONDS);
    } catch (ExecutionException | TimeoutException e) {
      return false;
    } catch (InterruptedException e) {
      throw Failures.interrupted(e);
    }
  }
}
