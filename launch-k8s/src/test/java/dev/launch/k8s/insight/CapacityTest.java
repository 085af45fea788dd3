package dev.launch.k8s.insight;

import static dev.launch.support.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.gson.JsonObject;
import dev.launch.RunSpec;
import dev.launch.k8s.internal.api.Api;
import dev.launch.k8s.internal.api.Resource;
import dev.launch.k8s.internal.json.Json;
import dev.launch.k8s.testing.TestCluster;
import dev.launch.support.Eventually;
import io.kubernetes.client.custom.Quantity;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/** Against the real scheduler, which binds pods to Nodes that have no kubelet. */
@Tag("own-cluster")
@Execution(ExecutionMode.SAME_THREAD)
class CapacityTest {
  private static final Resource NODES = new Resource("v1", "nodes");
  private static final Random RANDOM = new Random(8);
  private static TestCluster cluster;
  private static Api api;
  private static String namespace;
  private static Capacity capacity;

  @BeforeAll
  static void start() {
    cluster =
        TestCluster.startControlPlane(
            "--node-monitor-grace-period=24h", "--node-startup-grace-period=24h");
    api = new Api(cluster.client(), Eventually.PATIENCE);
    namespace = cluster.createNamespace("fit").name();
    // The cluster's own pods would land on our Nodes at times of their choosing.
    cluster.kubectl("create", "quota", "no-pods", "--namespace=kube-system", "--hard=pods=0");
    cluster.kubectl(
        "wait",
        "quota/no-pods",
        "--namespace=kube-system",
        "--for=jsonpath={.status.hard.pods}=0",
        "--timeout=3m");
    cluster.kubectl("delete", "pods", "--all", "--namespace=kube-system");
    capacity = Capacity.builder().kubeconfig(cluster.kubeconfig()).namespace(namespace).start();
    api.create(
            "/apis/node.k8s.io/v1/runtimeclasses",
            json(
                "{apiVersion: 'node.k8s.io/v1', kind: RuntimeClass, metadata: {name: vm}, handler: vm, overhead: {podFixed: {cpu: 130m, memory: 10Mi}}}"),
            false)
        .orThrow("create");
    for (int index = 0; index < 6; index++) {
      addNode(index);
    }
    eventually(
        () ->
            assertThat(capacity.nodes())
                .hasSize(6)
                .allMatch(
                    node ->
                        node.isReady()
                            && node.node.taints().stream()
                                .noneMatch(taint -> taint.key().contains("not-ready"))));
  }

  @AfterAll
  static void stop() {
    capacity.close();
    api.close();
    cluster.close();
  }

  private static JsonObject json(String lenient) {
    return Json.parse(lenient);
  }

  private static void addNode(int index) {
    String taint =
        List.of(
                "",
                "",
                "",
                "{key: gpu, value: a, effect: NoSchedule}",
                "{key: soft, effect: PreferNoSchedule}",
                "")
            .get(index % 6);
    api.create(
            NODES.path(""),
            json(
                """
        {apiVersion: v1, kind: Node, metadata: {name: node-%d, labels: {zone: z%d, size: '%d'}}, spec: {unschedulable: %b, taints: [%s]},
         status: {conditions: [{type: Ready, status: 'True'}], allocatable: {cpu: '%d', memory: %dGi, pods: '%d', 'example.com/gpu': '%d'}}}
        """
                    .formatted(
                        index,
                        index % 2,
                        index,
                        index == 5,
                        taint,
                        4 + 4 * index,
                        64 - 8 * index,
                        index == 0 ? 2 : 30,
                        index % 3 * 2)),
            false)
        .orThrow("create a node");
  }

  private static String pick(String... options) {
    return options[RANDOM.nextInt(options.length)];
  }

