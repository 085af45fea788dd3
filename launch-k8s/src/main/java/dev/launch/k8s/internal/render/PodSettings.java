package dev.launch.k8s.internal.render;

import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import dev.launch.RunSpec;
import dev.launch.Toleration;
import dev.launch.internal.errors.Failures;
import dev.launch.internal.spec.Setting;
import dev.launch.k8s.internal.json.Json;
import dev.launch.k8s.internal.json.Located;
import dev.launch.k8s.internal.json.Times;
import dev.launch.k8s.internal.kind.Kind;
import dev.launch.k8s.internal.kind.LabelKeys;
import dev.launch.k8s.internal.kind.Trait;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Lays a spec's settings over each pod template and its main container, never a sidecar. */
final class PodSettings {
  private static final Set<String> NEED_A_TEMPLATE = Setting.writtenInto(Setting.Place.POD);
  private static final Set<String> NEED_A_CONTAINER = Setting.writtenInto(Setting.Place.CONTAINER);

  private final RunSpec settings;
  private final Set<String> inUse;
  private final Kind kind;
  private final String runName;
  private final TrainingSetup training;
  private final Set<Map.Entry<String, String>> replacedLabels = new LinkedHashSet<>();

  PodSettings(RunSpec settings, Kind kind, String runName, TrainingSetup training) {
    this.training = training;
    this.settings = settings;
    inUse = new HashSet<>(settings.settingsInUse());
    inUse.removeAll(kind.adapter().ownSettings());
    this.kind = kind;
    this.runName = runName;
  }

  void apply(JsonObject workload, Map<String, String> ownLabels) {
    refuse(kind.adapter().refusedSettings(), "place");
    kind.adapter().applySettings(workload, settings);
    kind.adapter().beforeSettings(workload, !Collections.disjoint(inUse, NEED_A_CONTAINER));
    List<Located> templates = kind.templatesOf(workload);
    List<Located> bare = Located.at(workload, kind.adapter().bareContainers());

    if (templates.isEmpty()) {
      refuse(NEED_A_TEMPLATE, "pod template");
      if (bare.isEmpty()) {
        refuse(NEED_A_CONTAINER, "container");
      }
    }
    checkSize(templates.size() + bare.size());
    kind.adapter()
        .podMetadata(workload)
        .forEach(path -> applyToMetadata(Json.ensure(workload, path), ownLabels));
    bare.forEach(container -> applyToContainer(container, container.object()));
    boolean namedOneFound = settings.mainContainer().isEmpty();
    for (Located template : templates) {
      applyToMetadata(Json.ensure(template.object(), "metadata"), ownLabels);
      if (kind.adapter().runsUsersWork(template)) {
        JsonObject main = mainContainer(template);
        namedOneFound |= Json.text(main, "name").equals(settings.mainContainer().orElse(null));
        applyToTemplate(template, main);
      }
    }
    if (!namedOneFound) {
      throw Failures.invalid(
          "mainContainer is '"
              + settings.mainContainer().orElse(null)
              + "', but the manifest has no such container");
    }
  }

  /** Refuses settings that would fill the heap once each of many templates has its copy. */
  private void checkSize(int copies) {
    JsonObject copied = copies > 1 ? Json.parse(settings.withoutCode().toJson()) : new JsonObject();
    copied.remove("manifest");
    copied.remove("variables");
    copied.remove("files");
    if ((long) copies * copied.toString().length() > ManifestParser.MAX_MEBIBYTES << 20) {
      throw Failures.invalid(
          "The settings, copied to "
              + copies
              + " templates, come to more than "
              + ManifestParser.MAX_MEBIBYTES
              + " MiB");
    }
  }

  /** Returns the labels that the templates had, and for which the spec gave another value. */
  Set<Map.Entry<String, String>> replacedLabels() {
    return replacedLabels;
  }

  private void refuse(Set<String> names, String missing) {
    Set<String> used = new TreeSet<>(inUse);
    used.retainAll(names);
    if (!used.isEmpty()) {
      throw Failures.unsupported(
          "This "
              + kind.kind()
              + " has no "
              + missing
              + " for "
              + String.join(", ", used)
              + ". Set it in the manifest");
    }
  }

