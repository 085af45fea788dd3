package dev.launch.k8s.internal.rules;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import com.google.gson.JsonArray;
import com.google.gson.JsonObject;
import dev.launch.RunState;
import dev.launch.k8s.internal.json.Json;
import dev.launch.k8s.internal.kind.LabelKeys;
import dev.launch.k8s.internal.kind.Table;
import dev.launch.k8s.internal.model.KindCatalog;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.yaml.snakeyaml.LoaderOptions;
import org.yaml.snakeyaml.Yaml;

/** The cases of {@code rules.yaml}, and the tables' words. */
class RulesTest {
  private static final long ZERO = Instant.parse("2026-01-01T00:00:00Z").toEpochMilli();

  static Stream<Arguments> cases() throws IOException {
    String text =
        Files.readString(Path.of("src/test/resources/rules.yaml"))
            .replace("LONG_LINE", "x".repeat(600));
    String timed =
        Pattern.compile("\\bT(\\d+)\\b")
            .matcher(text)
            .replaceAll(
                time ->
                    "'"
                        + Instant.ofEpochMilli(ZERO).plusSeconds(Long.parseLong(time.group(1)))
                        + "'");
    LoaderOptions manyAliases = new LoaderOptions();
    manyAliases.setMaxAliasesForCollections(1000);
    return Json.object(Json.tree(new Yaml(manyAliases).load(timed)), "").asMap().entrySet().stream()
        .map(one -> arguments(one.getKey(), one.getValue()));
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("cases")
  void decides(String name, JsonArray steps) {
    Replay replay = new Replay(ZERO);
    for (JsonObject step : Json.objects(steps, "")) {
      if (step.has("at")) {
        replay.advance(ZERO + Json.number(step, "at", 0) * 1000L - replay.now);
      }
      if (step.has("fresh")) {
        replay.freshSince = Json.isTrue(step, "fresh") ? replay.now : 0;
        replay.afterOutage = true;
      }
      if (step.has("cancel")) {
        replay.evidence.recorded(
            WorkloadRules.cancelled(
                replay.evidence, "enough", (long) Json.number(step, "cancel", 0)));
        replay.decide();
      }
      if (step.has("kubeletAnswers")) {
        replay.evidence.kubeletAnswered(replay.now);
        replay.decide();
      }
      if (step.has("vanished")) {
        replay.evidence.departed(Evidence.Departure.VANISHED);
        replay.decide();
      }
      for (JsonObject object : objects(step)) {
        replay.feed(object, step.has("gone"), true);
      }
      if (step.has("is")) {
        assertThat(replay.outcome()).as("at %s", step).isEqualTo(Json.text(step, "is"));
        assertThat(replay.status().message()).contains(Json.text(step, "says"));
      }
      if (step.has("recorded")) {
        assertThat(replay.recorded).isEqualTo(Json.text(step, "recorded"));
      }
      if (step.has("pods")) {
        assertThat(
                replay.decision.status().pods().stream()
                    .map(
                        pod ->
                            pod.name()
                                + pod.node().map(node -> "@" + node).orElse("")
                                + (pod.isRunning() ? " runs" : "")))
            .containsExactlyElementsOf(Json.texts(step, "pods"));
      }
      if (step.has("tail")) {
        assertThat(replay.status().logTail()).isEqualTo(Json.text(step, "tail"));
      }
      if (step.has("hides")) {
        assertThat(replay.status().message()).doesNotContain(Json.text(step, "hides"));
      }
      if (step.has("shows")) {
        assertThat(
                replay.decision.status().state()
                    + " "
                    + replay.decision.step().getClass().getSimpleName())
            .as("at %s", step)
            .isEqualTo(Json.text(step, "shows"));
      }
      if (step.has("exitCode")) {
        assertThat(replay.status().exitCode().orElse(-1))
            .isEqualTo(Json.number(step, "exitCode", 0));
      }
      if (step.has("interruptions")) {
        assertThat(replay.status().interruptions())
            .isEqualTo(Json.number(step, "interruptions", 0));
      }
    }
  }

  private static List<JsonObject> objects(JsonObject step) {
    List<JsonObject> objects = new ArrayList<>();
    Map.of(
            "job",
            "batch/v1 Job",
            "pytorch",
            "kubeflow.org/v1 PyTorchJob",
            "spark",
            "sparkoperator.k8s.io/v1beta2 SparkApplication",
            "volcano",
            "batch.volcano.sh/v1alpha1 Job",
            "ray",
            "ray.io/v1 RayJob",
            "own",
            "example.com/v1 Own")
        .forEach(
            (key, type) -> {
              if (step.has(key)) {
                JsonObject metadata =
                    Json.of(
                        "uid",
                        "w",
                        "name",
                        "train",
                        "deletionTimestamp",
                        step.get("deleting"),
                        "creationTimestamp",
                        "2026-01-01T00:00:00Z",
                        "annotations",
                        Json.of(
                            LabelKeys.PODS,
                            Set.of("job", "spark", "own").contains(key)
                                ? Json.text(step, "nodes")
                                : "2",
                            LabelKeys.SECRETS,
                            Json.text(step, "secrets"),
                            LabelKeys.START_TIMEOUT,
                            "" + Json.number(step, "timeout", 600)));
                objects.add(
                    Json.of(
                        "apiVersion",
                        type.split(" ", -1)[0],
                        "kind",
                        type.split(" ", -1)[1],
                        "metadata",
                        metadata,
                        "spec",
                        step.get("spec"),
                        "status",
                        conditionsHold(Json.object(step, key))));
              }
            });
    if (step.has("pod")) {
      objects.add(pod(step));
    }
    if (step.has("kueue")) {
      objects.add(
          Json.of(
              "kind",
              "Workload",
              "spec",
              Json.of("active", !step.has("inactive")),
              "status",
              conditionsHold(Json.object(step, "kueue"))));
    }
    if (step.has("event")) {
      objects.add(
          Json.set(
              Json.set(Json.object(step, "event"), "kind", "Event"),
              "involvedObject.uid",
              Json.text(step, "about")));
    }
    return objects;
  }

  private static JsonObject conditionsHold(JsonObject status) {
    Json.objects(status, "conditions")
        .forEach(condition -> Json.setIfAbsent(condition, "status", "True"));
    return status;
  }

  private static JsonObject pod(JsonObject step) {
    String name = Json.text(step, "pod");
    JsonObject status = conditionsHold(Json.object(step, "status"));
    List<JsonObject> containers = new ArrayList<>();
    for (String container : List.of("main", "sidecar", "init")) {
      if (step.has(container)) {
        containers.add(
            Json.of(
                "name",
                container,
                "state",
                step.get(container),
                "restartCount",
                step.get("restarts"),
                "lastState",
                container.equals("main") ? step.get("last") : null));
      }
    }
    status.add("containerStatuses", Json.tree(containers));
    boolean ended = Json.has(step, "main.terminated") && !Json.has(step, "sidecar.running");
    Json.setIfAbsent(
        status,
        "phase",
        ended
            ? (Json.number(step, "main.terminated.exitCode", 0) == 0 ? "Succeeded" : "Failed")
            : Json.has(step, "main.running") ? "Running" : "Pending");
    JsonObject metadata =
        Json.of(
            "uid",
            name,
            "name",
            name,
            "generateName",
            step.has("fixedName") ? null : name.replaceAll("\\d", ""),
            "labels",
            Json.of("training.kubeflow.org/replica-type", step.get("type")),
            "creationTimestamp",
            step.has("made") ? step.get("made") : "2026-01-01T00:00:00Z",
            "deletionTimestamp",
            step.get("deleted"),
            "deletionGracePeriodSeconds",
            step.get("grace"),
            "annotations",
            Json.of(LabelKeys.DEFAULT_CONTAINER, step.has("unnamed") ? null : "main"));
    JsonObject spec =
        Json.of(
            "restartPolicy",
            step.has("last") ? "OnFailure" : "Never",
            "nodeName",
            step.has("main") ? "node" : null,
            "initContainers",
            step.has("init") ? List.of(Json.of("name", "init")) : null,
            "containers",
            Stream.of(
                    "{name: sidecar}",
                    "{name: main, image: trainer, resources: {limits: {memory: 1Gi}}}")
                .skip(step.has("sidecarFirst") ? 0 : 1)
                .map(Json::parse)
                .toList());
    return Json.of("kind", "Pod", "metadata", metadata, "spec", spec, "status", status);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      Other/v1 Mouse                                | {}                                                                       | STARTING
      Other/v1 Mouse                                | {state: {phase: COMPLETING}, phase: failed}                              | RUNNING
      Other/v1 Mouse                                | {state: Timeout}                                                         | FAILED
      Other/v1 Mouse                                | {phase: terminating}                                                     | STOPPING
      Other/v1 Mouse                                | {phase: Dozing, conditions: [{type: Complete}]}                          |
      Other/v1 Mouse                                | {conditions: [{type: Dozing}]}                                           |
          Other/v1 Mouse                                | {conditions: [{type: Dozing, status: 'False'}]}                          | STARTING
      Other/v1 Mouse                                | {conditions: [{type: Running}, {type: Failed}, {type: Complete}]}        | FINISHED
      Other/v1 Mouse                                | {conditions: [{type: Running}, {type: Suspended}, {type: Failed, status: 'False'}]} | SUSPENDED
      kubeflow.org/v2beta1 MPIJob                   | {conditions: [{type: Running}, {type: Failed}]}                          | RUNNING
      batch.volcano.sh/v1alpha1 Job                 | {state: {phase: Aborted}}                                                | SUSPENDED
      ray.io/v1 RayJob                              | {jobDeploymentStatus: Retrying, jobStatus: FAILED}                       | STARTING
      ray.io/v1 RayJob                              | {jobDeploymentStatus: Running, jobStatus: FAILED}                        | RUNNING
      ray.io/v1 RayJob                              | {jobDeploymentStatus: Complete, jobStatus: STOPPED}                      | STOPPED
      ray.io/v1 RayJob                              | {jobDeploymentStatus: ValidationFailed}                                  | FAILED
      sparkoperator.k8s.io/v1beta2 SparkApplication | {applicationState: {state: FAILING}}                                     | RUNNING
      sparkoperator.k8s.io/v1beta2 SparkApplication | {applicationState: {state: SUBMISSION_FAILED}}                           | STARTING
      sparkoperator.k8s.io/v1beta2 SparkApplication | {applicationState: {state: UNKNOWN}}                                     |
      argoproj.io/v1alpha1 Workflow                 | {phase: Failed, conditions: [{type: Completed}]}                         | FAILED
      workload.codeflare.dev/v1beta2 AppWrapper     | {phase: Suspended}                                                       | STARTING
      """)
  void tablesReadTheirKindsWords(String kind, String status, RunState state) {
    Table table =
        new KindCatalog(List.of()).get(kind.split(" ", -1)[0], kind.split(" ", -1)[1]).table();
    assertThat(
            table
                .read(
                    Json.of(
                        "status",
                        conditionsHold(Json.tree(new Yaml().load(status)).getAsJsonObject())))
                .state())
        .isEqualTo(state);
  }

  @Test
  void nullsUnknownFieldsAndABookmarksPodAreReadWithoutComplaint() {
    Replay replay = new Replay(ZERO);
    replay.feed(
        Json.parse(
            "{kind: Job, new: [1], metadata: {uid: w, labels: null, creationTimestamp: null}, spec: null, status: {conditions: [null, 3, {}]}}"),
        false,
        true);
    replay.feed(
        Json.parse(
            "{kind: Pod, status: {containerStatuses: [{state: {running: null}}], conditions: null}, metadata: {}, spec: {containers: null, future: {}}}"),
        false,
        true);
    assertThat(replay.outcome()).isEqualTo("STARTING");
  }
}
