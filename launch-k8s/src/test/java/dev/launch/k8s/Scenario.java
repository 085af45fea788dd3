package dev.launch.k8s;

import static dev.launch.support.Eventually.eventually;
import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import dev.launch.Cause;
import dev.launch.RunSpec;
import dev.launch.RunState;
import dev.launch.RunStatus;
import dev.launch.Runner;
import dev.launch.SubmittedRun;
import dev.launch.k8s.internal.json.Json;
import dev.launch.k8s.internal.kind.LabelKeys;
import dev.launch.k8s.watch.ObjectReader;
import dev.launch.k8s.watch.ResumingWatch;
import dev.launch.k8s.watch.WatchHandler;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.BiConsumer;

/** Plays one entry of {@code endings.yaml}. */
record Scenario(ClusterFixture test, String name, JsonObject scenario, String recordTo) {
  void check() throws Exception {
    String then = Json.text(scenario, "then");
    prepare(then);
    List<String> trace = recordTo == null ? List.of() : record();
    JsonObject expect = Json.object(scenario, "expect");
    // Those that are meant to start must not time out because the test machine is busy.
    boolean neverStarts =
        Set.of("IMAGE_PULL", "VOLUME", "UNSCHEDULABLE", "QUOTA")
                .contains(Json.text(expect, "cause"))
            || name.equals("secret-is-missing");
    Runner other = test.runner();
    CompletableFuture<RunStatus> seenByOther = new CompletableFuture<>();
    other
        .monitor()
        .subscribe(
            (run, status) -> {
              if (status.state().isFinal()) {
                seenByOther.complete(status);
              }
            });
    other.monitor().awaitSynced(ClusterFixture.PATIENCE);
    Instant began = Instant.now();
    SubmittedRun run =
        test.runner()
            .submit(
                RunSpec.builder()
                    .manifest(Json.write(job()))
                    .startTimeout(Duration.ofSeconds(neverStarts ? 30 : 600))
                    .build());
    act(then, run);

    RunStatus status =
        ClusterFixture.assertEnds(
            run,
            RunState.valueOf(Json.text(expect, "state")),
            expect.has("cause") ? Cause.of(Json.text(expect, "cause")) : null);
    assertThat(Duration.between(began, Instant.now()).toSeconds())
        .isGreaterThanOrEqualTo(Json.number(expect, "after", 0));
    assertThat(status.message()).contains(Json.text(expect, "says"));
    if (expect.has("exitCode")) {
      assertThat(status.exitCode()).hasValue(Json.number(expect, "exitCode", 0));
    }
    if (!then.equals("lose-node")) {
      assertThat(test.pods())
          .filteredOn(pod -> !Json.label(pod, LabelKeys.OWNER).isEmpty())
          .noneMatch(pod -> Json.text(pod, "status.phase").equals("Running"));
    }
    assertSame(status, seenByOther.get(3, MINUTES));
    Optional<SubmittedRun> late = test.runner().attach(run.ref());
    if (!name.equals("ttl-zero") && !then.equals("delete-job")) {
      assertSame(status, late.orElseThrow().await(ClusterFixture.PATIENCE));
    }
    if (recordTo != null && !neverStarts) {
      Files.write(Path.of(recordTo, "job-" + name + ".jsonl"), trace);
    }
  }

  private static void assertSame(RunStatus one, RunStatus other) {
    assertThat(other.toBuilder().pods(List.of()).build())
        .isEqualTo(one.toBuilder().pods(List.of()).build());
  }

  private JsonObject job() {
    JsonObject container =
        Json.of(
            "name",
            "main",
            "image",
            "busybox:1.36",
            "command",
            List.of("sh", "-c", Json.text(scenario, "script")));
    JsonObject pod = Json.of("containers", List.of(overlay(container, "container")));
    JsonObject spec = Json.of("template", Json.of("spec", overlay(pod, "pod")));
    return Json.of(
        "apiVersion",
        "batch/v1",
        "kind",
        "Job",
        "metadata",
        Json.of("name", "train"),
        "spec",
        overlay(spec, "job"));
  }

