package dev.launch.k8s.internal.model;

import static dev.launch.k8s.internal.json.Streaming.enterArray;
import static dev.launch.k8s.internal.json.Streaming.enterObject;
import static dev.launch.k8s.internal.json.Streaming.fields;
import static dev.launch.k8s.internal.json.Streaming.nextField;
import static dev.launch.k8s.internal.json.Streaming.nextItem;
import static dev.launch.k8s.internal.json.Streaming.number;
import static dev.launch.k8s.internal.json.Streaming.shared;
import static dev.launch.k8s.internal.json.Streaming.text;
import static dev.launch.k8s.internal.json.Streaming.textAt;
import static dev.launch.k8s.internal.json.Streaming.word;

import com.google.gson.JsonObject;
import com.google.gson.stream.JsonReader;
import com.google.gson.stream.JsonToken;
import dev.launch.k8s.internal.json.Json;
import dev.launch.k8s.internal.json.Times;
import dev.launch.k8s.internal.kind.Kinds;
import dev.launch.k8s.internal.kind.LabelKeys;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Reads pods into our records, building no tree. */
public final class PodReader {
  /** The bulky parts of a pod that no rule reads. */
  public static final Set<String> UNUSED_KEYS =
      Set.of(
          "managedFields",
          "ownerReferences",
          "volumes",
          "volumeMounts",
          "tolerations",
          "affinity",
          "env",
          "command",
          "args",
          "requests",
          "allocatedResources",
          "securityContext",
          "podIPs",
          "hostIPs");

  private final String keyLabel;
  private final Set<String> mainContainers;

  /**
   * Makes a reader.
   *
   * @param keyLabel the operator's label that holds the workload's name, or empty for our own pods
   * @param mainContainers the kinds' usual names for the main container
   */
  public PodReader(String keyLabel, Set<String> mainContainers) {
    this.keyLabel = keyLabel;
    this.mainContainers = mainContainers;
  }

  /** Returns the key of pods that are found by an operator's label. */
  public static String key(String label, String namespace, String workloadName) {
    return label + "=" + namespace + "/" + workloadName;
  }

  private static final class Draft {
    final Metadata meta = new Metadata();
    final List<ContainerDraft> containers = new ArrayList<>(2);
    String node = "";
    String gates = "";
    String phase = "Pending";
    String reason = "";
    String message = "";
    boolean restarts;
    boolean containersReady;
    long unreadyAt;
    Pod.@Nullable Condition disruption;
    Pod.@Nullable Condition unscheduled;

    /** Spec and status may come in either order. */
    ContainerDraft container(String name) {
      for (ContainerDraft container : containers) {
        if (container.name.equals(name)) {
          return container;
        }
      }
      ContainerDraft added = new ContainerDraft();
      added.name = name;
      containers.add(added);
      return added;
    }
  }

  private static final class ContainerDraft {
    String name = "";
    Pod.Role role = Pod.Role.ORDINARY;
    int order = Integer.MAX_VALUE;
    String image = "";
    String memoryLimit = "";
    boolean probed;
    int restarts;
    State state = State.NONE;
    State lastState = State.NONE;
  }

  private record State(long runningSince, String reason, String message, Pod.@Nullable Exit exit) {
    static final State NONE = new State(0, "", "", null);
  }

  public Pod read(JsonReader in) throws IOException {
    Draft pod = new Draft();
    for (boolean open = enterObject(in); open && nextField(in); ) {
      switch (in.nextName()) {
        case "metadata" -> pod.meta.read(in);
        case "spec" -> readSpec(in, pod);
        case "status" -> readStatus(in, pod);
        default -> in.skipValue();
      }
    }
    return toRecord(pod);
  }