  private void applyToMetadata(JsonObject metadata, Map<String, String> ownLabels) {
    JsonObject labels = Json.ensure(metadata, "labels");
    settings
        .labels()
        .forEach(
            (key, value) -> {
              // The queue's name is for the workload: on a pod, Kueue would queue it a second time.
              if (!key.equals(LabelKeys.QUEUE)) {
                String old = Json.text(labels.get(key), "");
                if (!old.isEmpty() && !old.equals(value)) {
                  replacedLabels.add(Map.entry(key, old));
                }
                labels.addProperty(key, value);
              }
            });
    ownLabels.forEach(labels::addProperty);
    settings
        .annotations()
        .forEach((key, value) -> Json.ensure(metadata, "annotations").addProperty(key, value));
  }

  private JsonObject mainContainer(Located template) {
    JsonObject spec = Json.ensure(template.object(), "spec");
    if (Json.ensureArray(spec, "containers").isEmpty()) {
      if (settings.image().isEmpty()) {
        throw Failures.invalid(
            settings.manifest().isEmpty()
                ? "A run on Kubernetes needs an image"
                : template.pathTo("spec.containers") + " is missing or empty");
      }
      String name =
          settings
              .mainContainer()
              .orElse(kind.mainContainer().isEmpty() ? "main" : kind.mainContainer());
      Json.ensureArray(spec, "containers").add(Json.of("name", name));
    }
    List<JsonObject> containers = Json.objects(spec, "containers");
    if (containers.isEmpty()) {
      throw Failures.invalid(template.pathTo("spec.containers") + " must be a list of mappings");
    }
    return Stream.of(
            settings.mainContainer().orElse(null),
            Json.annotation(template.object(), LabelKeys.DEFAULT_CONTAINER),
            kind.mainContainer())
        .flatMap(
            name ->
                containers.stream().filter(container -> Json.text(container, "name").equals(name)))
        .findFirst()
        .orElse(containers.get(0));
  }

  private void applyToTemplate(Located template, JsonObject main) {
    JsonObject pod = Json.ensure(template.object(), "spec");
    String mainName = Json.text(main, "name");
    // An only container is the main one, whatever sidecars a webhook adds later.
    boolean only = kind.is(Trait.MAIN_DECIDES) && Json.objects(pod, "containers").size() == 1;
    if (mainName.equals(settings.mainContainer().orElse(null)) || (only && !mainName.isEmpty())) {
      Json.ensure(template.object(), "metadata.annotations")
          .addProperty(LabelKeys.DEFAULT_CONTAINER, mainName);
    }
    if (Json.objects(pod, "containers").size() > 1) {
      boolean chosen =
          mainName.equals(Json.annotation(template.object(), LabelKeys.DEFAULT_CONTAINER));
      Json.ensure(template.object(), "metadata.annotations")
          .addProperty(LabelKeys.MAIN_CONTAINER, chosen ? mainName : LabelKeys.NO_MAIN_CONTAINER);
    }
    applyToContainer(template, main);
    avoidNodes(pod);
    preferOtherNodes(pod);
    // The kubelet would copy secret values with the log, into a status that many may read.
    if (RunSecrets.referredTo(pod).isEmpty()) {
      Stream.concat(
              Stream.of(main),
              Json.objects(pod, "initContainers").stream()
                  .filter(init -> !Json.has(init, "restartPolicy")))
          .forEach(
              container ->
                  Json.setIfAbsent(container, "terminationMessagePolicy", "FallbackToLogsOnError"));
    }
    settings
        .nodeSelector()
        .forEach((key, value) -> Json.ensure(pod, "nodeSelector").addProperty(key, value));
    for (Toleration taint : settings.tolerations()) {
      Json.ensureArray(pod, "tolerations")
          .add(
              Json.of(
                  "key",
                  taint.key().isEmpty() ? null : taint.key(),
                  "operator",
                  taint.value().isEmpty() ? "Exists" : "Equal",
                  "value",
                  taint.value().orElse(null),
                  "effect",
                  taint.effect().orElse(null)));
    }
    if (settings.serviceAccount().isPresent()) {
      pod.remove("serviceAccount");
    }
    if (settings.priorityClass().isPresent()) {
      // The server works these out from the class, and refuses a pod whose own differ.
      pod.remove("priority");
      pod.remove("preemptionPolicy");
    }
    setIfGiven(pod, "serviceAccountName", settings.serviceAccount().orElse(null));
    setIfGiven(pod, "priorityClassName", settings.priorityClass().orElse(null));
    setIfGiven(
        pod,
        "terminationGracePeriodSeconds",
        settings.terminationGracePeriod().map(Times::wholeSeconds).orElse(null));
    settings.pullSecrets().forEach(name -> addPullSecret(pod, name));
    if (!settings.registryCredentials().isEmpty()) {
      addPullSecret(pod, RunSecrets.registryName(runName));
    }
    training.apply(pod, main);
  }

