package dev.launch.k8s;

import dev.launch.LaunchException;

/**
 * A check of every run before anything of it is sent. Yours to implement; it must be thread-safe. A
 * submit whose name proves to be taken is checked again under its new one.
 */
@FunctionalInterface
public interface Policy {
  /**
   * Returns if the run is allowed.
   *
   * @throws LaunchException to refuse it, usually with the reason {@code FORBIDDEN}
   */
  void check(RenderedRun run);
}
