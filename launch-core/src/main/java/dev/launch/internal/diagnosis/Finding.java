package dev.launch.internal.diagnosis;

import dev.launch.Cause;
import java.time.Instant;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * An error that one process has printed.
 *
 * @param kind null if the process is a victim of another's fault
 * @param raised whether it is an exception, and not only a line that was logged
 */
record Finding(
    @Nullable Cause kind,
    boolean timedOut,
    boolean raised,
    String line,
    @Nullable Integer rank,
    Instant time) {
  static Finding own(Cause kind, String line, @Nullable Integer rank, Instant time) {
    return new Finding(kind, false, false, line, rank, time);
  }

  boolean isVictim() {
    return kind == null;
  }

  /**
   * Returns whether it names a fault that a victim's program would hardly run into for want of a
   * peer.
   */
  boolean isSpecific() {
    return kind != null
        && !Set.of(Cause.PROGRAM_ERROR, Cause.KILLED, Cause.NETWORK, Cause.UNRESPONSIVE)
            .contains(kind);
  }

  Finding withRank(@Nullable Integer known) {
    return rank != null ? this : new Finding(kind, timedOut, raised, line, known, time);
  }
}
