package dev.launch.k8s.internal.model;

import static dev.launch.k8s.internal.json.Streaming.enterObject;
import static dev.launch.k8s.internal.json.Streaming.fields;
import static dev.launch.k8s.internal.json.Streaming.nextField;
import static dev.launch.k8s.internal.json.Streaming.shared;
import static dev.launch.k8s.internal.json.Streaming.text;

import com.google.gson.JsonObject;
import com.google.gson.stream.JsonReader;
import dev.launch.CleanUp;
import dev.launch.RunState;
import dev.launch.internal.logs.LogSettings;
import dev.launch.k8s.internal.json.Json;
import dev.launch.k8s.internal.kind.Adapter;
import dev.launch.k8s.internal.kind.Kind;
import dev.launch.k8s.internal.kind.LabelKeys;
import dev.launch.k8s.internal.kind.Table;
import dev.launch.k8s.internal.kind.Trait;
import java.io.IOException;
import java.io.StringReader;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads workloads of one kind into our records. Only the few fields that matter become a tree. */
public final class WorkloadReader {
  private static final List<String> SPEC_FIELDS =
      List.of(
          "suspend",
          "runPolicy",
          "completions",
          "completionMode",
          "backoffLimit",
          "backoffLimitPerIndex",
          "minAvailable",
          "elasticPolicy",
          "podReplacementPolicy",
          "managedBy");

  private static final List<String> STATUS_FIELDS =
      List.of(
          "conditions",
          "reason",
          "message",
          "startTime",
          "succeeded",
          "failed",
          "failedIndexes",
          "uncountedTerminatedPods",
          "completionTime",
          "endTime",
          "finishedAt",
          "terminationTime",
          "lastSubmissionAttemptTime",
          "ready",
          "replicatedJobsStatus",
          "jobsStatus");
  private static final List<String> START_TIMES =
      List.of(
          "status.startTime",
          "status.state.lastTransitionTime",
          "status.lastSubmissionAttemptTime");
  private static final List<String> END_TIMES =
      List.of(
          "status.completionTime",
          "status.endTime",
          "status.finishedAt",
          "status.terminationTime",
          "status.state.lastTransitionTime");
  private static final List<String> MESSAGES =
      List.of("status.message", "status.state.message", "status.applicationState.errorMessage");
  private static final Set<String> RESTART_CONDITIONS =
      Set.of("Suspended", "Restarting", "RestartingJobSet", "ResourcesDeployed");

  private final Kind kind;
  private volatile @Nullable WorkloadSpec lastSpec;
  private final Set<String> specFields = new HashSet<>(SPEC_FIELDS);
  private final Set<String> statusFields = new HashSet<>(STATUS_FIELDS);

  public WorkloadReader(Kind kind) {
    this.kind = kind;
    specFields.addAll(kind.table().fieldsUnder("spec"));
    statusFields.addAll(kind.table().fieldsUnder("status"));
    if (!kind.suspendField().isEmpty()) {
      specFields.add(kind.suspendField().split("\\.", -1)[1]);
    }
    specFields.addAll(kind.adapter().specFields());
  }