  /** Adds to each term of the node affinity, since a pod needs to meet only one. */
  private void avoidNodes(JsonObject pod) {
    for (String node : settings.avoidedNodes()) {
      JsonObject required =
          Json.ensure(pod, "affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution");
      if (Json.ensureArray(required, "nodeSelectorTerms").isEmpty()) {
        Json.ensureArray(required, "nodeSelectorTerms").add(new JsonObject());
      }
      Json.objects(required, "nodeSelectorTerms")
          .forEach(
              term ->
                  Json.ensureArray(term, "matchFields")
                      .add(
                          Json.of(
                              "key",
                              "metadata.name",
                              "operator",
                              "NotIn",
                              "values",
                              List.of(node))));
    }
  }

  /**
   * Goes by the host name's label, since autoscalers do not understand {@code matchFields}. That
   * label is the node's name, or on some clusters its first part.
   */
  private void preferOtherNodes(JsonObject pod) {
    List<String> names =
        settings.lastChoiceNodes().stream()
            .flatMap(name -> Stream.of(name, name.split("\\.", -1)[0]))
            .filter(Names::isLabelValue)
            .distinct()
            .toList();
    if (!names.isEmpty()) {
      JsonObject notThese =
          Json.of("key", "kubernetes.io/hostname", "operator", "NotIn", "values", names);
      Json.ensureArray(
              Json.ensure(pod, "affinity.nodeAffinity"),
              "preferredDuringSchedulingIgnoredDuringExecution")
          .add(
              Json.of("weight", 100, "preference", Json.of("matchExpressions", List.of(notThese))));
    }
  }

  private void applyToContainer(Located place, JsonObject container) {
    setIfGiven(container, "image", settings.image().orElse(null));
    if (inUse.contains("command") && kind.adapter().takesCommand(place)) {
      container.add("command", literal(settings.command()));
    }
    if (inUse.contains("args") && kind.adapter().takesCommand(place)) {
      container.add("args", literal(settings.args()));
    }
    setIfGiven(container, "workingDir", settings.workingDirectory().orElse(null));
    Map<String, JsonObject> env = new LinkedHashMap<>();
    settings
        .env()
        .forEach(
            (name, value) ->
                env.put(name, Json.of("name", name, "value", Placeholders.literal(value))));
    settings
        .envFromSecret()
        .forEach((name, source) -> env.put(name, fromSecret(name, source.secret(), source.key())));
    settings
        .secretEnv()
        .keySet()
        .forEach(
            name ->
                env.put(name, fromSecret(name, RunSecrets.envName(runName), RunSecrets.key(name))));
    EnvList.put(container, env);
    String resources = kind.adapter().resourcesField();
    settings
        .resources()
        .forEach(
            (name, quantity) -> {
              if (inUse.contains("resource") && kind.adapter().takesResource(place, name)) {
                Json.ensure(container, resources + ".requests").addProperty(name, quantity);
                Json.ensure(container, resources + ".limits").addProperty(name, quantity);
              }
            });
  }

  private static JsonElement literal(List<String> texts) {
    return Json.tree(texts.stream().map(Placeholders::literal).toList());
  }

  private static JsonObject fromSecret(String name, String secret, String key) {
    return Json.of(
        "name", name, "valueFrom", Json.of("secretKeyRef", Json.of("name", secret, "key", key)));
  }

  private static void setIfGiven(JsonObject parent, String key, @Nullable Object value) {
    if (value != null) {
      parent.add(key, Json.tree(value));
    }
  }

  private static void addPullSecret(JsonObject pod, String name) {
    JsonArray secrets = Json.ensureArray(pod, "imagePullSecrets");
    if (!secrets.contains(Json.of("name", name))) {
      secrets.add(Json.of("name", name));
    }
  }
}
