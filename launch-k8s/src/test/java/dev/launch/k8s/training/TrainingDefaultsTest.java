package dev.launch.k8s.training;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.gson.JsonObject;
import dev.launch.Code;
import dev.launch.RunSpec;
import dev.launch.k8s.KubernetesRunner;
import dev.launch.k8s.RenderedRun;
import dev.launch.k8s.internal.json.Json;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What a pod gets with no setting made, and that the user's own settings win. */
class TrainingDefaultsTest {
  private static final Code CODE =
      Code.fromJson("[{path: 'out/a', executable: false, base64: ''}]");
  private static final String PLACE =
      "--machine_rank=$(NODE_RANK) --main_process_ip=$(MASTER_ADDR) --main_process_port=$(MASTER_PORT)";

  private static RunSpec.Builder spec() {
    return RunSpec.builder().image("i");
  }

  private static RunSpec.Builder withPod(String fields) {
    return spec()
        .manifest("{apiVersion: batch/v1, kind: Job, spec: {template: {spec: {" + fields + "}}}}");
  }

  private static RenderedRun render(RunSpec.Builder spec) {
    return KubernetesRunner.builder().filesClaim("files").render(spec.build());
  }

  private static JsonObject pod(RunSpec.Builder spec) {
    return Json.object(render(spec).workload(), "spec.template.spec");
  }

  private static JsonObject main(RunSpec.Builder spec) {
    return Json.objects(pod(spec), "containers").get(0);
  }

  private static Map<String, String> env(RunSpec.Builder spec) {
    Map<String, String> env = new HashMap<>();
    for (JsonObject variable : Json.objects(main(spec), "env")) {
      assertThat(env.put(Json.text(variable, "name"), Json.text(variable, "value"))).isNull();
    }
    return env;
  }

  private static String command(RunSpec.Builder spec) {
    JsonObject main = main(spec);
    return String.join(
        " ",
        Stream.concat(Json.texts(main, "command").stream(), Json.texts(main, "args").stream())
            .toList());
  }

  @Test
  void torchrunStartsAProcessForEachGpu() {
    assertThat(env(spec().nodes(2).gpus(8))).containsEntry("PET_NPROC_PER_NODE", "8");
    assertThat(render(spec().nodes(2).gpus(8).command("torchrun", "a.py")).warnings()).isEmpty();
    assertThat(env(spec().resource("amd.com/gpu", "4"))).containsEntry("PET_NPROC_PER_NODE", "4");
    assertThat(
            env(
                withPod("containers: [{name: a, resources: {limits: {nvidia.com/gpu: 2}}}]")
                    .nodes(2)))
        .containsEntry("PET_NPROC_PER_NODE", "2");
    assertThat(env(spec().nodes(2).gpus(8).processesPerNode(1)))
        .containsEntry("PET_NPROC_PER_NODE", "1");
    assertThat(render(spec().nodes(2).gpus(8).command("python", "a.py")).warnings())
        .singleElement()
        .asString()
        .contains("torchrun");
  }

  @Test
  void plainPythonGetsItsRankAndLightningStillStartsItsOwnProcesses() {
    assertThat(env(spec().nodes(2))).containsEntry("WORLD_SIZE", "2").containsKey("RANK");
    assertThat(env(spec().nodes(2).gpus(1))).containsEntry("LOCAL_RANK", "0");
    assertThat(env(spec().nodes(2).gpus(8))).doesNotContainKeys("RANK", "LOCAL_RANK");
    assertThat(env(spec().nodes(2))).doesNotContainKey("LOCAL_RANK");
    assertThat(env(spec())).doesNotContainKeys("RANK", "WORLD_SIZE", "ACCELERATE_USE_CPU");
  }

  @Test
  void accelerateIsHeldToCpusOnlyWhereNothingElseCanBe() {
    assertThat(env(spec().nodes(2)))
        .containsEntry("ACCELERATE_USE_CPU", "true")
        .containsEntry("ACCELERATE_TORCH_DEVICE", "cpu");
    assertThat(
            env(
                withPod("schedulerName: default-scheduler")
                    .nodes(2)
                    .resource("hugepages-2Mi", "2Mi")))
        .containsEntry("ACCELERATE_USE_CPU", "true");
    assertThat(
            List.of(
                spec().gpus(1),
                spec().resource("google.com/tpu", "4"),
                withPod("resourceClaims: [{name: gpu}]"),
                spec().env("ACCELERATE_USE_CPU", "false")))
        .allSatisfy(
            spec ->
                assertThat(env(spec.nodes(2)))
                    .doesNotContainEntry("ACCELERATE_USE_CPU", "true")
                    .doesNotContainKey("ACCELERATE_TORCH_DEVICE"));
  }

  @Test
  void torchrunWaitsAsLongAsTheGracePeriod() {
    RunSpec.Builder spec = spec().code(CODE).command("torchrun", "a.py");

    assertThat(command(spec)).isEqualTo("torchrun a.py");
    assertThat(env(withPod("terminationGracePeriodSeconds: 90")))
        .containsEntry("TORCH_ELASTIC_SHUTDOWN_TIMEOUT", "90");
    assertThat(env(spec.terminationGracePeriod(Duration.ofMinutes(2))))
        .containsEntry("TORCH_ELASTIC_SHUTDOWN_TIMEOUT", "120");
    assertThat(command(spec)).startsWith("sh -c ").endsWith(" torchrun a.py");
  }

