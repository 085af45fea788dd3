package dev.launch.internal.spec;

import static java.util.Objects.requireNonNull;

import dev.launch.internal.errors.Require;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Every setting of a spec, with what it takes to honour it. */
public enum Setting {
  ID("id", Needs.RUNNER, Place.NONE),
  NAME("name", Needs.RUNNER, Place.NONE),
  LABEL("label", "labels", Needs.RUNNER, Place.NONE),
  CLEAN_UP("cleanUp", Needs.RUNNER, Place.NONE),
  RUN_ID_ENV("runIdEnv", Needs.RUNNER, Place.NONE),
  PREFER_OTHER_NODE("preferOtherNode", "lastChoiceNodes", Needs.RUNNER, Place.NONE),
  STALL_TIMEOUT("stallTimeout", Needs.RUNNER, Place.NONE),
  FIRST_OUTPUT_TIMEOUT("firstOutputTimeout", Needs.RUNNER, Place.NONE),
  PROGRESS_PATTERN("progressPattern", Needs.RUNNER, Place.NONE),
  METRIC_PATTERN("metricPattern", "metricPatterns", Needs.RUNNER, Place.NONE),
  ERROR_PATTERN("errorPattern", "errorPatterns", Needs.RUNNER, Place.NONE),
  COMMAND("command", Needs.PROCESS, Place.CONTAINER),
  ARGS("args", Needs.PROCESS, Place.CONTAINER),
  WORKING_DIRECTORY("workingDirectory", Needs.PROCESS, Place.CONTAINER),
  ENV("env", Needs.PROCESS, Place.CONTAINER),
  SECRET_ENV("secretEnv", Needs.PROCESS, Place.CONTAINER),
  TERMINATION_GRACE_PERIOD("terminationGracePeriod", Needs.PROCESS, Place.POD),
  CODE("code", Needs.PROCESS, Place.POD),
  FILE("file", "files", Needs.PROCESS, Place.POD),
  START_TIMEOUT("startTimeout", Needs.PROCESS, Place.NONE),
  TIME_LIMIT("timeLimit", Needs.PROCESS, Place.NONE),
  OUTPUT_FOLDER("outputFolder", Needs.FILES, Place.POD),
  INPUT_FOLDER("inputFolder", "inputFolders", Needs.FILES, Place.POD),
  IMAGE("image", Needs.CONTAINER, Place.CONTAINER),
  RESOURCE("resource", "resources", Needs.CONTAINER, Place.CONTAINER),
  SHARED_MEMORY("sharedMemory", Needs.CONTAINER, Place.POD),
  ENV_FROM_SECRET("envFromSecret", Needs.CLUSTER, Place.CONTAINER),
  MAIN_CONTAINER("mainContainer", Needs.CLUSTER, Place.POD),
  MOUNT_CLAIM("mountClaim", Needs.CLUSTER, Place.POD),
  NODE_SELECTOR("nodeSelector", Needs.CLUSTER, Place.POD),
  TOLERATION("toleration", "tolerations", Needs.CLUSTER, Place.POD),
  SERVICE_ACCOUNT("serviceAccount", Needs.CLUSTER, Place.POD),
  PRIORITY_CLASS("priorityClass", Needs.CLUSTER, Place.POD),
  PULL_SECRET("pullSecret", "pullSecrets", Needs.CLUSTER, Place.POD),
  REGISTRY_CREDENTIALS("registryCredentials", Needs.CLUSTER, Place.POD),
  AVOID_NODE("avoidNode", "avoidedNodes", Needs.CLUSTER, Place.POD),
  MANIFEST("manifest", Needs.CLUSTER, Place.NONE),
  VARIABLE("variable", "variables", Needs.CLUSTER, Place.NONE),
  NAMESPACE("namespace", Needs.CLUSTER, Place.NONE),
  ANNOTATION("annotation", "annotations", Needs.CLUSTER, Place.NONE),
  KUEUE_QUEUE("kueueQueue", "queue", Needs.CLUSTER, Place.NONE),
  NODES("nodes", Needs.CLUSTER, Place.NONE),
  PROCESSES_PER_NODE("processesPerNode", Needs.CLUSTER, Place.NONE);

  /** What a runner must have in order to honour a setting. */
  public enum Needs {
    /** Nothing: the code that all runners share honours it, or it is only a wish. */
    RUNNER,
    PROCESS,
    /** A place to keep output folders. */
    FILES,
    CONTAINER,
    CLUSTER
  }

  /** The part of a manifest that a setting is written into, and that it must therefore have. */
  public enum Place {
    NONE,
    POD,
    CONTAINER
  }

  private static final Map<String, String> SETTER_OF_FIELD =
      Stream.of(values())
          .collect(Collectors.toUnmodifiableMap(each -> each.field, each -> each.setter));

  private final String setter;

  /** Its name in a spec's JSON. */
  private final String field;

  private final Needs needs;
  private final Place place;

  Setting(String setter, Needs needs, Place place) {
    this(setter, setter, needs, place);
  }

  Setting(String setter, String field, Needs needs, Place place) {
    this.setter = setter;
    this.field = field;
    this.needs = needs;
    this.place = place;
  }

  /** Returns the name of the setter that sets a field of a spec's JSON. */
  public static String setterOf(String field) {
    return requireNonNull(SETTER_OF_FIELD.get(field), field);
  }

  /** Returns the names of all setters, sorted. */
  public static Set<String> names() {
    return namesOf(any -> true);
  }

  /** Returns the names of those that need any of these. */
  public static Set<String> needing(Needs... any) {
    return namesOf(setting -> List.of(any).contains(setting.needs));
  }

  public static Set<String> writtenInto(Place place) {
    return namesOf(setting -> setting.place == place);
  }

  private static Set<String> namesOf(Predicate<Setting> wanted) {
    return Collections.unmodifiableSet(
        new TreeSet<>(Stream.of(values()).filter(wanted).map(setting -> setting.setter).toList()));
  }

  /** Refuses any name that is not a setting's. */
  public static Set<String> check(Collection<String> names) {
    Set<String> known = names();
    names.forEach(
        name ->
            Require.that(
                known.contains(name), "There is no setting '" + name + "', only " + known));
    return Set.copyOf(names);
  }
}
