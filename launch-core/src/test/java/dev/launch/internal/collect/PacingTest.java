package dev.launch.internal.collect;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.launch.LogLine;
import java.time.Instant;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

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
    assertThat(restsAfter(1000, 1000, 80)).isTrue();
    pacing.rested(nanos(2000));

    assertThat(restsAfter(1999, 3000, 80)).isFalse();
    assertThat(restsAfter(2000, 3000, 80)).isTrue();
  }

  @ParameterizedTest
  @ValueSource(longs = {0, -3_600_000, 3_600_000})
  void delaysDoNotAddUpWhateverTheNodesClockSays(long skew) {
    long now = 0;
    long latest = 0;
    int rests = 0;
    for (long printed = 0; printed < 60_000; printed += 100) {
      now = Math.max(now, printed);
      latest = Math.max(latest, now - printed);
      if (restsAfter(printed + skew, now, 80)) {
        rests++;
        pacing.rested(nanos(now + 1000));
        now += 1200; // on a busy machine, the reader gets a core 200 ms after its rest
      }
    }

    assertThat(latest).isLessThanOrEqualTo(1500);
    assertThat(rests).isGreaterThan(40);
  }

  @Test
  void aRunOnANodeWhoseClockIsSlowStillRestsAfterADay() {
    assertThat(restsAfter(0, 0, 80)).isFalse();
    long day = 86_400_000;
    long slowBy = 4000;
    assertThat(restsAfter(day - slowBy, day, 80)).isTrue();
    pacing.rested(nanos(day + 1000));

    assertThat(restsAfter(day + 1100 - slowBy, day + 1100, 80)).isTrue();
  }
}
