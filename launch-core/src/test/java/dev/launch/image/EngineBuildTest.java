package dev.launch.image;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.launch.Code;
import dev.launch.LaunchException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** With a script in place of Docker. */
@DisabledOnOs(OS.WINDOWS)
class EngineBuildTest {
  private static final String BUILDS =
      "for word; do case $word in --iidfile=*) echo id >${word#*=};; esac; done; ";

  @TempDir Path dir;

  private LaunchException failureOf(String script) throws IOException {
    Files.writeString(Files.createDirectories(dir.resolve("code")).resolve("a"), "");
    ImageBuilder images =
        ImageBuilder.builder()
            .repository("registry.example.com/train")
            .dockerConfig(dir.resolve("config.json"))
            .docker("sh", "-c", BUILDS + script, "docker")
            .build();
    return catchThrowableOfType(
        LaunchException.class, () -> images.build("base", Code.directory(dir.resolve("code"))));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "denied: User: arn:aws:iam::1:user/ci is not authorized to perform: ecr:InitiateLayerUpload | FORBIDDEN",
        "denied: Permission artifactregistry.repositories.uploadArtifacts denied on resource | FORBIDDEN",
        "toomanyrequests: Rate exceeded | UNAVAILABLE",
        "received unexpected HTTP status: 503 Service Unavailable | UNAVAILABLE",
        "manifest invalid | INVALID"
      })
  void aPushThatFailsSaysWhy(String lastLine, LaunchException.Reason reason) throws IOException {
    assertThat(failureOf("[ $1 != push ] || { echo '" + lastLine + "'; exit 1; }").reason())
        .isEqualTo(reason);
  }

  /** Making a link takes a privilege on Windows. */
  @Test
  void dockerFindsItsContextsAndPluginsWithNoLink() throws IOException {
    Files.writeString(
        Files.createDirectories(dir.resolve("contexts/meta/1")).resolve("meta.json"), "a context");

    assertThat(
            failureOf(
                "cd $DOCKER_CONFIG; cat contexts/meta/1/meta.json config.json; echo \" $(find . -type l | grep -c .) links\"; exit 1"))
        .hasMessageContainingAll("a context", dir.resolve("cli-plugins").toString(), " 0 links");
  }
}
