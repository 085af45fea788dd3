package dev.launch.internal.run;

import static org.assertj.core.api.Assertions.assertThat;

import dev.launch.internal.logs.LogSettings;
import dev.launch.internal.util.Failures;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.function.LongFunction;
import org.junit.jupiter.api.Test;

class StallTimerTest {
  private static final long MINUTE = 60_000;

  private final TreeMap<Long, FutureTask<?>> tasks = new TreeMap<>();
  private long now = MINUTE;
  private long stalledAt;
  private int reads;
  private LongFunction<StallTimer.Reading> log;

  private final StallTimer timer =
      new StallTimer(
          new LogSettings(10 * MINUTE, 30 * MINUTE, null, List.of(), Map.of()),
          new StallTimer.Host() {
            @Override
            public long now() {
              return now;
            }

            @Override
            public Future<?> schedule(long millis, Runnable task) {
              tasks.put(now + millis, new FutureTask<>(task, null));
              return tasks.get(now + millis);
            }

            @Override
            public StallTimer.Reading read(long since, long enough) {
              reads++;
              return log.apply(now / MINUTE);
            }

            @Override
            public void stalled(String message) {
              stalledAt = now / MINUTE;
              timer.runningSince(0);
            }
          });

  /** Returns the minute at which a run that started in minute 1 is ended. */
  private long stallOf(LongFunction<StallTimer.Reading> byMinute) {
    log = byMinute;
    timer.runningSince(now);
    while (!tasks.isEmpty()) {
      now = tasks.firstKey();
      tasks.pollFirstEntry().getValue().run();
    }
    return stalledAt;
  }

  private static StallTimer.Reading printedUntil(long last, long minute) {
    return new StallTimer.Reading(Math.min(last, minute) * MINUTE, MINUTE);
  }

  @Test
  void theFirstOutputHasItsOwnLimit() {
    assertThat(stallOf(minute -> new StallTimer.Reading(0, StallTimer.Reading.EMPTY)))
        .isEqualTo(31);
  }

  @Test
  void theTimeCountsFromTheLastOutputAndTheLogIsReadOnlyWhenDue() {
    assertThat(stallOf(minute -> printedUntil(100, minute))).isEqualTo(110);
    assertThat(reads).isLessThan(14);
  }

  @Test
  void aLogThatWasRotatedEmptyGetsTheTimeAgain() {
    assertThat(
            stallOf(
                minute ->
                    minute < 15
                        ? printedUntil(15, minute)
                        : new StallTimer.Reading(0, StallTimer.Reading.EMPTY)))
        .isEqualTo(26);
  }

  @Test
  void theTimeDoesNotCountWhileTheLogCannotBeRead() {
    assertThat(
            stallOf(
                minute -> {
                  if (minute < 60) {
                    throw Failures.closed();
                  }
                  return printedUntil(2, minute);
                }))
        .isEqualTo(69);
  }
}
