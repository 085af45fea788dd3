package dev.launch.k8s.internal.version;

import static org.assertj.core.api.Assertions.assertThat;

import dev.launch.RunSpec;
import dev.launch.k8s.KubernetesRunner;
import dev.launch.support.Folders;
import dev.launch.support.Jvms;
import dev.launch.support.Programs;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class JarVersionsTest {
  static final class Program {
    public static void main(String[] args) {
      try {
        System.out.println(
            KubernetesRunner.builder()
                .namespace("ml")
                .render(RunSpec.builder().image("i").build())
                .kind());
      } catch (LinkageError e) {
        System.out.println(e.getMessage());
      }
    }
  }

  @Test
  void aCoreOfAnotherReleaseGivesAClearError(@TempDir Path folder) throws IOException {
    Folders.write(folder, "dev/launch/version", "0.0.9");
    String classPath = folder + File.pathSeparator + System.getProperty("java.class.path");

    assertThat(Programs.run(Jvms.of(classPath, Program.class, List.of("-XX:TieredStopAtLevel=1"))))
        .contains("must be of one release", "launch-core is 0.0.9");
  }
}