  private Pod toRecord(Draft pod) {
    Metadata meta = pod.meta;
    if (pod.containers.stream().allMatch(container -> container.role != Pod.Role.ORDINARY)) {
      pod.container("");
    }
    pod.containers.sort(Comparator.comparingInt(container -> container.order));
    String chosen = meta.annotation(LabelKeys.MAIN_CONTAINER);
    String named = chosen.isEmpty() ? meta.annotation(LabelKeys.DEFAULT_CONTAINER) : chosen;
    int main = 0;
    int bestRank = -1;
    Pod.Container[] containers = new Pod.Container[pod.containers.size()];
    for (int i = 0; i < containers.length; i++) {
      ContainerDraft draft = pod.containers.get(i);
      State state = draft.state;
      containers[i] =
          new Pod.Container(
              draft.name,
              draft.role,
              draft.image,
              draft.memoryLimit,
              draft.restarts,
              state.runningSince(),
              state.reason(),
              state.message(),
              state.exit(),
              draft.lastState.exit());
      int rank = 0;
      if (draft.role != Pod.Role.ORDINARY) {
        rank = -1;
      } else if (draft.name.equals(named)) {
        rank = 2;
      } else if (mainContainers.contains(draft.name)
          && !(keyLabel.isEmpty() && meta.label(LabelKeys.RUN).isEmpty())) {
        rank = 1;
      }
      if (rank > bestRank) {
        bestRank = rank;
        main = i;
      }
    }
    // The node controller marks a silent node's pods unready, and leaves the rest of their status.
    long unreachableAt = pod.containersReady ? pod.unreadyAt : 0;
    return new Pod(
        meta.uid,
        meta.resourceVersion,
        meta.namespace,
        meta.name,
        key(meta),
        (meta.generateName.isEmpty() ? meta.name : meta.generateName).hashCode(),
        Kinds.dutyOf(meta::label),
        pod.node,
        meta.created,
        meta.deletion == 0 ? 0 : meta.deletion - meta.deletionGraceMillis,
        meta.deletion,
        pod.phase,
        pod.reason,
        pod.message,
        pod.disruption,
        pod.unscheduled,
        unreachableAt,
        List.of(containers),
        main,
        bestRank == 2,
        pod.restarts,
        !meta.annotation(LabelKeys.SIDECARS_STOPPED).isEmpty(),
        pod.containers.get(main).probed,
        pod.gates,
        // Removing a gate changes the spec, which a pod's generation counts from Kubernetes 1.33
        // on.
        meta.generation > 1 || !meta.label("kueue.x-k8s.io/managed").isEmpty());
  }

  private String key(Metadata meta) {
    if (!keyLabel.isEmpty()) {
      return key(keyLabel, meta.namespace, meta.label(keyLabel));
    }
    String key = meta.label(LabelKeys.RUN);
    return key.isEmpty() ? meta.label(LabelKeys.JOB_UID) : key;
  }

  private static void readSpec(JsonReader in, Draft pod) throws IOException {
    for (boolean open = enterObject(in); open && nextField(in); ) {
      switch (in.nextName()) {
        case "nodeName" -> pod.node = word(in);
        case "schedulingGates" -> {
          for (boolean list = enterArray(in); list && nextItem(in); ) {
            pod.gates = shared(pod.gates + (pod.gates.isEmpty() ? "" : ", ") + textAt(in, "name"));
          }
        }
        case "restartPolicy" -> pod.restarts = !text(in).equals("Never");
        case "initContainers" -> readContainers(in, pod, true);
        case "containers" -> readContainers(in, pod, false);
        default -> in.skipValue();
      }
    }
  }

  private static void readContainers(JsonReader in, Draft pod, boolean init) throws IOException {
    int order = init ? 0 : 1 << 16;
    for (boolean list = enterArray(in); list && nextItem(in); ) {
      String name = "";
      String image = "";
      String memoryLimit = "";
      boolean always = false;
      boolean probed = false;
      for (boolean open = enterObject(in); open && nextField(in); ) {
        switch (in.nextName()) {
          case "name" -> name = word(in);
          case "image" -> image = word(in);
          case "resources" -> memoryLimit = shared(textAt(in, "limits", "memory"));
          case "restartPolicy" -> always = text(in).equals("Always");
          case "livenessProbe", "startupProbe" -> {
            probed = true;
            in.skipValue();
          }
          default -> in.skipValue();
        }
      }
      ContainerDraft container = pod.container(name);
      container.role = !init ? Pod.Role.ORDINARY : always ? Pod.Role.NATIVE_SIDECAR : Pod.Role.INIT;
      container.order = order++;
      container.image = image;
      container.memoryLimit = memoryLimit;
      container.probed = probed;
    }
  }

