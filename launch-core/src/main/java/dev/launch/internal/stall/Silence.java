package dev.launch.internal.stall;

import dev.launch.internal.logs.LogSettings;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * How long a run has been seen to print nothing. It compares our own looks, on our own clock, so no
 * node's clock and no line's time has a part in it. Times are milliseconds.
 *
 * @param since the end of the look that first showed these fingerprints
 * @param until the start of the latest look that showed them
 */
public record Silence(
    long since, long until, @Nullable Map<String, String> fingerprints, boolean hadOutput) {
  static final Silence UNKNOWN = new Silence(0, 0, null, false);

  /**
   * What one look has shown.
   *
   * @param fingerprints a text for each source of output, which is another one after any output
   *     that counts
   * @param hadOutput whether any such output has come so far
   */
  public record Look(Map<String, String> fingerprints, boolean hadOutput) {}

  /** Takes a look that succeeded. Output may have come at any moment of it. */
  Silence after(Look look, long began, long ended) {
    return look.fingerprints().equals(fingerprints)
        ? new Silence(since, began, fingerprints, hadOutput)
        : new Silence(ended, ended, look.fingerprints(), hadOutput || look.hadOutput());
  }

  /** A log that cannot be read is not silence, so the time starts again. */
  Silence afterFailure() {
    return new Silence(0, 0, null, hadOutput);
  }

  long millis() {
    return until - since;
  }

  /** Returns from when a look that shows no change means a stall. */
  long stallsAt(LogSettings settings) {
    return since + (hadOutput ? settings.stallMillis() : settings.firstOutputMillis());
  }

  boolean isStall(LogSettings settings) {
    return until >= stallsAt(settings);
  }
}
