package dev.launch.k8s.internal.logs;

import dev.launch.RunStatus;
import dev.launch.Subscription;
import dev.launch.k8s.status.internal.Pod;
import java.util.List;

/** What the logs need to know of a run. */
public interface RunPods {
  /** Returns the pods that the cluster holds, oldest first. */
  List<Pod> pods();

  boolean hasEnded();

  RunStatus status();

  /** Calls {@code onChange} after each change, until the result is closed. It must not block. */
  Subscription observe(Runnable onChange);
}
