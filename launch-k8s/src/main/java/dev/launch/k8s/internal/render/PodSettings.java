package dev.launch.k8s.internal.render;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import dev.launch.internal.Failures;
import dev.launch.internal.Hashes;
import dev.launch.internal.Settings;
import dev.launch.k8s.internal.api.Json;
import dev.launch.k8s.internal.api.Times;
import dev.launch.k8s.status.internal.Kind;
import dev.launch.k8s.status.internal.Marks;
import dev.launch.k8s.status.internal.Trait;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Lays a spec's settings over each pod template and its main container, never a sidecar. */
final class PodSettings {
  private static final Set<String> NEED_A_TEMPLATE =
      Set.of(
          "mainContainer",
          "sharedMemory",
          "mountClaim",
          "nodeSelector",
          "toleration",
          "serviceAccount",
          "priorityClass",
          "pullSecret",
          "registryCredentials",
          "terminationGracePeriod");
  private static final Set<String> NEED_A_CONTAINER =
      Set.of(
          "image",
          "command",
          "args",
          "workingDirectory",
          "env",
          "envFromSecret",
          "secretEnv",
          "resource");

  private final Settings settings;
  private final Kind kind;
  private final String runName;

  PodSettings(Settings settings, Kind kind, String runName) {
    this.settings = settings;
    this.kind = kind;
    this.runName = runName;
  }

  void apply(JsonObject workload, Map<String, String> ownLabels) {
    List<Located> templates = Located.podTemplates(workload, kind);
    List<Located> bare = Located.at(workload, kind.bareContainers());
    if (kind.kind().equals("TrainJob")
        && bare.isEmpty()
        && !Collections.disjoint(settings.inUse(), NEED_A_CONTAINER)) {
      Json.ensure(workload, "spec.trainer");
      bare = Located.at(workload, kind.bareContainers());
    }
    if (templates.isEmpty()) {
      refuse(NEED_A_TEMPLATE, "pod template");
      if (bare.isEmpty()) {
        refuse(NEED_A_CONTAINER, "container");
      }
    }
    kind.podMetadata().forEach(path -> applyToMetadata(Json.ensure(workload, path), ownLabels));
    bare.forEach(container -> applyToContainer(container.object()));
    boolean namedOneFound = settings.mainContainer == null;
    for (Located template : templates) {
      applyToMetadata(Json.ensure(template.object(), "metadata"), ownLabels);
      // Ray's submitter only hands the job in: it is not the user's work.
      if (!template.path().equals("spec.submitterPodTemplate")) {
        JsonObject main = mainContainer(template);
        namedOneFound |= Json.text(main, "name").equals(settings.mainContainer);
        applyToTemplate(template, main);
      }
    }
    if (!namedOneFound) {
      throw Failures.invalid(
          "mainContainer is '"
              + settings.mainContainer
              + "', but the manifest has no such container");
    }
  }

  private void refuse(Set<String> names, String missing) {
    Set<String> used = new TreeSet<>(settings.inUse());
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
    settings.labels.forEach(labels::addProperty);
    labels.remove(Marks.QUEUE); // on a pod, Kueue would queue it a second time
    ownLabels.forEach(labels::addProperty);
    settings.annotations.forEach(
        (key, value) -> Json.ensure(metadata, "annotations").addProperty(key, value));
  }