  private JsonObject overlay(JsonObject base, String part) {
    Json.object(scenario, part).asMap().forEach(base::add);
    return base;
  }

  private void prepare(String then) {
    Json.objects(scenario, "setup").forEach(test::create);
    if (scenario.has("setup")) {
      eventually(
          () ->
              assertThat(test.list("v1", "ResourceQuota"))
                  .allMatch(quota -> Json.has(quota, "status.used")));
    }
    if (then.equals("preempt")) {
      String node = Json.text(test.realNode(), "metadata.name");
      test.patch(
          test.path("v1", "Node", node) + "/status",
          "{status: {capacity: {example.com/gpu: '1'}, allocatable: {example.com/gpu: '1'}}}");
    } else if (then.equals("lose-node")) {
      test.create("{apiVersion: v1, kind: Node, metadata: {name: doomed}}");
    }
  }

  private void act(String then, SubmittedRun run) {
    if (then.equals("lose-node")) {
      eventually(
          () ->
              test.patch(
                  test.path("v1", "Pod", run.status().pods().get(0).name()) + "/status",
                  "{status: {phase: Running}}"));
      test.delete(test.path("v1", "Node", "doomed"));
    } else if (then.equals("resume")) {
      ClusterFixture.awaitState(run, RunState.SUSPENDED).resume();
    } else if (!then.isEmpty()) {
      ClusterFixture.awaitState(run, RunState.RUNNING);
      switch (then) {
        case "evict" -> test.namespace.evictPods(run);
        case "delete-job" -> test.delete(test.pathOf(run));
        case "preempt" -> preempt();
        default -> throw new IllegalArgumentException(then);
      }
    }
  }

  private void preempt() {
    String priority = test.namespace.name();
    test.create(
        "{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: "
            + priority
            + "}, value: 1000}");
    test.closing(() -> test.delete(test.path("scheduling.k8s.io/v1", "PriorityClass", priority)));
    eventually(
        () ->
            test.create(
                "{apiVersion: v1, kind: Pod, metadata: {name: urgent}, spec: {restartPolicy: Never, priorityClassName: "
                    + priority
                    + ", containers: [{name: main, image: 'busybox:1.36', command: ['true'], resources: {limits: {example.com/gpu: 1}}}]}}"));
  }

  private List<String> record() {
    List<String> trace = new CopyOnWriteArrayList<>();
    long began = System.currentTimeMillis();
    for (String[] resource :
        new String[][] {
          {"batch/v1", "jobs", "Job"}, {"v1", "pods", "Pod"}, {"v1", "events", "Event"}
        }) {
      BiConsumer<String, JsonObject> add =
          (type, object) -> {
            Json.object(object, "metadata").remove("managedFields");
            Json.object(object, "metadata.annotations").remove(LabelKeys.VERDICT);
            List.of("volumes", "tolerations").forEach(Json.object(object, "spec")::remove);
            Json.objects(object, "status.containerStatuses")
                .forEach(
                    status ->
                        status
                            .keySet()
                            .retainAll(Set.of("name", "state", "lastState", "restartCount")));
            object.addProperty("kind", resource[2]);
            if (Json.text(object, "metadata.name").startsWith("train")
                && !Json.text(object, "type").equals("Normal")) {
              trace.add(
                  Json.write(
                      Json.of(
                          "atMillis",
                          System.currentTimeMillis() - began,
                          "type",
                          type,
                          "object",
                          object)));
            }
          };
      ResumingWatch watch =
          test.closing(
              ResumingWatch.builder(test.namespace.cluster().client(), resource[0], resource[1])
                  .namespace(test.namespace.name())
                  .start(
                      ObjectReader.trees(),
                      new WatchHandler<>() {
                        @Override
                        public void updated(JsonObject object) {
                          add.accept("MODIFIED", object);
                        }

                        @Override
                        public void deleted(JsonObject object) {
                          add.accept("DELETED", object);
                        }
                      }));
      eventually(() -> assertThat(watch.health().isFresh()).isTrue());
    }
    return trace;
  }
}