  public Workload read(JsonObject object) {
    JsonObject metadata = new JsonObject();
    metadata.asMap().putAll(Json.object(object, "metadata").asMap());
    metadata.remove("managedFields"); // most of the object, which is not worth printing again
    Metadata meta = new Metadata();
    try {
      meta.read(new JsonReader(new StringReader(metadata.toString())));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return toRecord(meta, object);
  }

  public Workload read(JsonReader in) throws IOException {
    Metadata meta = new Metadata();
    JsonObject object = new JsonObject();
    for (boolean open = enterObject(in); open && nextField(in); ) {
      switch (in.nextName()) {
        case "metadata" -> meta.read(in);
        case "spec" -> object.add("spec", fields(in, specFields::contains));
        case "status" -> object.add("status", fields(in, statusFields::contains));
        default -> in.skipValue();
      }
    }
    return toRecord(meta, object);
  }

  private Workload toRecord(Metadata meta, JsonObject object) {
    String id = meta.annotation(LabelKeys.ID);
    // On a Job, the run label marks an operator's child. On one that nothing owns, someone has put
    // it by mistake.
    String key = kind.is(Trait.PODS_CARRY_UID) && !meta.hasOwner ? "" : meta.label(LabelKeys.RUN);
    String timeout = meta.annotation(LabelKeys.START_TIMEOUT);
    return new Workload(
        kind,
        meta.uid,
        meta.resourceVersion,
        meta.namespace,
        meta.name,
        id.isEmpty() ? meta.name : id,
        key.isEmpty() ? meta.uid : key,
        userLabels(meta),
        meta.created,
        meta.deletion != 0,
        wholeNumber(timeout) * 1000,
        cleanUp(meta.annotation(LabelKeys.CLEAN_UP)),
        SecretRef.parse(
            meta.annotation(LabelKeys.SECRETS) + "," + meta.annotation(LabelKeys.USED_SECRETS)),
        meta.annotation(LabelKeys.FILES),
        LogSettings.parse(meta.annotation(LabelKeys.LOG_SETTINGS)),
        Stall.parse(meta.annotation(LabelKeys.STALL)),
        Verdict.parse(meta.annotation(LabelKeys.VERDICT)),
        spec(object, meta),
        status(object, meta));
  }

  private static long wholeNumber(String text) {
    try {
      return text.isEmpty() ? 0 : Math.min(Integer.MAX_VALUE, Long.parseLong(text));
    } catch (NumberFormatException e) {
      return 0;
    }
  }

  private static @Nullable CleanUp cleanUp(String name) {
    return name.isEmpty()
        ? null
        : Stream.of(CleanUp.values())
            .filter(policy -> policy.name().equals(name))
            .findAny()
            .orElse(null);
  }

  private static Map<String, String> userLabels(Metadata meta) {
    Map<String, String> labels = new HashMap<>();
    for (int i = 0; i < meta.labels.size(); i += 2) {
      if (!meta.labels.get(i).startsWith(LabelKeys.PREFIX)) {
        labels.put(shared(meta.labels.get(i)), shared(meta.labels.get(i + 1)));
      }
    }
    return Map.copyOf(labels);
  }

  private WorkloadStatus status(JsonObject object, Metadata meta) {
    Table.Reading reading = kind.table().read(object);
    JsonObject condition = reading.condition();
    boolean ended = reading.state() != null && reading.state().isFinal();
    long since = Math.max(meta.created, latest(object, START_TIMES));
    for (JsonObject other : Json.objects(object, "status.conditions")) {
      if (RESTART_CONDITIONS.contains(Json.text(other, "type"))) {
        since = Math.max(since, Json.time(other, "lastTransitionTime"));
      }
    }
    long endedAt =
        !ended
            ? 0
            : condition != null
                ? Json.time(condition, "lastTransitionTime")
                : latest(object, END_TIMES);
    String message = Json.text(condition, "message");
    for (String path : MESSAGES) {
      message = message.isEmpty() ? Json.text(object, path) : message;
    }
    int counted = counted(object, "succeeded") + counted(object, "failed");
    boolean countsAll =
        kind.is(Trait.COUNTS_PODS) && meta.annotation(LabelKeys.UNCOUNTED_RETRIES).isEmpty();
    RunState state = reading.state();
    return new WorkloadStatus(
        state == null ? null : kind.adapter().refine(state, object),
        reading.unknownWord(),
        shared(
            condition != null
                ? Json.text(condition, "reason")
                : Json.text(object, "status.reason")),
        shared(message),
        since,
        endedAt,
        deadline(object),
        // A Job forgets the pods that it stopped when it was suspended.
        new WorkloadStatus.PodCounts(
            countsAll && Json.condition(object, "Suspended").isEmpty()
                ? Integer.valueOf(counted)
                : null,
            !countsAll || counted > 0,
            counted(object, "succeeded"),
            counted(object, "failed"),
            Json.text(object, "status.failedIndexes")),
        manager(object, counted));
  }

  private WorkloadSpec spec(JsonObject object, Metadata meta) {
    Adapter adapter = kind.adapter();
    boolean hasField = !kind.suspendField().isEmpty();
    int planned = (int) wholeNumber(meta.annotation(LabelKeys.PODS));
    Integer minAvailable = ifSet(object, "spec.minAvailable");
    // Volcano fills in the number of all pods, and such a gang is not elastic.
    Integer minimum =
        minAvailable != null && planned > 0 && minAvailable >= planned ? null : minAvailable;
    WorkloadSpec spec =
        new WorkloadSpec(
            hasField && Json.isTrue(object, kind.suspendField()),
            (hasField || adapter.takesCommands()) && adapter.canSuspend(object),
            new WorkloadSpec.Completions(
                Json.number(object, "spec.completions", 1),
                Json.text(object, "spec.completionMode").equals("Indexed"),
                Json.has(object, "spec.backoffLimitPerIndex")),
            new WorkloadSpec.Gang(
                minimum != null ? minimum : ifSet(object, "spec.elasticPolicy.minReplicas"),
                planned > 0 ? Integer.valueOf(planned) : null),
            new WorkloadSpec.PodPolicy(
                adapter.keepsPods(object),
                Json.text(object, "spec.podReplacementPolicy").equals("Failed"),
                ifSet(object, adapter.backoffLimitField()),
                !meta.annotation(LabelKeys.UNCOUNTED_RETRIES).isEmpty()));
    // Most runs of a program ask for the same, and can share one copy.
    WorkloadSpec last = lastSpec;
    if (last != null && last.equals(spec)) {
      return last;
    }
    lastSpec = spec;
    return spec;
  }

  private long deadline(JsonObject object) {
    int seconds =
        kind.is(Trait.MISSES_TIME_LIMIT) ? Json.number(object, kind.timeLimitField(), 0) : 0;
    long started = seconds > 0 ? Json.time(object, "status.startTime") : 0;
    return started == 0 ? 0 : started + seconds * 1000L;
  }

  private static @Nullable Integer ifSet(JsonObject object, String path) {
    int number = Json.number(object, path, -1);
    return number < 0 ? null : Integer.valueOf(number);
  }

  /**
   * See https://kueue.sigs.k8s.io/docs/concepts/multikueue/, which copies the other cluster's
   * status to this one.
   */
  private WorkloadStatus.@Nullable Manager manager(JsonObject object, int counted) {
    String name =
        Json.text(object, "spec.managedBy") + Json.text(object, "spec.runPolicy.managedBy");
    if (!kind.adapter().runsElsewhere(name)) {
      return null;
    }
    int ready = Json.number(object, "status.ready", 0);
    for (String jobs : List.of("status.replicatedJobsStatus", "status.jobsStatus")) {
      ready +=
          Json.objects(object, jobs).stream().mapToInt(job -> Json.number(job, "ready", 0)).sum();
    }
    return new WorkloadStatus.Manager(name, ready, counted > 0);
  }

  private static int counted(JsonObject object, String outcome) {
    JsonObject status = Json.object(object, "status");
    return Json.number(status, outcome, 0)
        + Json.texts(status.get("uncountedTerminatedPods"), outcome).size();
  }

  private static long latest(JsonObject object, List<String> paths) {
    long latest = 0;
    for (String path : paths) {
      latest = Math.max(latest, Json.time(object, path));
    }
    return latest;
  }
}
