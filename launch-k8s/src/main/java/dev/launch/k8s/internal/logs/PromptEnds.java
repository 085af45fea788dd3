package dev.launch.k8s.internal.logs;

import java.time.Duration;

/**
 * Detects from log requests that a container has stopped, seconds before the pod's status says so.
 * The kubelet ends a request to follow a stopped container at once. So does a cut on the way from
 * the kubelet, which is why it takes two. Not thread-safe.
 */
final class PromptEnds {
  private static final Duration PROMPT = Duration.ofSeconds(2);

  private int count;

  /**
   * Notes a request that has ended or failed.
   *
   * @param cameToItsEnd whether it was to follow a container that cannot restart, and its answer
   *     ended with the last line that is known
   */
  void add(Duration took, boolean hadNewLines, boolean cameToItsEnd) {
    if (hadNewLines || took.compareTo(PROMPT) >= 0) {
      count = 0;
    } else if (cameToItsEnd) {
      count++;
    }
  }

  /** Forgets the requests so far, which were about another run of the container. */
  void clear() {
    count = 0;
  }

  boolean showThatItStopped() {
    return count >= 2;
  }
}
