package dev.launch.k8s.internal.logs;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class RecentLinesTest {
  private final RecentLines recent = new RecentLines();

  private static Instant at(long micros) {
    return Instant.ofEpochSecond(1_700_000_000, micros * 1000);
  }

  @Test
  void aLineThatIsOnlyStampedEarlierIsNoReplay() {
    IntStream.range(0, 50_000).forEach(line -> recent.add(at(line * 2L), "out " + line));

    assertThat(recent.startsReplay(at(1), "err")).isFalse();
    assertThat(recent.startsReplay(at(2), "out 1")).isTrue();
  }

  @Test
  void aLineFromBeforeAllThatAreRememberedIsAReplay() {
    IntStream.range(0, 50_000).forEach(line -> recent.add(at(line * 1000L), "out " + line));

    assertThat(recent.startsReplay(at(0), "out 0")).isTrue();
    assertThat(recent.startsReplay(at(49_900_001), "err")).isFalse();
  }

  @Test
  void aClockThatIsSetBackCostsAQuietLogNothing() {
    IntStream.range(0, 100).forEach(line -> recent.add(at(line * 1_000_000L), "epoch " + line));

    assertThat(recent.startsReplay(at(-5_000_000), "epoch 100")).isFalse();
  }
}
