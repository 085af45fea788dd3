package dev.launch.testing;

import static org.assertj.core.api.Assertions.assertThat;

import dev.launch.Cause;
import dev.launch.RunState;
import dev.launch.RunStatus;
import dev.launch.Runner;
import dev.launch.support.BuiltInRunnerContract;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A script plays the programs; ids, waiting, logs, listeners and cancelling are the fake's own. */
class FakeContractTest extends BuiltInRunnerContract {
  @Override
  protected Runner newRunner() {
    return FakeRunner.create()
        .onSubmit(
            run -> {
              String command = String.join(" ", run.spec().command());
              RunStatus.Builder failed = RunStatus.builder(RunState.FAILED);
              run.become(RunState.QUEUED).become(RunState.RUNNING);
              if (command.contains("printf")) {
                run.log(run.spec().env().get("A"), "s", "end").become(RunState.FINISHED);
              } else if (command.contains("exit 3")) {
                run.become(failed.cause(Cause.EXIT_CODE).exitCode(3).logTail("boom").build());
              } else if (command.equals("pythn")) {
                run.become(failed.cause(Cause.CONFIGURATION).message(command).build());
              } else if (run.spec().timeLimit().isPresent()) {
                run.become(failed.cause(Cause.DEADLINE_EXCEEDED).build());
              }
            });
  }

  @Override
  protected boolean runsPrograms() {
    return false;
  }

  @Test
  void aTestFillsTheOutputFolder(@TempDir Path dir) throws IOException {
    try (FakeRunner fake = FakeRunner.create()) {
      Files.writeString(fake.outputFolder("bert").resolve("model"), "weights");

      fake.submit(script("").id("bert").outputFolder("out").build()).files().download(dir);
    }
    assertThat(dir.resolve("model")).hasContent("weights");
  }
}