  private static String container(String name, String extra) {
    String gpu = pick("", "", "", ", 'example.com/gpu': 1", ", 'example.com/gpu': 3");
    String amounts =
        "{cpu: "
            + pick("100m", "'1'", "'2.5'", "'6'")
            + ", memory: "
            + pick("100M", "'1.5Gi'", "8Gi", "20Gi");
    return "{name: "
        + name
        + ", image: none"
        + extra
        + ", resources: "
        + (gpu.isEmpty() && RANDOM.nextBoolean()
            ? "{requests: " + amounts + "}}}"
            : "{limits: " + amounts + gpu + "}}}");
  }

  private static JsonObject randomPod() {
    String rule =
        pick(
            "{key: zone, operator: In, values: [z0]}",
            "{key: zone, operator: NotIn, values: [z0]}",
            "{key: size, operator: Gt, values: ['2']}",
            "{key: size, operator: Lt, values: ['1']}",
            "{key: other, operator: Exists}",
            "{key: other, operator: DoesNotExist}");
    String init =
        pick(
            "",
            "",
            container("a", ""),
            container("a", ", restartPolicy: Always") + "," + container("b", ""));
    return json(
        pick(
                "{containers: [" + container("main", "") + "], initContainers: [" + init + "]",
                "{containers: [" + container("main", "") + "]",
                "{containers: [{name: main, image: none}], resources: {"
                    + pick("requests", "limits")
                    + ": {cpu: '"
                    + pick("1", "9", "30")
                    + "'}}")
            + pick("", "", ", nodeSelector: {zone: z1}")
            + pick(
                "",
                "",
                ", tolerations: [{operator: Exists}]",
                ", tolerations: [{key: gpu, value: a}]",
                ", tolerations: [{key: gpu, value: b}]")
            + pick(
                "",
                "",
                ", affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: ["
                    + rule
                    + "]}]}}}")
            + "}");
  }

  private static RunSpec job(JsonObject pod, int replicas) {
    return RunSpec.builder()
        .manifest(
            Json.write(
                Json.of(
                    "apiVersion",
                    "batch/v1",
                    "kind",
                    "Job",
                    "spec",
                    Json.of("parallelism", replicas, "template", Json.of("spec", pod)))))
        .build();
  }

  /** Returns whether the scheduler bound the pod. One that it could not is removed. */
  private static boolean schedule(String name, JsonObject spec) {
    api.create(
            Resource.PODS.path(namespace),
            Json.of(
                "apiVersion", "v1", "kind", "Pod", "metadata", Json.of("name", name), "spec", spec),
            false)
        .orThrow("create " + spec);
    String path = Resource.PODS.path(namespace, name);
    eventually(
        () -> assertThat(Json.condition(api.get(path).body(), "PodScheduled").isEmpty()).isFalse());
    boolean bound = Json.has(api.get(path).body(), "spec.nodeName");
    if (!bound) {
      api.call("DELETE", path, Map.of("gracePeriodSeconds", "0"), null).orThrow("delete");
    }
    return bound;
  }

  private static void awaitPods(int count) {
    eventually(
        () -> assertThat(capacity.total().requested().get("pods").intValue()).isEqualTo(count));
  }

  @BeforeEach
  void empty() {
    api.call("DELETE", Resource.PODS.path(namespace), Map.of("gracePeriodSeconds", "0"), null)
        .orThrow("delete");
    awaitPods(0);
    // The scheduler's one watch of pods shows it the deletions before any pod that follows them.
  }

  @Test
  void nowAgreesWithTheSchedulerOn200Cases() {
    Map<Fit.When, Integer> answers = new EnumMap<>(Fit.When.class);
    int bound = 0;
    for (int index = 0; index < 200; index++) {
      if (index % 40 == 0) {
        empty();
        bound = 0;
      }
      JsonObject pod = randomPod();
      Fit fit = capacity.fit(job(pod, 1));
      boolean scheduled = schedule("case-" + index, pod);
      assertThat(fit.when() == Fit.When.NOW).as("%s for %s", fit, pod).isEqualTo(scheduled);
      bound += scheduled ? 1 : 0;
      awaitPods(bound);
      answers.merge(fit.when(), 1, Integer::sum);
    }
    assertThat(answers).hasSize(3).allSatisfy((when, count) -> assertThat(count).isGreaterThan(10));
  }

