package dev.launch.internal.collect;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.launch.PodSummary;
import dev.launch.RunStatus;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;

/**
 * Chooses the pods of one run to follow: all, or beyond the agent's limit the first. Thread-safe.
 */
final class FollowedPods {
  private final Semaphore furtherPods;

  @GuardedBy("this")
  private int held;

  @GuardedBy("this")
  private boolean closed;

  private volatile @Nullable String only;

  FollowedPods(Semaphore furtherPods) {
    this.furtherPods = furtherPods;
  }

  /** Returns the one pod to follow, or null for all. */
  @Nullable String only() {
    return only;
  }

  /** Takes the run's pods as they are now, and returns whether the choice has changed. */
  synchronized boolean update(RunStatus status) {
    boolean isOver = closed || status.state().isFinal();
    List<String> going =
        status.pods().stream()
            .filter(pod -> !isOver && (pod.isRunning() || UnreadPods.isPending(pod)))
            .map(PodSummary::name)
            .toList();
    int wanted = Math.max(0, going.size() - 1);
    boolean fits = wanted <= held || furtherPods.tryAcquire(wanted - held);
    int kept = fits ? wanted : 0;
    furtherPods.release(Math.max(0, held - kept));
    held = kept;
    String before = only;
    only = fits ? null : Collections.min(going);
    return !Objects.equals(before, only);
  }

  synchronized void close() {
    closed = true;
    furtherPods.release(held);
    held = 0;
  }
}
