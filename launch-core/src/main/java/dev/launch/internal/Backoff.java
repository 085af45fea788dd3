package dev.launch.internal;

/**
 * Tells launch-k8s 0.1.0 that it does not fit this jar. That release checks no version, and this is
 * the first class of ours that it loads.
 */
public final class Backoff {
  public Backoff(long firstMillis, long capMillis) {
    throw new LinkageError(
        "launch-k8s and launch-core must be of one release, but launch-k8s is an earlier one. Depend on launch-k8s alone, which brings its own launch-core");
  }
}
