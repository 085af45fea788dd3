package dev.launch.testing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.launch.Code;
import dev.launch.RunSpec;
import dev.launch.RunState;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FakeRunnerTest {
  private final RunSpec spec = RunSpec.builder().image("i").build();

  @Test
  void itRefusesCodeThatIsTooLargeForACluster(@TempDir Path folder) throws IOException {
    byte[] noise = new byte[20 << 20];
    new Random(1).nextBytes(noise);
    Files.write(folder.resolve("data"), noise);

    try (FakeRunner runner = FakeRunner.create()) {
      assertThatThrownBy(() -> runner.submit(spec.toBuilder().code(Code.directory(folder)).build()))
          .hasMessageContaining("16 MiB");
    }
  }

  @Test
  void aRunThatFailsIsDiagnosedFromItsLog() {
    try (FakeRunner runner = FakeRunner.create()) {
      FakeRun run =
          runner
              .submit(spec)
              .log(
                  "Traceback (most recent call last):",
                  "  File \"train.py\", line 3",
                  "KeyError: 7")
              .become(RunState.FAILED);

      assertThat(run.status().diagnosis().orElseThrow().line()).isEqualTo("KeyError: 7");
    }
  }
}
