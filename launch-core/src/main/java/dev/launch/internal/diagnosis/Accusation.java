package dev.launch.internal.diagnosis;

import dev.launch.Cause;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** An error, and the pod that it is laid to. */
record Accusation(Suspect suspect, Finding finding) {
  static Accusation of(Suspect suspect, Cause kind, @Nullable Integer rank, String line) {
    return new Accusation(suspect, Finding.own(kind, line, rank, Instant.EPOCH));
  }
}
