package dev.launch.k8s.internal.timeline;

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
import dev.launch.k8s.internal.json.Times;
import dev.launch.k8s.internal.kind.Kind;
import dev.launch.k8s.internal.kind.LabelKeys;
import dev.launch.k8s.internal.model.KindCatalog;
import dev.launch.k8s.internal.model.WorkloadReader;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads one workload's milestones from its family of objects and their Events. */
public final class Milestones {
  private static final Set<String> EVICTION_EVENTS =
      Set.of("Evict", "Evicted", "Preempted", "Preempting", "TaintManagerEviction");
  private static final Pattern VICTIM =
      Pattern.compile(
          "(?:Pod|remaining pod:) (?:[a-z0-9-]+/)?([a-z0-9][-a-z0-9.]*[a-z0-9])(?: was| has|$)");
  private static final Pattern PREEMPTOR =
      Pattern.compile(
          "(?:by (?:higher priority )?(?:workload|job|pod)|JobUID:) ([\\w/][-\\w/.]*\\w)");
  private static final Pattern CREATED_POD = Pattern.compile("Created pod: (\\S+)");

  private final Snapshot snapshot;
  private final Map<Timeline.Milestone, Instant> times = new EnumMap<>(Timeline.Milestone.class);
  private final Map<String, Timeline.Eviction> evictions = new LinkedHashMap<>();
  private final List<Instant> pulls = new ArrayList<>();
  private final List<Instant> bindings = new ArrayList<>();

  private Milestones(Snapshot snapshot) {
    this.snapshot = snapshot;
  }

  /** Reads a family, whose first member is the workload. */
  public static Timeline of(Snapshot snapshot, List<JsonObject> family, KindCatalog kinds) {
    return new Milestones(snapshot).read(family, kinds);
  }

  private Timeline read(List<JsonObject> family, KindCatalog kinds) {
    JsonObject workload = family.get(0);
    earliest(SUBMITTED, instant(Json.annotation(workload, LabelKeys.SUBMITTED_AT)));
    earliest(WORKLOAD_CREATED, created(workload));
    List<JsonObject> pods = family.stream().filter(member -> kind(member).equals("Pod")).toList();
    pods.forEach(this::readPod);
    Set<String> podNames =
        pods.stream().map(Milestones::name).collect(Collectors.toCollection(HashSet::new));
    for (JsonObject member : family) {
      Kind kind = kinds.known(Json.text(member, "apiVersion"), kind(member));
      boolean isRoot = Snapshot.uid(member).equals(Snapshot.uid(workload));
      if (kind != null && !isRoot) {
        earliest(CHILD_JOB_CREATED, created(member));
      }
      // A Run:ai workload has no status that we know, so its child's stands for it.
      boolean decides =
          isRoot || kinds.known(Json.text(workload, "apiVersion"), kind(workload)) == null;
      if (kind != null && decides && !times.containsKey(ENDED)) {
        long ended = new WorkloadReader(kind).read(member).status().endedAt();
        earliest(ENDED, ended == 0 ? null : Instant.ofEpochMilli(ended));
      }
      if (kind(member).equals("PodGroup")) {
        earliest(POD_GROUP_CREATED, created(member));
      } else if (kind(member).equals("Workload")) {
        readAdmission(member);
      }
      for (JsonObject event : snapshot.events(kind(member), name(member))) {
        // A pod may be made again under its name. Anything else of that name is an earlier object.
        String about = Json.text(event, "involvedObject.uid");
        Instant began = times.get(WORKLOAD_CREATED);
        Instant at = time(event);
        if (about.isEmpty()
            || about.equals(Snapshot.uid(member))
            || (kind(member).equals("Pod") && began != null && at != null && !at.isBefore(began))) {
          readEvent(event);
          Matcher made = CREATED_POD.matcher(Json.text(event, "message"));
          if (made.matches() && podNames.add(made.group(1))) {
            snapshot.events("Pod", made.group(1)).forEach(this::readEvent);
          }
        }
      }
    }
    if (!pods.isEmpty()
        && pods.stream()
            .allMatch(pod -> Json.isTrue(Json.condition(pod, "PodScheduled"), "status"))) {
      pods.forEach(
          pod -> latest(ALL_PODS_SCHEDULED, transition(Json.condition(pod, "PodScheduled"))));
      if (!times.containsKey(ALL_PODS_SCHEDULED)) {
        bindings.forEach(binding -> latest(ALL_PODS_SCHEDULED, binding)); // the pods have gone
      }
    }
    Instant started = times.getOrDefault(STARTED, Instant.MAX);
    pulls.stream()
        .filter(pull -> !pull.truncatedTo(ChronoUnit.SECONDS).isAfter(started))
        .forEach(pull -> latest(IMAGE_PULLED, pull));
    return Timeline.of(times, List.copyOf(evictions.values()));
  }

