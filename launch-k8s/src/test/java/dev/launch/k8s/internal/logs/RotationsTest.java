package dev.launch.k8s.internal.logs;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RotationsTest {
  @ParameterizedTest
  @CsvSource({
    "3000, 3000, 10, 65, false",
    "3000, 3000, 10, 86400, false",
    "900000, 1000000, 1100, 12, true",
    "1000, 60000, 60000, 90, false",
    "1000, 60000, 60000, 10000, true"
  })
  void aLateFirstLineIsAGapOnlyIfTheContainerCouldHaveFilledAFile(
      long firstSecond, long chars, long spanMillis, long delaySeconds, boolean gap) {
    assertThat(Rotations.couldHaveFilledAFile(firstSecond, chars, spanMillis, delaySeconds * 1000))
        .isEqualTo(gap);
  }
}
