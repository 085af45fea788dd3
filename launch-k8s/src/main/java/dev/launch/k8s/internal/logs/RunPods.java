package dev.launch.k8s.internal.logs;

import dev.launch.RunStatus;
import dev.launch.Subscription;
import dev.launch.k8s.internal.model.Pod;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What the logs need to know of a run. */
public interface RunPods {
  /** Returns the pods that the cluster holds, oldest first. */
  List<Pod> pods();

  /** Returns one of them, or null if it has gone. */
  @Nullable Pod pod(String uid);

  /** Returns the pods that ran and have been deleted, as they were last seen. */
  List<Pod> deletedPods();

  boolean hasEnded();

  RunStatus status();

  /** Calls {@code onChange} after each change, until the result is closed. It must not block. */
  Subscription observe(Runnable onChange);

  /**
   * Notes when a log's first line was written, and returns the earliest that any reader has noted
   * for this run of a container.
   */
  Instant earliestLine(String containerRun, Instant seen);
}
