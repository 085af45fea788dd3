package dev.launch.k8s.internal.rules;

import dev.launch.Cause;

/** Why a pod cannot start. */
public record StartBlocker(Cause cause, Outlook outlook, String message) {
  /** Most severe first. */
  public enum Outlook {
    /** Fails the run at once. */
    NEVER_HEALS,
    /** Fails the run after the grace period. */
    MAY_HEAL,
    /** Fails the run at the start timeout. */
    WAITS
  }
}
