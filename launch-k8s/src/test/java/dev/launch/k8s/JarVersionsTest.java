package dev.launch.k8s;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.launch.RunSpec;
import dev.launch.Runner;
import dev.launch.support.FirstRelease;
import dev.launch.support.Jvms;
import dev.launch.support.Programs;
import java.io.File;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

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

  @ParameterizedTest
  @ValueSource(strings = {"launch-core", "launch-k8s"})
  void oneJarOfAnEarlierReleaseGivesAClearError(String earlier) throws IOException {
    assumeTrue(FirstRelease.isInHistory(), "This checkout lacks the commit of release 0.1.0");
    Class<?> present = earlier.equals("launch-core") ? KubernetesRunner.class : Runner.class;
    String classPath =
        String.join(
            File.pathSeparator,
            FirstRelease.jar(earlier).toString(),
            present.getProtectionDomain().getCodeSource().getLocation().getPath(),
            FirstRelease.libraries());

    assertThat(Programs.run(Jvms.of(classPath, Program.class, List.of("-XX:TieredStopAtLevel=1"))))
        .contains("must be of one release", earlier + " is an earlier one");
  }
}