  private JsonObject mainContainer(Located template) {
    JsonObject spec = Json.ensure(template.object(), "spec");
    if (Json.ensureArray(spec, "containers").isEmpty()) {
      if (settings.image == null) {
        throw Failures.invalid(
            settings.manifest == null
                ? "A run on Kubernetes needs an image"
                : template.pathTo("spec.containers") + " is missing or empty");
      }
      String name =
          settings.mainContainer != null
              ? settings.mainContainer
              : kind.mainContainer().isEmpty() ? "main" : kind.mainContainer();
      Json.ensureArray(spec, "containers").add(Json.of("name", name));
    }
    List<JsonObject> containers = Json.objects(spec, "containers");
    if (containers.isEmpty()) {
      throw Failures.invalid(template.pathTo("spec.containers") + " must be a list of mappings");
    }
    return Stream.of(
            settings.mainContainer,
            Json.annotation(template.object(), Marks.DEFAULT_CONTAINER),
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
    if (mainName.equals(settings.mainContainer) || (only && !mainName.isEmpty())) {
      Json.ensure(template.object(), "metadata.annotations")
          .addProperty(Marks.DEFAULT_CONTAINER, mainName);
    }
    applyToContainer(main);
    Stream.concat(
            Stream.of(main),
            Json.objects(pod, "initContainers").stream()
                .filter(init -> !Json.has(init, "restartPolicy")))
        .forEach(
            container ->
                Json.setIfAbsent(container, "terminationMessagePolicy", "FallbackToLogsOnError"));
    if (settings.sharedMemory != null) {
      mount(
          pod,
          main,
          "/dev/shm",
          false,
          Json.of(
              "name",
              "launch-shm",
              "emptyDir",
              Json.of("medium", "Memory", "sizeLimit", settings.sharedMemory)));
    }
    settings.mountClaim.forEach(
        (path, mount) ->
            mount(
                pod,
                main,
                path,
                mount.readOnly(),
                Json.of(
                    "name",
                    "claim-" + Hashes.of(mount.claim(), 10),
                    "persistentVolumeClaim",
                    Json.of("claimName", mount.claim()))));
    settings.nodeSelector.forEach(
        (key, value) -> Json.ensure(pod, "nodeSelector").addProperty(key, value));
    for (Settings.Tolerated taint : settings.tolerations) {
      Json.ensureArray(pod, "tolerations")
          .add(
              Json.of(
                  "key",
                  taint.key().isEmpty() ? null : taint.key(),
                  "operator",
                  taint.value() == null ? "Exists" : "Equal",
                  "value",
                  taint.value(),
                  "effect",
                  taint.effect()));
    }
    if (settings.serviceAccount != null) {
      pod.remove("serviceAccount");
    }
    setIfGiven(pod, "serviceAccountName", settings.serviceAccount);
    setIfGiven(pod, "priorityClassName", settings.priorityClass);
    setIfGiven(
        pod,
        "terminationGracePeriodSeconds",
        settings.terminationGracePeriod == null
            ? null
            : Long.valueOf(Times.wholeSeconds(settings.terminationGracePeriod)));
    settings.pullSecrets.forEach(
        name -> put(pod, "imagePullSecrets", "name", Json.of("name", name)));
    if (!settings.registryCredentials.isEmpty()) {
      put(pod, "imagePullSecrets", "name", Json.of("name", RunSecrets.registryName(runName)));
    }
  }

  private void applyToContainer(JsonObject container) {
    setIfGiven(container, "image", settings.image);
    setIfGiven(container, "command", literal(settings.command));
    setIfGiven(container, "args", literal(settings.args));
    setIfGiven(container, "workingDir", settings.workingDirectory);
    settings.env.forEach(
        (name, value) ->
            put(
                container,
                "env",
                "name",
                Json.of("name", name, "value", Placeholders.literal(value))));
    settings.envFromSecret.forEach(
        (name, source) -> putSecretEnv(container, name, source.secret(), source.key()));
    settings
        .secretEnv
        .keySet()
        .forEach(
            name ->
                putSecretEnv(container, name, RunSecrets.envName(runName), RunSecrets.key(name)));
    String resources = kind.kind().equals("TrainJob") ? "resourcesPerNode" : "resources";
    settings.resources.forEach(
        (name, quantity) -> {
          Json.ensure(container, resources + ".requests").addProperty(name, quantity);
          Json.ensure(container, resources + ".limits").addProperty(name, quantity);
        });
  }

  private static @Nullable List<String> literal(@Nullable List<String> texts) {
    return texts == null ? null : texts.stream().map(Placeholders::literal).toList();
  }

  private static void putSecretEnv(JsonObject container, String name, String secret, String key) {
    put(
        container,
        "env",
        "name",
        Json.of(
            "name",
            name,
            "valueFrom",
            Json.of("secretKeyRef", Json.of("name", secret, "key", key))));
  }

  private static void mount(
      JsonObject pod, JsonObject container, String path, boolean readOnly, JsonObject volume) {
    put(pod, "volumes", "name", volume);
    put(
        container,
        "volumeMounts",
        "mountPath",
        Json.of(
            "name",
            volume.get("name"),
            "mountPath",
            path,
            "readOnly",
            readOnly ? Boolean.TRUE : null));
  }

  private static void setIfGiven(JsonObject parent, String key, @Nullable Object value) {
    if (value != null) {
      parent.add(key, Json.tree(value));
    }
  }

  /** Replaces the list's item that has the same key, in place, since env order has meaning. */
  private static void put(JsonObject parent, String list, String key, JsonObject item) {
    List<JsonElement> items = Json.ensureArray(parent, list).asList();
    Predicate<JsonElement> same = other -> Json.text(other, key).equals(Json.text(item, key));
    if (items.stream().anyMatch(same)) {
      items.replaceAll(other -> same.test(other) ? item : other);
    } else {
      items.add(item);
    }
  }
}
