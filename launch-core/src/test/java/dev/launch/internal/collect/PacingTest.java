package dev.launch.internal.collect;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.launch.LogLine;
import java.time.Instant;
import org.junit.jupiter.api.Test;

class PacingTest {
  private final Pacing pacing = new Pacing(nanos(1000));

  private static long nanos(long millis) {
    return MILLISECONDS.toNanos(millis);
  }

  private static LogLine line(long printedAt, int chars) {
    return LogLine.builder(Instant.ofEpochMilli(printedAt), "x".repeat(chars)).build();
  }

  private boolean restsAfter(long printedAt, long readAt, int chars) {
    return pacing.mayRestAfter(line(printedAt, chars), nanos(readAt));
  }

  @Test
  void theFirstIntervalHasNoRest() {
    assertThat(restsAfter(0, 0, 80)).isFalse();
    assertThat(restsAfter(999, 999, 80)).isFalse();
    assertThat(restsAfter(1000, 1000, 80)).isTrue();
  }

  @Test
  void aLoudRunHasNoRestForFiveIntervals() {
    assertThat(restsAfter(0, 0, 20_000)).isFalse();
    assertThat(restsAfter(4999, 4999, 80)).isFalse();
    assertThat(restsAfter(5000, 5000, 80)).isTrue();
  }

  @Test
  void theLinesOfOneRestDoNotWaitThroughAnotherHoweverSlowlyTheyCome() {
    assertThat(restsAfter(0, 0, 80)).isFalse();
    pacing.rested(line(1000, 80), nanos(1000), nanos(2000));

    assertThat(restsAfter(1999, 3000, 80)).isFalse();
    assertThat(restsAfter(2000, 3000, 80)).isTrue();
  }
}
