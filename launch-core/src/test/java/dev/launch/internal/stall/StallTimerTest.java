package dev.launch.internal.stall;

import static org.assertj.core.api.Assertions.assertThat;

import dev.launch.internal.errors.Failures;
import dev.launch.internal.logs.LogSettings;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Random;
import java.util.TreeSet;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.function.LongPredicate;
import java.util.function.LongSupplier;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class StallTimerTest {
  private static final long MINUTE = 60_000;
  private static final LogSettings SETTINGS =
      new LogSettings(8 * MINUTE, 30 * MINUTE, null, List.of(), Map.of());

  /** A run that prints at given times, and a runner whose looks may be slow, late or in vain. */
  private static final class World implements StallTimer.Host, StallTimer.Probe {
    final NavigableSet<Long> prints = new TreeSet<>();
    final StallTimer timer = new StallTimer(SETTINGS, this);
    LongSupplier delays = () -> 0;
    LongPredicate isUnreadable = time -> false;
    long now;
    long lookedAt;
    long stalledAt = -1;
    private FutureTask<?> next;
    private long nextAt;

    @Override
    public long now() {
      return now;
    }

    @Override
    public Future<?> schedule(long millis, Runnable task) {
      next = new FutureTask<>(task, null);
      nextAt = now + millis + delays.getAsLong();
      return next;
    }

    @Override
    public StallTimer.Probe newProbe() {
      return this;
    }

    @Override
    public Silence.Look look() {
      now += delays.getAsLong();
      lookedAt = now;
      now += delays.getAsLong();
      if (isUnreadable.test(lookedAt)) {
        throw Failures.closed();
      }
      return new Silence.Look(
          Map.of("log", "" + prints.floor(lookedAt)), prints.floor(lookedAt) != null);
    }

    @Override
    public void stalled(String message) {
      stalledAt = now;
      timer.runningSince(0);
    }

    long minuteOfStall() {
      timer.runningSince(1);
      while (stalledAt < 0) {
        now = nextAt;
        next.run();
      }
      return stalledAt / MINUTE;
    }
  }

  private final World world = new World();

  @Test
  void theFirstOutputHasItsOwnLimit() {
    assertThat(world.minuteOfStall()).isEqualTo(30);
  }

  @Test
  void theTimeCountsFromTheLastOutput() {
    LongStream.rangeClosed(1, 100).forEach(minute -> world.prints.add(minute * MINUTE));

    assertThat(world.minuteOfStall()).isEqualTo(108);
  }

  @Test
  void theTimeDoesNotCountWhileTheLogCannotBeRead() {
    world.prints.add(0L);
    world.isUnreadable = time -> time > 2 * MINUTE && time < 60 * MINUTE;

    assertThat(world.minuteOfStall()).isEqualTo(68);
  }

  @Test
  void noRunIsStoppedThatPrintedWithinItsTimeoutAndEveryOtherIs() {
    for (int seed = 0; seed < 2000; seed++) {
      Random random = new Random(seed);
      World some = new World();
      for (long time = random.nextLong(SETTINGS.firstOutputMillis()); random.nextInt(20) > 0; ) {
        some.prints.add(time);
        time +=
            random.nextBoolean()
                ? SETTINGS.stallMillis() - 1
                : random.nextLong(SETTINGS.stallMillis());
      }
      some.delays =
          () -> random.nextInt(5) == 0 ? random.nextLong(20 * MINUTE) : random.nextLong(500);
      some.isUnreadable = time -> random.nextInt(10) == 0;

      some.minuteOfStall();

      assertThat(some.lookedAt)
          .as("seed %d", seed)
          .isGreaterThanOrEqualTo(
              some.prints.isEmpty()
                  ? SETTINGS.firstOutputMillis()
                  : some.prints.last() + SETTINGS.stallMillis());
    }
  }
}
