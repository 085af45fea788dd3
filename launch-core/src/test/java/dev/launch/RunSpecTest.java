package dev.launch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.launch.agent.Placement;
import dev.launch.internal.spec.Quantities;
import dev.launch.sweep.SearchSpace;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.List;
import java.util.Map;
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

  /** Adds the settings that release 0.1.0 lacks. */
  public static RunSpec withLaterSettings(RunSpec spec) {
    return spec.toBuilder()
        .code(Code.fromJson("[{path: a, executable: true, base64: 'eA=='}]"))
        .file("/etc/conf", "é")
        .nodes(2)
        .processesPerNode(8)
        .avoidNode("bad")
        .runIdEnv()
        .stallTimeout(Duration.ofHours(1))
        .firstOutputTimeout(Duration.ofHours(2))
        .progressPattern("step")
        .metricPattern(MetricPattern.KERAS)
        .errorPattern(Cause.HARDWARE, "Xid")
        .build();
  }

  @Test
  void everySettingSurvivesCopyingAndStoring() {
    RunSpec spec = everySetting();
    RunSpec withFolders =
        withLaterSettings(spec).toBuilder()
            .outputFolder("out", "shared")
            .inputFolder("in", "earlier")
            .preferOtherNode("doubtful")
            .mountClaim("data", "/part", "runs/a")
            .build();
    RunSpec withSecrets =
        withFolders.toBuilder()
            .secretEnv("P", "hunter2")
            .registryCredentials("r", "u", "hunter2")
            .build();

    assertThat(withSecrets.settingsInUse()).isEqualTo(RunSpec.settingNames()).hasSize(43);
    assertThat(RunSpec.fromJson(withFolders.toJson())).isEqualTo(withFolders);
    assertThat(RunSpec.fromJson(spec.toJson()))
        .isEqualTo(spec)
        .hasSameHashCodeAs(spec)
        .isNotEqualTo(withSecrets);
    assertThat(withSecrets + withSecrets.toJson() + withSecrets.registryCredentials())
        .doesNotContain("hunter2");
    assertThatThrownBy(() -> RunSpec.fromJson(withSecrets.toJson()))
        .hasMessageContaining("secret values");
  }

  @Test
  void everySettingCanBeRead() {
    RunSpec spec =
        withLaterSettings(everySetting()).toBuilder()
            .preferOtherNode("doubtful")
            .secretEnv("P", "p")
            .registryCredentials("r", "u", "w")
            .build();
    RunSpec.Builder copy =
        RunSpec.builder().command(spec.command()).args(spec.args()).env(spec.env());
    spec.id().ifPresent(copy::id);
    spec.name().ifPresent(copy::name);
    spec.manifest().ifPresent(copy::manifest);
    spec.variables().forEach(copy::variable);
    spec.mainContainer().ifPresent(copy::mainContainer);
    spec.image().ifPresent(copy::image);
    spec.workingDirectory().ifPresent(copy::workingDirectory);
    spec.code().ifPresent(copy::code);
    spec.files().forEach(copy::file);
    spec.nodes().ifPresent(copy::nodes);
    spec.processesPerNode().ifPresent(copy::processesPerNode);
    spec.avoidedNodes().forEach(copy::avoidNode);
    spec.lastChoiceNodes().forEach(copy::preferOtherNode);
    if (spec.hasRunIdEnv()) {
      copy.runIdEnv();
    }
    spec.stallTimeout().ifPresent(copy::stallTimeout);
    spec.firstOutputTimeout().ifPresent(copy::firstOutputTimeout);
    spec.progressPattern().ifPresent(copy::progressPattern);
    spec.metricPatterns().forEach(copy::metricPattern);
    spec.errorPatterns().forEach((regex, kind) -> copy.errorPattern(kind, regex));
    spec.envFromSecret()
        .forEach((name, from) -> copy.envFromSecret(name, from.secret(), from.key()));
    spec.secretEnv().forEach(copy::secretEnv);
    spec.resources().forEach(copy::resource);
    spec.sharedMemory().ifPresent(copy::sharedMemory);
    spec.mounts()
        .forEach(
            (path, mount) -> {
              if (mount.isReadOnly()) {
                copy.mountClaimReadOnly(mount.claim(), path);
              }
            });
    spec.namespace().ifPresent(copy::namespace);
    spec.labels().forEach(copy::label);
    spec.annotations().forEach(copy::annotation);
    spec.nodeSelector().forEach(copy::nodeSelector);
    spec.tolerations().forEach(copy::toleration);
    spec.serviceAccount().ifPresent(copy::serviceAccount);
    spec.priorityClass().ifPresent(copy::priorityClass);
    spec.kueueQueue().ifPresent(copy::kueueQueue);
    spec.pullSecrets().forEach(copy::pullSecret);
    spec.registryCredentials()
        .forEach(
            (registry, login) ->
                copy.registryCredentials(registry, login.username(), login.password()));
    spec.terminationGracePeriod().ifPresent(copy::terminationGracePeriod);
    spec.timeLimit().ifPresent(copy::timeLimit);
    spec.cleanUp().ifPresent(copy::cleanUp);
    if (spec.hasNoStartTimeout() && spec.startTimeout().isEmpty()) {
      copy.noStartTimeout();
    }

    assertThat(copy.build()).isEqualTo(spec);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
  {"image": "i", "gpuFraction": 0.5}                    | 'gpuFraction' cannot be read
  {"image": "i", "cleanUp": "ARCHIVE"}                  | 'cleanUp' cannot be read
  {"image": "i", "labels": {"launch.dev/owner": "x"}}   | Launch's own
  {"image": "i", "timeLimit": "soon"}                   | Not the JSON of a spec
  []                                                    | Not the JSON of a spec
  {}                                                    | needs an image
  """,
      quoteCharacter = '`')
  void jsonThatCannotBeReadWholeIsRefused(String json, String problem) {
    assertThatThrownBy(() -> RunSpec.fromJson(json))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContaining(problem);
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