  private void readPod(JsonObject pod) {
    earliest(FIRST_POD_CREATED, created(pod));
    latest(LAST_POD_CREATED, created(pod));
    JsonObject scheduled = Json.condition(pod, "PodScheduled");
    if (!Json.text(scheduled, "reason").equals("SchedulingGated")) {
      earliest(FIRST_SCHEDULING_DECISION, transition(scheduled));
    }
    for (JsonObject container : Json.objects(pod, "status.containerStatuses")) {
      Stream.of("state.running", "state.terminated", "lastState.terminated")
          .forEach(state -> earliest(STARTED, instant(Json.text(container, state + ".startedAt"))));
    }
    JsonObject disruption = Json.condition(pod, "DisruptionTarget");
    if (Json.isTrue(disruption, "status")) {
      evicted(name(pod), name(pod), transition(disruption), null, Json.text(disruption, "message"));
    }
    for (JsonObject volume : Json.objects(pod, "spec.volumes")) {
      String claim =
          Json.has(volume, "ephemeral")
              ? name(pod) + "-" + Json.text(volume, "name")
              : Json.text(volume, "persistentVolumeClaim.claimName");
      snapshot.events("PersistentVolumeClaim", claim).forEach(this::readEvent);
    }
  }

  private void readAdmission(JsonObject workload) {
    if (Json.isTrue(Json.condition(workload, "Admitted"), "status")) {
      earliest(ADMITTED, transition(Json.condition(workload, "Admitted")));
    }
    JsonObject evicted = Json.condition(workload, "Evicted");
    if (Json.isTrue(evicted, "status")) {
      evicted(
          Json.text(evicted, "message"),
          null,
          transition(evicted),
          null,
          Json.text(evicted, "message"));
    }
  }

  private void readEvent(JsonObject event) {
    String reason = Json.text(event, "reason");
    Instant at = time(event);
    switch (reason) {
      case "FailedScheduling" -> earliest(FIRST_SCHEDULING_DECISION, at);
      case "Scheduled" -> {
        earliest(FIRST_SCHEDULING_DECISION, at);
        Stream.ofNullable(at).forEach(bindings::add);
      }
      case "Admitted" -> earliest(ADMITTED, at);
      case "ExternalProvisioning" -> earliest(VOLUME_REQUESTED, at);
      case "ProvisioningSucceeded" -> earliest(VOLUME_BOUND, at);
      case "Pulled" -> Stream.ofNullable(at).forEach(pulls::add);
      default -> {
        String message = Json.text(event, "message");
        if ((EVICTION_EVENTS.contains(reason) || reason.startsWith("EvictedDueTo"))
            && !message.startsWith("Cancelling")) {
          readEviction(event, message, at);
        }
      }
    }
  }

  private void readEviction(JsonObject event, String message, @Nullable Instant at) {
    String subject = Json.text(event, "involvedObject.kind");
    Matcher victim = VICTIM.matcher(message);
    String pod =
        subject.equals("Pod")
            ? Json.text(event, "involvedObject.name")
            : victim.find() ? victim.group(1) : null;
    if (pod == null && subject.equals("PodGroup")) {
      snapshot.problems().add("Event " + name(event) + " names no evicted pod: " + message);
    }
    String evictor = Json.annotation(event, "evictor-pod-group-name");
    String named = evictor.isEmpty() ? Json.text(event, "related.name") : evictor;
    evicted(pod != null ? pod : message, pod, at, named.isEmpty() ? null : named, message);
  }

  /** A pod's condition and its Event tell of the same eviction, if they lie close together. */
  private void evicted(
      String subject,
      @Nullable String pod,
      @Nullable Instant at,
      @Nullable String named,
      String message) {
    if (at == null) {
      return;
    }
    Matcher told = PREEMPTOR.matcher(message);
    String preemptor = named != null ? named : told.find() ? told.group(1) : null;
    Timeline.Eviction same = evictions.get(subject);
    if (same == null || Duration.between(same.time(), at).abs().toSeconds() > 60) {
      evictions.put(same == null ? subject : subject + at, eviction(at, pod, preemptor, message));
    } else if (same.preemptor().isEmpty() && preemptor != null) {
      evictions.put(
          subject, eviction(at.isBefore(same.time()) ? at : same.time(), pod, preemptor, message));
    }
  }

  private static Timeline.Eviction eviction(
      Instant at, @Nullable String pod, @Nullable String preemptor, String message) {
    return Timeline.Eviction.builder(at, message).pod(pod).preemptor(preemptor).build();
  }

  private void earliest(Timeline.Milestone milestone, @Nullable Instant time) {
    if (time != null) {
      times.merge(milestone, time, (one, other) -> one.isBefore(other) ? one : other);
    }
  }

  private void latest(Timeline.Milestone milestone, @Nullable Instant time) {
    if (time != null) {
      times.merge(milestone, time, (one, other) -> one.isAfter(other) ? one : other);
    }
  }

  private static @Nullable Instant time(JsonObject event) {
    return Stream.of("firstTimestamp", "eventTime", "lastTimestamp", "metadata.creationTimestamp")
        .flatMap(path -> Stream.ofNullable(instant(Json.text(event, path))))
        .findFirst()
        .orElse(null);
  }

  private static @Nullable Instant transition(JsonObject condition) {
    return instant(Json.text(condition, "lastTransitionTime"));
  }

  private static @Nullable Instant created(JsonObject object) {
    return instant(Json.text(object, "metadata.creationTimestamp"));
  }

  /** A container that never ran has the epoch as its start. */
  private static @Nullable Instant instant(String text) {
    Instant time = Times.parse(text, text.length());
    return time == null || time.getEpochSecond() <= 1 ? null : time;
  }

  private static String kind(JsonObject object) {
    return Json.text(object, "kind");
  }

  private static String name(JsonObject object) {
    return Json.text(object, "metadata.name");
  }
}
