package dev.launch.internal.logs;

import static org.assertj.core.api.Assertions.assertThat;

import dev.launch.RunSpec;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class LogSettingsTest {
  @Test
  void aLineOnWhichTheProgressPatternOverflowsTheStackCountsAsProgress() {
    RunSpec spec =
        RunSpec.builder()
            .command("true")
            .stallTimeout(Duration.ofMinutes(1))
            .progressPattern("^(?:((((((((a))))))))|b)*=")
            .build();

    assertThat(LogSettings.of(spec).isProgress()).accepts("a".repeat(16_000), "ab=").rejects("ab");
  }
}