  private static void readStatus(JsonReader in, Draft pod) throws IOException {
    for (boolean open = enterObject(in); open && nextField(in); ) {
      switch (in.nextName()) {
        case "phase" -> pod.phase = word(in);
        case "reason" -> pod.reason = word(in);
        case "message" -> pod.message = text(in);
        case "conditions" -> {
          for (boolean list = enterArray(in); list && nextItem(in); ) {
            readCondition(in, pod);
          }
        }
        case "initContainerStatuses", "containerStatuses" -> {
          for (boolean list = enterArray(in); list && nextItem(in); ) {
            readContainerStatus(in, pod);
          }
        }
        default -> in.skipValue();
      }
    }
  }

  private static void readCondition(JsonReader in, Draft pod) throws IOException {
    String type = "";
    boolean isTrue = false;
    String reason = "";
    String message = "";
    String at = "";
    for (boolean open = enterObject(in); open && nextField(in); ) {
      switch (in.nextName()) {
        case "type" -> type = text(in);
        case "status" -> isTrue = text(in).equals("True");
        case "reason" -> reason = word(in);
        case "message" -> message = word(in);
        case "lastTransitionTime" -> at = text(in);
        default -> in.skipValue();
      }
    }
    // Kueue sets TerminationTarget, and older Volcano schedulers Ready=False with the reason Evict.
    boolean disrupted =
        isTrue
            ? type.equals("DisruptionTarget") || type.equals("TerminationTarget")
            : type.equals("Ready") && reason.equals("Evict");
    if (disrupted && (pod.disruption == null || isTrue)) {
      pod.disruption = new Pod.Condition(reason, message, Times.millis(at));
    } else if (type.equals("PodScheduled") && !isTrue) {
      pod.unscheduled = new Pod.Condition(reason, message, Times.millis(at));
    } else if (type.equals("ContainersReady")) {
      pod.containersReady = isTrue;
    } else if (type.equals("Ready")
        && !isTrue
        && (reason.isEmpty() || reason.equals("NodeNotReady"))) {
      pod.unreadyAt = Times.millis(at);
    }
  }

  private static void readContainerStatus(JsonReader in, Draft pod) throws IOException {
    String name = "";
    int restarts = 0;
    State state = State.NONE;
    State lastState = State.NONE;
    for (boolean open = enterObject(in); open && nextField(in); ) {
      switch (in.nextName()) {
        case "name" -> name = word(in);
        case "restartCount" -> restarts = number(in);
        case "state" -> state = readState(in);
        case "lastState" -> lastState = readState(in);
        default -> in.skipValue();
      }
    }
    ContainerDraft container = pod.container(name);
    container.restarts = restarts;
    container.state = state;
    container.lastState = lastState;
  }

  private static State readState(JsonReader in) throws IOException {
    State state = State.NONE;
    for (boolean open = enterObject(in); open && nextField(in); ) {
      switch (in.nextName()) {
        case "running" -> {
          boolean set = in.peek() != JsonToken.NULL;
          long since = Math.max(1, Times.millis(textAt(in, "startedAt")));
          state = set ? new State(since, "", "", null) : state;
        }
        case "waiting" -> {
          JsonObject waiting = fields(in, field -> true);
          state =
              waiting.isEmpty()
                  ? state
                  : new State(
                      0, shared(Json.text(waiting, "reason")), Json.text(waiting, "message"), null);
        }
        case "terminated" -> {
          JsonObject ended = fields(in, field -> !field.equals("containerID"));
          state = ended.isEmpty() ? state : new State(0, "", "", exit(ended));
        }
        default -> in.skipValue();
      }
    }
    return state;
  }

  private static Pod.Exit exit(JsonObject ended) {
    return new Pod.Exit(
        Json.number(ended, "exitCode", 0),
        shared(Json.text(ended, "reason")),
        Json.text(ended, "message"),
        Json.time(ended, "startedAt"),
        Json.time(ended, "finishedAt"));
  }
}
