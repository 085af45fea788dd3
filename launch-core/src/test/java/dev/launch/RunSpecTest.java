package dev.launch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.launch.agent.Placement;
import dev.launch.internal.format.Quantities;
import dev.launch.internal.format.Settings;
import dev.launch.sweep.SearchSpace;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

public class RunSpecTest {
  public static RunSpec everySetting() {
    return RunSpec.builder()
        .id("all")
        .name("n")
        .manifest("kind: Job")
        .variable("v", "1")
        .mainContainer("main")
        .image("i")
        .command("c")
        .args()
        .workingDirectory("/w")
        .env("E", "é")
        .envFromSecret("S", "secret", "key")
        .cpu("2")
        .sharedMemory("1Gi")
        .mountClaimReadOnly("data", "/data")
        .namespace("ml")
        .label("l", "v")
        .annotation("a", "b")
        .nodeSelector("pool", "gpu")
        .toleration(Toleration.of("k", "v").effect("NoSchedule"))
        .serviceAccount("sa")
        .priorityClass("high")
        .kueueQueue("team")
        .pullSecret("pull")
        .terminationGracePeriod(Duration.ofSeconds(5))
        .noStartTimeout()
        .timeLimit(Duration.ofHours(1))
        .cleanUp(CleanUp.KEEP)
        .build();
  }

  @Test
  void everySettingSurvivesCopyingAndStoring() {
    RunSpec spec = everySetting();
    RunSpec withSecrets =
        spec.toBuilder().secretEnv("P", "hunter2").registryCredentials("r", "u", "hunter2").build();

    assertThat(withSecrets.settingsInUse())
        .hasSize((int) Stream.of(Settings.class.getFields()).count());
    assertThat(Settings.parse(Settings.of(spec).toJson().toString()))
        .isEqualTo(spec)
        .hasSameHashCodeAs(spec)
        .isNotEqualTo(withSecrets);
    assertThat(withSecrets + Settings.of(withSecrets).toJson().toString())
        .doesNotContain("hunter2");
  }

  @Test
  void aBuiltSpecDoesNotChangeWithItsBuilder() {
    RunSpec.Builder builder = RunSpec.builder().image("i").env("A", "1");
    RunSpec spec = builder.build();

    assertThat(builder.secretEnv("A", "2").build().env()).isEmpty();
    assertThat(spec.env()).isEqualTo(Map.of("A", "1"));
  }

  @Test
  void badValuesAreRefusedInTheirSetters() {
    assertThatThrownBy(() -> RunSpec.builder().memory("16GB"))
        .hasMessageContaining("memory must be a quantity");
    assertThatThrownBy(() -> RunSpec.builder().gpus(-1)).hasMessageContaining("nvidia.com/gpu");
    assertThatThrownBy(() -> RunSpec.builder().label("launch.dev/owner", "x"))
        .hasMessageContaining("Launch's own");
    assertThatThrownBy(() -> RunSpec.builder().timeLimit(Duration.ZERO))
        .hasMessageContaining("positive");
    assertThatThrownBy(() -> RunSpec.builder().build()).hasMessageContaining("needs an image");
  }

  @ParameterizedTest
  @CsvSource({"500m, 0.5", "1.5Gi, 1610612736", "2k, 2000", "1e3, 1000", "1E, 1E18", "3, 3"})
  void quantitiesAreRead(String text, BigDecimal amount) {
    assertThat(Quantities.parse(text)).isEqualByComparingTo(amount);
  }

  @Test
  void halfASurrogatePairIsRefusedByEverySetter() {
    String half = "a\uD83D";
    RunSpec.Builder spec = RunSpec.builder();

    assertThat(
            List.<Runnable>of(
                () -> spec.id(half),
                () -> spec.name(half),
                () -> spec.manifest(half),
                () -> spec.variable("v", half),
                () -> spec.image(half),
                () -> spec.command(half),
                () -> spec.args("a", half),
                () -> spec.env(half, "v"),
                () -> spec.env("A", half),
                () -> spec.secretEnv("A", half),
                () -> spec.label("l", half),
                () -> spec.annotation("a", half),
                () -> spec.nodeSelector("n", half),
                () -> spec.mountClaim("c", "/" + half),
                () -> spec.registryCredentials("r", "u", half),
                () -> Toleration.of("k", half),
                () -> Placement.defaults().queue(half),
                () -> SearchSpace.builder().choice("p", half)))
        .allSatisfy(
            call ->
                assertThatThrownBy(call::run)
                    .isInstanceOf(IllegalArgumentException.class)
                    .hasMessageContaining("surrogate"));
    assertThat(spec.id("\uD83D\uDE00").image("i").build().id()).isPresent();
  }
}
