package dev.launch.internal.queue;

import static org.assertj.core.api.Assertions.assertThat;

import dev.launch.RunSpec;
import dev.launch.RunSpecTest;
import org.junit.jupiter.api.Test;

class RowFormatsTest {
  @Test
  void everySettingHasAFormatThatThisReleaseReads() {
    assertThat(RunSpec.settingNames())
        .allSatisfy(name -> assertThat(RowFormats.ofSetting(name)).isBetween(1, RowFormats.NEWEST));
    assertThat(RowFormats.of(RunSpecTest.everySetting())).isOne();
  }
}
