package dev.launch.k8s;

import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import dev.launch.LogOptions;
import dev.launch.RunRef;
import dev.launch.RunSpec;
import dev.launch.RunState;
import dev.launch.Toleration;
import dev.launch.agent.Agent;
import dev.launch.agent.RunQueue;
import dev.launch.k8s.insight.Capacity;
import dev.launch.k8s.status.StatusTable;
import dev.launch.k8s.status.WorkloadKind;
import dev.launch.local.ProcessRunner;
import io.kubernetes.client.openapi.ApiClient;
import java.time.Duration;
import java.util.stream.Stream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** An argument that can never be right is refused where it is given, by one type of exception. */
class ArgumentsTest {
  private static Arguments refused(String says, ThrowingCallable call) {
    return arguments(says, call);
  }

  static Stream<Arguments> badArguments() {
    WorkloadKind.Builder kind = WorkloadKind.builder("example.com/v1", "Mouse");
    return Stream.of(
        refused("not a namespace name", () -> KubernetesRunner.builder().namespace("A_B")),
        refused("not a namespace name", () -> KubernetesRunner.builder().followNamespaces("..")),
        refused("not a namespace name", () -> Capacity.builder().namespace("")),
        refused("not a namespace name", () -> RunSpec.builder().namespace("a/b")),
        refused("number of kinds", () -> KubernetesRunner.builder().onlyKinds()),
        refused("must start with /", () -> RunSpec.builder().mountClaim("data", "data")),
        refused("Launch's own", () -> RunSpec.builder().variable("run_id", "x")),
        refused("number of names", () -> LogOptions.all().onlyPods()),
        refused("NoSchedule", () -> Toleration.exists("gpu").effect("noschedule")),
        refused("Not a run reference", () -> RunRef.parse(" :x")),
        refused("no setting 'gpus'", () -> ProcessRunner.builder().ignoring("gpus")),
        refused("a group and a version", () -> WorkloadKind.builder("v1", "Pod")),
        refused("a JSON object", () -> kind.stopPatch("[")),
        refused("under spec", () -> kind.timeLimitField("deadline")),
        refused("condition types", () -> StatusTable.builder().condition(RunState.FINISHED)),
        refused("is not LOST", () -> StatusTable.builder().field(RunState.LOST, "status.a")),
        refused(
            "cap must not be below",
            () ->
                Agent.builder(RunQueue.inMemory())
                    .retryBackoff(Duration.ofMinutes(1), Duration.ofSeconds(1))));
  }

  @ParameterizedTest(name = "{index}: {0}")
  @MethodSource("badArguments")
  void aSetterRefuses(String says, ThrowingCallable call) {
    assertThatThrownBy(call)
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContaining(says);
  }

  static Stream<Arguments> badCombinations() {
    return Stream.of(
        refused(
            "a final state",
            () -> StatusTable.builder().field(RunState.RUNNING, "status.busy").build()),
        refused(
            "takes no manifest",
            () -> PyTorchJob.builder().image("i").with(spec -> spec.manifest("a: b")).build()),
        refused(
            "but not both",
            () -> KubernetesRunner.builder().apiClient(new ApiClient()).context("c").build()));
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("badCombinations")
  void buildRefuses(String says, ThrowingCallable call) {
    assertThatThrownBy(call).isInstanceOf(IllegalStateException.class).hasMessageContaining(says);
  }
}
