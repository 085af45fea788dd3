package dev.launch.internal.metrics;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What one line, or one state of a progress bar, has reported. The names are a stored format.
 *
 * @param nanos when it was printed, since the epoch
 * @param restart which run of its container printed it. 0.2.0 did not store that
 * @param redrawn whether its values replace any that its pod has just reported for the same step
 */
public record PrintedReport(
    long nanos,
    String pod,
    @Nullable Integer restart,
    @Nullable Long step,
    boolean redrawn,
    Map<String, Double> values,
    Map<String, String> outputs) {

  /** Returns the time in nanoseconds since the epoch, or the nearest that fits. */
  public static long nanosOf(Instant time) {
    return NANOSECONDS.convert(Duration.between(Instant.EPOCH, time));
  }

  public PrintedReport withoutOutputs() {
    return new PrintedReport(nanos, pod, restart, step, redrawn, values, Map.of());
  }
}
