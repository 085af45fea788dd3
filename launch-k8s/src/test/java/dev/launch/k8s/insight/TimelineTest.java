package dev.launch.k8s.insight;

import static dev.launch.Timeline.Milestone.ALL_PODS_SCHEDULED;
import static dev.launch.Timeline.Milestone.ENDED;
import static dev.launch.Timeline.Milestone.FIRST_POD_CREATED;
import static dev.launch.Timeline.Milestone.FIRST_SCHEDULING_DECISION;
import static dev.launch.Timeline.Milestone.IMAGE_PULLED;
import static dev.launch.Timeline.Milestone.LAST_POD_CREATED;
import static dev.launch.Timeline.Milestone.STARTED;
import static dev.launch.Timeline.Milestone.SUBMITTED;
import static dev.launch.Timeline.Milestone.WORKLOAD_CREATED;
import static dev.launch.support.Eventually.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.entry;

import com.google.gson.JsonNull;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import dev.launch.Cause;
import dev.launch.RunState;
import dev.launch.SubmittedRun;
import dev.launch.Timeline;
import dev.launch.k8s.ClusterFixture;
import dev.launch.k8s.internal.json.Json;
import dev.launch.k8s.status.WorkloadKind;
import dev.launch.k8s.testing.ApiRequest;
import dev.launch.k8s.testing.FaultProxy;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TimelineTest extends ClusterFixture {
  @Test
  void anEvictedRunKeepsItsMilestonesAndInventsNone() throws Exception {
    SubmittedRun run = awaitState(runner().submit(script("sleep 600").build()), RunState.RUNNING);
    assertThat(run.timeline().at(ENDED)).isEmpty();
    namespace.evictPods(run);
    assertEnds(run, RunState.PREEMPTED, Cause.EVICTED);
    eventually(() -> assertThat(pods()).isEmpty());
    Timeline timeline = run.timeline();

    assertThat(timeline.milestones())
        .containsKeys(
            SUBMITTED,
            WORKLOAD_CREATED,
            FIRST_POD_CREATED,
            LAST_POD_CREATED,
            FIRST_SCHEDULING_DECISION,
            ALL_PODS_SCHEDULED,
            IMAGE_PULLED,
            STARTED,
            ENDED)
        .hasSize(9);
    assertThat(timeline.evictions())
        .singleElement()
        .matches(eviction -> eviction.pod().isPresent() && eviction.preemptor().isEmpty());
  }

  private static List<ApiRequest> eventLists(FaultProxy proxy) {
    return proxy.requests().stream()
        .filter(request -> request.concerns("events") && !request.target().contains("Warning"))
        .toList();
  }

  /** Makes a Job whose Events tell of pods that were evicted and have gone. */
  private SubmittedRun withEvictedPods(FaultProxy proxy, int pods) {
    SubmittedRun run = runner(proxy).submit(suspended().build());
    for (int pod = 0; pod < pods; pod++) {
      event("Job", nameOf(run), "SuccessfulCreate", 10, "Created pod: gone-" + pod);
      event("Pod", "gone-" + pod, "Evicted", 20, "Low on memory");
    }
    event("Pod", "of-another-run", "Evicted", 20, "Low on memory");
    return run;
  }

  @Test
  void aRunReadsOnlyTheEventsAboutItsOwnObjects() {
    FaultProxy proxy = proxy();

    assertThat(withEvictedPods(proxy, 2).timeline().evictions()).hasSize(2);
    assertThat(eventLists(proxy))
        .hasSize(3)
        .allMatch(request -> request.target().contains("involvedObject.name"));
  }

  @Test
  void aRunWithManyPodsMakesNoRequestForEach() {
    FaultProxy proxy = proxy();

    assertThat(withEvictedPods(proxy, 30).timeline().evictions()).hasSize(30);
    assertThat(eventLists(proxy)).hasSize(17);
  }

  private void install(String apiVersion, String kind) {
    namespace.installKind(WorkloadKind.builder(apiVersion, kind).build());
  }

  private void event(String kind, String name, String reason, int second, String message) {
    create(
        Json.of(
            "apiVersion",
            "v1",
            "kind",
            "Event",
            "metadata",
            Json.of("generateName", "e-"),
            "reason",
            reason,
            "message",
            message,
            "firstTimestamp",
            "2030-01-01T00:00:" + second + "Z",
            "involvedObject",
            Json.of("kind", kind, "name", name, "namespace", namespace.name())));
  }

  @Test
  void theSamplerJoinsRunAisObjectsByNameAndSurvivesOddOnes(@TempDir Path out) throws Exception {
    install("run.ai/v2alpha1", "TrainingWorkload");
    install("run.ai/v1", "RunaiJob");
    install("scheduling.run.ai/v2alpha2", "PodGroup");
    create(
        "{apiVersion: run.ai/v2alpha1, kind: TrainingWorkload, metadata: {name: bert}, spec: {name: {value: child}}}");
    create("{apiVersion: run.ai/v1, kind: RunaiJob, metadata: {name: child}}");
    create(
        "{apiVersion: scheduling.run.ai/v2alpha2, kind: PodGroup, metadata: {name: pg, labels: {release: child}}}");
    for (String name : List.of("child", "stray")) {
      create(
          "{apiVersion: v1, kind: Pod, metadata: {name: NAME-0, labels: {release: NAME}}, spec: {schedulerName: none, volumes: [{name: d, persistentVolumeClaim: {claimName: data}}], containers: [{name: c, image: i}]}}"
              .replace("NAME", name));
    }
    event(
        "PodGroup",
        "pg",
        "Evict",
        30,
        "Pod "
            + namespace.name()
            + "/child-0 was preempted by higher priority workload team/pg-urgent");
    event("PodGroup", "pg", "Evict", 40, "<script>alert(1)</script>");
    event("PersistentVolumeClaim", "data", "ExternalProvisioning", 12, "");
    event("PersistentVolumeClaim", "data", "ExternalProvisioning", 11, "");
    event("PersistentVolumeClaim", "data", "ProvisioningSucceeded", 20, "");
    assertEnds(runner().submit(script("true").id("ours").build()), RunState.FINISHED, null);
    FaultProxy proxy = closing(FaultProxy.start(namespace.cluster().kubeconfig()));
    Sample sample =
        Sampler.builder()
            .kubeconfig(proxy.kubeconfig())
            .recordedTimes(
                (space, name) -> Optional.of(Instant.ofEpochSecond(Map.of("bert", 60).get(name))))
            .build()
            .sample(namespace.name());
    sample.writeTo(out);

    assertThat(sample.runs())
        .extracting(SampledRun::kind)
        .containsExactly("TrainingWorkload", "Job");
    assertThat(sample.runs().get(0).timeline().evictions().get(0).preemptor())
        .contains("team/pg-urgent");
    JsonObject bert =
        JsonParser.parseString(Files.readString(out.resolve("sampled.json")))
            .getAsJsonArray()
            .get(0)
            .getAsJsonObject();
    assertThat(Json.textMap(bert, ""))
        .contains(
            entry("jobName", "bert"),
            entry("backendJobCreatedTimestamp", "1970-01-01T00:01:00Z"),
            entry("firstEvictionTimestamp", "2030-01-01T00:00:30Z"),
            entry("firstPVCBindRequestTimestamp", "2030-01-01T00:00:11Z"),
            entry("firstPVCBindTimestamp", "2030-01-01T00:00:20Z"));
    assertThat(Stream.of("job", "podGroup", "firstPod"))
        .allMatch(what -> Json.has(bert, what + "CreatedTimestamp"));
    assertThat(bert.get("podSchedulingDecisionTimestamp")).isEqualTo(JsonNull.INSTANCE);
    assertThat(String.join("\n", sample.problems()))
        .contains("stray-0", "names no evicted pod", "No recorded time for ours");
    assertThat(out.resolve("report.html"))
        .content(UTF_8)
        .contains("&lt;script&gt;")
        .doesNotContain("<script");
    assertThat(
            proxy.requests().stream()
                .filter(request -> request.concerns("namespaces"))
                .map(ApiRequest::target))
        .doesNotHaveDuplicates();
  }
}