  @Test
  void whatTheUserSetsWins() {
    assertThat(
            env(
                withPod("containers: [{name: a, env: [{name: PYTHONFAULTHANDLER, value: ''}]}]")
                    .nodes(2)
                    .env("PYTHONUNBUFFERED", "0")
                    .env("RANK", "7")))
        .containsEntry("PYTHONFAULTHANDLER", "")
        .containsEntry("PYTHONUNBUFFERED", "0")
        .containsEntry("RANK", "7");
    assertThat(pod(withPod("hostIPC: true")).has("volumes")).isFalse();
    assertThat(
            pod(withPod(
                    "volumes: [{name: s, emptyDir: {}}], containers: [{name: a, volumeMounts: [{name: s, mountPath: /dev/shm}]}]"))
                .get("volumes"))
        .hasToString("[{\"name\":\"s\",\"emptyDir\":{}}]");
  }

  @Test
  void theHostsNetworkKeepsClusterDns() {
    assertThat(Json.text(pod(withPod("hostNetwork: true").nodes(2)), "dnsPolicy"))
        .isEqualTo("ClusterFirstWithHostNet");
    assertThat(
            Json.text(pod(withPod("hostNetwork: true, dnsPolicy: Default").nodes(2)), "dnsPolicy"))
        .isEqualTo("Default");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '#',
      textBlock =
          """
          accelerate launch a.py               # 0 # accelerate launch PLACE --cpu a.py
          accelerate launch a.py               # 1 # accelerate launch PLACE a.py
          uv run /bin/accelerate-launch a.py   # 0 # uv run /bin/accelerate-launch PLACE --cpu a.py
          accelerate launch --multi-gpu a.py   # 0 # accelerate launch PLACE --multi-gpu a.py
          python a.py launch                   # 0 # python a.py launch
          sh -c pip install x && A=1 accelerate launch a.py # 0 # sh -c pip install x && A=1 accelerate launch PLACE --cpu a.py
          sh -c timeout 2h accelerate launch a.py # 1 # sh -c timeout 2h accelerate launch PLACE a.py
          sh -c env A=1 python -m accelerate.commands.launch a.py # 1 # sh -c env A=1 python -m accelerate.commands.launch PLACE a.py
          sh -c go --nodes=${nodes} nodes=1    # 0 # sh -c go --nodes=2 nodes=1
          sh -c echo accelerate launch a.py    # 0 # sh -c echo accelerate launch a.py
          sh -c nodes=3; go ${nodes} ${node_rank} # 0 # sh -c nodes=3; go $${nodes} $(NODE_RANK)
          sh -c for nodes in 1; do go ${nodes}; done # 0 # sh -c for nodes in 1; do go $${nodes}; done
          sh -c nodes=${nodes}; go             # 0 # sh -c nodes=2; go
          """)
  void theCommandGetsWhatNoVariableCanSay(String given, int gpus, String expected) {
    List<String> words = List.of(given.split(" ", given.startsWith("sh ") ? 3 : -1));

    assertThat(command(spec().nodes(2).gpus(gpus).command(words)))
        .isEqualTo(expected.replace("PLACE", PLACE));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "readonly nodes=4",
        "declare -i nodes=4",
        "if a; then b; else nodes=4; fi",
        "case $1 in big) nodes=4;; esac",
        "{ nodes=4; }",
        "export a=1 nodes=4",
        "read -r gpus nodes",
        ": ${nodes:=4}"
      })
  void aScriptsOwnVariableIsLeftAlone(String sets) {
    assertThat(command(spec().nodes(2).command("bash", "-c", sets + "; go ${nodes}")))
        .endsWith("go $${nodes}");
  }

  @Test
  void placeholdersStayInOtherRunsAndForTheRunsOwnVariables() {
    assertThat(command(spec().command("a", "${nodes}"))).isEqualTo("a $${nodes}");
    assertThat(command(spec().nodes(2).env("nodes", "x").command("a", "${nodes}")))
        .isEqualTo("a $${nodes}");
  }

  @Test
  void aFolderThatWouldHideSomethingIsRefusedOrNamed() {
    assertThatThrownBy(() -> render(spec().code(CODE).outputFolder(".")))
        .hasMessageContaining("hide");
    assertThatThrownBy(() -> render(spec().code(CODE).outputFolder("out/a")))
        .hasMessageContaining("/app/out/a");
    assertThatThrownBy(() -> render(spec().outputFolder("/a").inputFolder("/a/b", "x")))
        .hasMessageContaining("overlaps");
    assertThatThrownBy(() -> render(spec().outputFolder("/a").mountClaim("c", "/a/")))
        .hasMessageContaining("overlaps");
    assertThat(render(spec().code(CODE).outputFolder("out")).warnings())
        .containsExactly("The folder /app/out hides the code's /app/out/a");
    assertThat(render(spec().outputFolder("out")).warnings().toString()).contains("WORKDIR");
  }
}
