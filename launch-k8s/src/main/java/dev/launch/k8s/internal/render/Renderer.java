package dev.launch.k8s.internal.render;

import com.google.gson.JsonObject;
import dev.launch.RunSpec;
import dev.launch.internal.errors.Failures;
import dev.launch.internal.errors.Require;
import dev.launch.internal.files.RunFolders;
import dev.launch.internal.logs.LogSettings;
import dev.launch.internal.spec.RunIdEnv;
import dev.launch.internal.spec.SpecWarnings;
import dev.launch.internal.text.Hashes;
import dev.launch.internal.text.Placeholder;
import dev.launch.k8s.internal.json.Json;
import dev.launch.k8s.internal.json.Located;
import dev.launch.k8s.internal.json.Times;
import dev.launch.k8s.internal.kind.Kind;
import dev.launch.k8s.internal.kind.LabelKeys;
import dev.launch.k8s.internal.kind.Trait;
import dev.launch.k8s.internal.model.KindCatalog;
import dev.launch.k8s.internal.model.SecretRef;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Turns a spec into objects. */
public record Renderer(
    KindCatalog kinds,
    String owner,
    String defaultNamespace,
    Duration defaultStartTimeout,
    Helpers helpers) {
  /** Of a name before it is shortened, as for {@code RunSpec.Builder.name}. */
  private static final int MAX_NAME_LENGTH = 4096;

  /**
   * Renders a spec.
   *
   * @param keepName whether a manifest's own name may be used as it is
   */
  public Rendering render(RunSpec spec, boolean keepName) {
    return render(spec, keepName, true);
  }

  /** With {@code sharesCode} false, the run gets a copy of its code that no other run has. */
  public Rendering render(RunSpec spec, boolean keepName, boolean sharesCode) {
    Documents documents = Documents.of(spec.manifest().orElse(null), kinds);
    JsonObject workload = documents.workload();
    Kind kind = kinds.get(Json.text(workload, "apiVersion"), Json.text(workload, "kind"));

    String given =
        new Placeholders(spec.variables()).fillText(Json.text(workload, "metadata.name"));
    String stem =
        Stream.of(spec.name().orElse(""), given, Json.text(workload, "metadata.generateName"))
            .filter(text -> !text.isEmpty())
            .findFirst()
            .orElse("run");
    if (Math.max(stem.length(), given.length()) > MAX_NAME_LENGTH) {
      throw Failures.invalid(
          "The manifest's name is longer than the limit of " + MAX_NAME_LENGTH + " characters");
    }
    String generated =
        Names.unique(Placeholder.PATTERN.matcher(stem).replaceAll(""), kind.maxNameLength());
    String id = spec.id().orElse(generated);
    boolean keptName =
        keepName
            && !spec.hasSecretValues()
            && spec.code().isEmpty()
            && spec.files().isEmpty()
            && spec.id().isEmpty()
            && spec.name().isEmpty()
            && Names.isUsable(given)
            && given.length() <= kind.maxNameLength();
    String name =
        spec.id().isPresent()
            ? Names.ofId(owner, id, kind.maxNameLength())
            : keptName ? given : generated;

    Map<String, String> values = new HashMap<>(spec.variables());
    values.putAll(Map.of("run_id", id, "run_name", name));
    spec.image().ifPresent(image -> values.put("image_uri", image));
    Placeholders placeholders = new Placeholders(values);
    placeholders.fill(workload);
    documents.others().forEach(placeholders::fill);

    String written = Json.text(workload, "metadata.namespace");
    String namespace = spec.namespace().orElse(written.isEmpty() ? defaultNamespace : written);
    if (!Require.isDnsLabel(namespace)) {
      throw Failures.invalid("'" + namespace + "' is not a namespace name");
    }
    List<String> warnings = new ArrayList<>(SpecWarnings.of(spec));
    JsonObject metadata = Json.ensure(workload, "metadata");
    metadata.remove("generateName");
    metadata.addProperty("name", name);
    metadata.addProperty("namespace", namespace);

    List<JsonObject> secrets = RunSecrets.render(spec, name);
    Map<String, String> podLabels = new TreeMap<>(Map.of(LabelKeys.OWNER, Names.ownerLabel(owner)));
    if (!kind.is(Trait.PODS_CARRY_UID)) {
      podLabels.put(LabelKeys.RUN, Hashes.random(20));
    }

    String filesClaim = RunFolders.areUsed(spec) ? helpers.filesClaim() : null;
    if (filesClaim != null) {
      podLabels.put(LabelKeys.FILES, FilesAccess.label(filesClaim));
    }

    SharedCode shared =
        spec.code()
            .map(helpers.archives()::of)
            .map(SharedCode::of)
            .map(all -> sharesCode ? all : all.onlyFor(name))
            .orElse(null);
    CodeVolume code = new CodeVolume(spec, shared, name);
    FolderVolumes folders = new FolderVolumes(spec, id, this, warnings);
    MultiNode nodes = new MultiNode(spec, kind, name, startTimeoutSeconds(spec));
    Set<JsonObject> own = Collections.newSetFromMap(new IdentityHashMap<>());
    PodSettings podSettings =
        new PodSettings(
            RunIdEnv.add(spec, id),
            kind,
            name,
            new TrainingSetup(spec, kind, code, folders, nodes, helpers.image(), own, warnings));
    podSettings.apply(workload, podLabels);
    nodes.applyToJob(workload);
    warnings.addAll(ofAmounts(workload, kind));
    WorkloadSettings.apply(workload, spec, kind, warnings);
    List<JsonObject> others = Stream.concat(code.configMap(), documents.others().stream()).toList();
    List<JsonObject> sides = Stream.concat(secrets.stream(), others.stream()).toList();
    sides.forEach(side -> labelSideObject(side, id, written, namespace));
    boolean renamed = !given.isEmpty() && !given.equals(name);
    boolean moved = !written.isEmpty() && !written.equals(namespace);
    if (renamed || moved || !podSettings.replacedLabels().isEmpty()) {
      StaleReferences stale =
          new StaleReferences(
              Stream.concat(Stream.of(workload), documents.others().stream()).toList());
      if (renamed) {
        stale.ofName(kind.kind(), given, name, id).ifPresent(warnings::add);
      }
      if (moved) {
        stale.ofNamespace(written, namespace).ifPresent(warnings::add);
      }
      podSettings
          .replacedLabels()
          .forEach(
              label -> stale.ofLabel(label.getKey(), label.getValue()).ifPresent(warnings::add));
    }
    addOwnKeys(workload, spec, id, podLabels, sides.stream().filter(RunSecrets::isSecret).toList());
    noteCodeAndFiles(workload, shared, folders.access());
    if (kind.is(Trait.GANG)) {
      int pods = kind.adapter().plannedPods(workload, kind.templatesOf(workload));
      Json.ensure(workload, "metadata.annotations")
          .addProperty(LabelKeys.PODS, Integer.toString(pods));
    }
    Rendering rendering =
        new Rendering(
            kind,
            id,
            namespace,
            name,
            workload,
            others,
            secrets,
            nodes.isWanted(),
            shared,
            filesClaim,
            own,
            keptName,
            warnings.stream().distinct().toList());
    checkNames(rendering.sideObjects(workload));
    return rendering;
  }

  /** Launch acts on these annotations with its own rights, so a manifest's are dropped. */
  private static void noteCodeAndFiles(
      JsonObject workload, @Nullable SharedCode code, @Nullable FilesAccess files) {
    JsonObject annotations = Json.ensure(workload, "metadata.annotations");
    annotations.keySet().removeAll(Set.of(LabelKeys.CODE, LabelKeys.FILES));
    if (code != null) {
      annotations.addProperty(LabelKeys.CODE, code.name());
    }
    if (files != null) {
      annotations.addProperty(LabelKeys.FILES, files.toJson());
    }
  }

  /** Warns of amounts in the manifest that lack their unit. */
  private static List<String> ofAmounts(JsonObject workload, Kind kind) {
    List<String> warnings = new ArrayList<>();
    for (Located template : kind.templatesOf(workload)) {
      for (Located limits :
          Located.at(
              template.object(),
              List.of("spec.containers.*.resources.*", "spec.initContainers.*.resources.*"))) {
        Json.textMap(limits.object(), "")
            .forEach(
                (resource, amount) ->
                    SpecWarnings.ofResource(resource, amount).ifPresent(warnings::add));
      }
    }
    return warnings;
  }

  /**
   * Refuses two side objects of one name. The second would be taken for the work of an earlier
   * submit, and never be created. Refuses one that other runs would take for their code too.
   */
  private static void checkNames(List<JsonObject> sides) {
    Set<String> names = new HashSet<>();
    for (JsonObject side : sides) {
      String name = Json.text(side, "kind") + " " + Json.text(side, "metadata.name");
      if (SharedCode.isName(Json.text(side, "metadata.name"))) {
        throw Failures.invalid("The name of " + name + " is Launch's own");
      }
      if (!names.add(Json.text(side, "apiVersion") + " " + name)) {
        throw Failures.invalid("The run would have " + name + " twice");
      }
    }
  }

  private void addOwnKeys(
      JsonObject workload,
      RunSpec spec,
      String id,
      Map<String, String> podLabels,
      List<JsonObject> secrets) {
    JsonObject labels = Json.ensure(workload, "metadata.labels");
    spec.labels().forEach(labels::addProperty);
    podLabels.forEach(labels::addProperty);
    labels.addProperty(LabelKeys.ID, Names.idLabel(id));
    JsonObject annotations = Json.ensure(workload, "metadata.annotations");
    spec.annotations().forEach(annotations::addProperty);
    annotations.addProperty(LabelKeys.FORMAT, "1");
    annotations.addProperty(LabelKeys.ID, id);
    annotations.addProperty(LabelKeys.SPEC_HASH, SpecHash.of(spec));
    annotations.addProperty(LabelKeys.START_TIMEOUT, Long.toString(startTimeoutSeconds(spec)));
    LogSettings logSettings = LogSettings.of(spec);
    if (!logSettings.equals(LogSettings.NONE)) {
      annotations.addProperty(LabelKeys.LOG_SETTINGS, logSettings.toJson());
    }
    spec.cleanUp().ifPresent(policy -> annotations.addProperty(LabelKeys.CLEAN_UP, policy.name()));
    List<String> owned =
        secrets.stream().map(secret -> Json.text(secret, "metadata.name")).toList();
    if (!owned.isEmpty()) {
      annotations.addProperty(LabelKeys.SECRETS, String.join(",", owned));
    }
    Set<SecretRef> used = RunSecrets.referredTo(workload);
    used.removeIf(ref -> owned.contains(ref.name()));
    annotations.remove(LabelKeys.USED_SECRETS);
    if (!used.isEmpty()) {
      annotations.addProperty(LabelKeys.USED_SECRETS, SecretRef.write(used));
    }
  }

  private long startTimeoutSeconds(RunSpec spec) {
    return spec.hasNoStartTimeout()
        ? 0
        : Times.wholeSeconds(spec.startTimeout().orElse(defaultStartTimeout));
  }

  private void labelSideObject(JsonObject side, String id, String workloadsOwn, String namespace) {
    String kind = Json.text(side, "kind");
    String written = Json.text(side, "metadata.namespace");
    if (!written.isEmpty() && !written.equals(workloadsOwn) && !written.equals(namespace)) {
      throw Failures.invalid(
          kind
              + " "
              + Json.text(side, "metadata.name")
              + " is in namespace "
              + written
              + ", but its run is in "
              + namespace);
    }
    JsonObject metadata = Json.ensure(side, "metadata");
    if (Json.text(metadata, "name").isEmpty()) {
      String stem = Json.text(metadata, "generateName");
      if (stem.isEmpty()) {
        throw Failures.invalid("The manifest's " + kind + " has no metadata.name");
      }
      metadata.addProperty("name", Names.ofId(owner, stem + id, 63));
    }
    metadata.remove("generateName");
    metadata.addProperty("namespace", namespace);
    Json.ensure(metadata, "labels").addProperty(LabelKeys.OWNER, Names.ownerLabel(owner));
    Json.ensure(metadata, "labels").addProperty(LabelKeys.ID, Names.idLabel(id));
  }
}
