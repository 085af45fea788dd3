package dev.launch.k8s.contract;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.launch.Code;
import dev.launch.LogLine;
import dev.launch.RunSpec;
import dev.launch.SubmittedRun;
import dev.launch.support.Folders;
import dev.launch.testing.RunnerContract;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The contract for our own runners, which take an image and give one object for each run. */
abstract class BuiltInRunnerContract extends RunnerContract {
  @Override
  protected RunSpec.Builder script(String script) {
    return super.script(script).image("busybox:1.36");
  }

  @Test
  void oneRunIsOneObject() {
    RunSpec spec = script("true").id("same").build();
    SubmittedRun run = runner().submit(spec);

    assertThat(runner().submit(spec)).isSameAs(run);
    assertThat(runner().attach("same")).containsSame(run);
    assertThat(runner().attach(run.ref())).containsSame(run);
  }

  /** Returns false for a runner that runs no program. */
  boolean runsPrograms() {
    return true;
  }

  @Test
  void codeIsTheWorkingDirectoryAndAnEditRuns(@TempDir Path dir) throws Exception {
    Folders.write(
        dir,
        "run.sh",
        "#!/bin/sh\ncat 'lib/модель 模型.txt' empty conf/a,b.yaml",
        "lib/модель 模型.txt",
        "first $(x) ${run_id}\n",
        "empty",
        "");
    RunSpec.Builder spec = script("").command("./run.sh").file("conf/a,b.yaml", "lr: 0.1\n");
    SubmittedRun first = runner().submit(spec.id("first").code(Code.directory(dir)).build());
    spec.code(Code.directory(Folders.write(dir, "lib/модель 模型.txt", "second\n")));

    assertThatThrownBy(() -> runner().submit(spec.build()))
        .hasMessageContaining("taken by another spec");
    if (runsPrograms()) {
      assertThat(first.followLogs().map(LogLine::text))
          .containsExactly("first $(x) ${run_id}", "lr: 0.1");
      assertThat(runner().submit(spec.id("second").build()).followLogs().map(LogLine::text))
          .containsExactly("second", "lr: 0.1");
    }
  }
}
