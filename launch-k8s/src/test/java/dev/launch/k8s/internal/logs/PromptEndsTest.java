package dev.launch.k8s.internal.logs;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PromptEndsTest {
  private static final Duration AT_ONCE = Duration.ofMillis(50);
  private static final Duration LATER = Duration.ofSeconds(2);

  @ParameterizedTest
  @CsvSource({
    "lines prompt,                 false",
    "lines prompt prompt,          true",
    "prompt refused prompt,        true",
    "prompt prompt refused,        true",
    "refused refused,              false",
    "late late,                    false",
    "prompt late prompt,           false",
    "prompt prompt silent,         false",
    "prompt prompt lines,          false",
    "prompt prompt restart,        false",
    "prompt restart prompt,        false",
    "prompt restart prompt prompt, true",
  })
  void aContainerHasStoppedOnceItsLogHasTwiceEndedAtOnce(String requests, boolean stopped) {
    PromptEnds ends = new PromptEnds();
    for (String request : requests.split(" ", -1)) {
      switch (request) {
        case "prompt" -> ends.add(AT_ONCE, false, true);
        case "late" -> ends.add(LATER, false, true);
        case "lines" -> ends.add(AT_ONCE, true, true);
        case "refused" -> ends.add(AT_ONCE, false, false);
        case "silent" -> ends.add(LATER, false, false);
        case "restart" -> ends.clear();
        default -> throw new IllegalArgumentException(request);
      }
    }

    assertThat(ends.showThatItStopped()).isEqualTo(stopped);
  }
}
