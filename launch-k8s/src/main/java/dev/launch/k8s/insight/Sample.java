package dev.launch.k8s.insight;

import static dev.launch.Timeline.Milestone.ADMITTED;
import static dev.launch.Timeline.Milestone.ALL_PODS_SCHEDULED;
import static dev.launch.Timeline.Milestone.CHILD_JOB_CREATED;
import static dev.launch.Timeline.Milestone.ENDED;
import static dev.launch.Timeline.Milestone.FIRST_POD_CREATED;
import static dev.launch.Timeline.Milestone.FIRST_SCHEDULING_DECISION;
import static dev.launch.Timeline.Milestone.IMAGE_PULLED;
import static dev.launch.Timeline.Milestone.LAST_POD_CREATED;
import static dev.launch.Timeline.Milestone.POD_GROUP_CREATED;
import static dev.launch.Timeline.Milestone.STARTED;
import static dev.launch.Timeline.Milestone.SUBMITTED;
import static dev.launch.Timeline.Milestone.VOLUME_BOUND;
import static dev.launch.Timeline.Milestone.VOLUME_REQUESTED;
import static dev.launch.Timeline.Milestone.WORKLOAD_CREATED;

import com.google.gson.JsonObject;
import dev.launch.Timeline;
import dev.launch.k8s.internal.json.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.BiConsumer;

/** The timelines of a namespace's workloads. Immutable. */
public final class Sample {
  private final String namespace;
  private final List<SampledRun> runs;
  private final List<String> problems;

  Sample(String namespace, List<SampledRun> runs, List<String> problems) {
    this.namespace = namespace;
    this.runs = List.copyOf(runs);
    this.problems = problems.stream().distinct().toList();
  }

  public List<SampledRun> runs() {
    return runs;
  }

  /** Returns what could not be read or joined. Each cost only its own datum. */
  public List<String> problems() {
    return problems;
  }

  /** Returns the text of {@code sampled.json}. */
  public String toJson() {
    return Json.pretty(Json.tree(runs.stream().map(this::toJson).toList()));
  }

  /** Returns the text of {@code report.html}, a page that needs no other file. */
  public String toHtml() {
    return Report.page(namespace, runs, problems);
  }

  /** Writes both files, making the folder if need be. */
  public void writeTo(Path folder) throws IOException {
    Files.createDirectories(folder);
    Files.writeString(folder.resolve("sampled.json"), toJson() + "\n");
    Files.writeString(folder.resolve("report.html"), toHtml());
  }

  private JsonObject toJson(SampledRun run) {
    Timeline timeline = run.timeline();
    JsonObject json = Json.of("jobName", run.name(), "jobNamespace", namespace);
    json.addProperty(
        "projectName",
        namespace.startsWith("runai-") ? namespace.substring("runai-".length()) : null);
    BiConsumer<String, Optional<Instant>> add =
        (field, time) ->
            json.addProperty(field + "Timestamp", time.map(Instant::toString).orElse(null));
    add.accept("backendJobCreated", run.recorded());
    add.accept("workloadCreated", timeline.at(WORKLOAD_CREATED));
    add.accept("jobCreated", timeline.at(CHILD_JOB_CREATED));
    add.accept("podGroupCreated", timeline.at(POD_GROUP_CREATED));
    add.accept("firstPodCreated", timeline.at(FIRST_POD_CREATED));
    add.accept("lastPodCreated", timeline.at(LAST_POD_CREATED));
    add.accept("podSchedulingDecision", timeline.at(FIRST_SCHEDULING_DECISION));
    add.accept(
        "firstEviction", timeline.evictions().stream().findFirst().map(Timeline.Eviction::time));
    add.accept("firstPVCBindRequest", timeline.at(VOLUME_REQUESTED));
    add.accept("firstPVCBind", timeline.at(VOLUME_BOUND));
    add.accept("submitted", timeline.at(SUBMITTED));
    add.accept("admitted", timeline.at(ADMITTED));
    add.accept("allPodsScheduled", timeline.at(ALL_PODS_SCHEDULED));
    add.accept("imagePulled", timeline.at(IMAGE_PULLED));
    add.accept("started", timeline.at(STARTED));
    add.accept("ended", timeline.at(ENDED));
    json.addProperty("kind", run.kind());
    json.add(
        "evictions",
        Json.tree(
            timeline.evictions().stream()
                .map(
                    one ->
                        Json.of(
                            "timestamp",
                            one.time().toString(),
                            "pod",
                            one.pod().orElse(null),
                            "preemptor",
                            one.preemptor().orElse(null),
                            "message",
                            one.message()))
                .toList()));
    return json;
  }
}