  @Test
  void theFiguresEqualThoseOfKubectl() {
    int bound = 0;
    for (int index = 0; index < 30; index++) {
      JsonObject pod = randomPod();
      pod.remove(
          "resources"); // kubectl 1.34 leaves out pod-level resources, which the scheduler counts
      bound +=
          schedule("load-" + index, index % 3 == 0 ? Json.set(pod, "runtimeClassName", "vm") : pod)
              ? 1
              : 0;
    }
    assertThat(
            schedule(
                "ended",
                json(
                    "{containers: [{name: main, image: none, resources: {requests: {cpu: 1m}}}]}")))
        .isTrue();
    awaitPods(bound + 1);
    api.patch(
            Resource.PODS.path(namespace, "ended") + "/status",
            json("{status: {phase: Succeeded}}"))
        .orThrow("end");
    awaitPods(bound);

    for (NodeCapacity node : capacity.nodes()) {
      String described = cluster.kubectl("describe", "node", node.name());
      for (String resource : List.of("cpu", "memory", "example.com/gpu")) {
        Matcher row =
            Pattern.compile("(?m)^  " + resource + " +(\\S+)(?: \\(\\d+%\\))? +(\\S+)")
                .matcher(described.substring(described.indexOf("Allocated resources")));
        assertThat(row.find()).as(described).isTrue();
        assertThat(node.usage().requested().get(resource))
            .as(described)
            .isEqualByComparingTo(Quantity.fromString(row.group(1)).getNumber());
        assertThat(node.usage().limits().get(resource))
            .as(described)
            .isEqualByComparingTo(Quantity.fromString(row.group(2)).getNumber());
      }
    }
  }

  @Test
  void allReplicasAndTheQuotaCount() {
    JsonObject pod =
        json(
            "{containers: [{name: main, image: none, resources: {limits: {'example.com/gpu': 2}}}], topologySpreadConstraints: []}");
    assertThat(capacity.fit(job(pod, 4)))
        .matches(fit -> fit.when() == Fit.When.NOW && fit.notWeighed().contains("topology spread"));
    assertThat(capacity.fit(job(pod, 5)).toString())
        .startsWith("NEVER")
        .contains("too little example.com/gpu", "1 with cordoned", "autoscaler");

    String limited = cluster.createNamespace("quota").name();
    api.create(
            new Resource("v1", "resourcequotas").path(limited),
            json(
                "{apiVersion: v1, kind: ResourceQuota, metadata: {name: team}, spec: {hard: {'requests.example.com/gpu': 4}}}"),
            false)
        .orThrow("create");
    assertThat(capacity.fit(job(pod, 3).toBuilder().namespace(limited).build()).toString())
        .startsWith("NEVER: Quota team");
  }

  @Test
  void nodesComeAndGoAndAMissingPermissionIsNamed() throws IOException {
    addNode(6);
    eventually(
        () ->
            assertThat(capacity.nodes())
                .hasSize(7)
                .filteredOn(NodeCapacity::isCordoned)
                .hasSize(1));
    api.call("DELETE", NODES.path("", "node-6"), Map.of(), null).orThrow("delete");
    eventually(() -> assertThat(capacity.nodes()).hasSize(6));

    Path nobody =
        Files.writeString(
            Path.of("target/nobody.yaml"),
            Files.readString(cluster.kubeconfig())
                .replaceFirst("(?m)^  user:$", "  user:\n    as: nobody"));
    try (Capacity refused = Capacity.builder().kubeconfig(nobody).start()) {
      assertThatThrownBy(() -> refused.awaitSynced(Eventually.PATIENCE))
          .hasMessageContaining("cannot list resource \"nodes\"");
    } finally {
      Files.delete(nobody);
    }
  }
}
