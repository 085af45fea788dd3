package dev.launch.k8s;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import dev.launch.LaunchException;
import dev.launch.internal.errors.Require;
import dev.launch.k8s.internal.json.Json;
import dev.launch.k8s.internal.json.Located;
import dev.launch.k8s.internal.kind.Kind;
import dev.launch.k8s.internal.kind.Trait;
import dev.launch.k8s.internal.model.KindCatalog;
import dev.launch.k8s.internal.render.Rendering;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * A policy for specs from less trusted submitters. It refuses, naming each path:
 *
 * <ul>
 *   <li>another namespace or service account, and Secrets and claims that were not allowed;
 *   <li>side documents other than ConfigMaps;
 *   <li>host namespaces, ports and paths, and privileged or added capabilities;
 *   <li>init containers, and a {@code command}, exec probe or hook: only {@code args} may be given;
 *   <li>whatever it cannot inspect.
 * </ul>
 *
 * <p>It allows what Launch adds for code and nodes, and the run's own output folder. Another id's
 * folder is allowed only if the runner's claim for files is.
 *
 * <p>Later releases may close further ways out of a container. It is no sandbox: the image still
 * runs, with the network and the rights of its service account. Immutable.
 */
public final class RestrictedPolicy implements Policy {
  private static final Set<String> HARMLESS_VOLUMES =
      Set.of("name", "emptyDir", "configMap", "downwardAPI");
  private static final List<String> HOOKS =
      List.of(
          "lifecycle.postStart.exec",
          "lifecycle.preStop.exec",
          "livenessProbe.exec",
          "readinessProbe.exec",
          "startupProbe.exec");

  private final Set<String> secrets;
  private final Set<String> claims;
  private final String serviceAccount;

  private RestrictedPolicy(Builder builder) {
    secrets = Set.copyOf(builder.secrets);
    claims = Set.copyOf(builder.claims);
    serviceAccount = builder.serviceAccount;
  }

  public static Builder builder() {
    return new Builder();
  }

  @Override
  public void check(RenderedRun run) {
    List<String> problems = new Inspection(run).problems;
    if (!problems.isEmpty()) {
      throw new LaunchException(
          LaunchException.Reason.FORBIDDEN,
          "The restricted policy refuses " + String.join("; ", problems));
    }
  }

  private final class Inspection {
    final List<String> problems = new ArrayList<>();
    private final Set<String> allowedSecrets = new HashSet<>(secrets);

    private final Rendering rendering;

    Inspection(RenderedRun run) {
      rendering = run.rendering;
      rendering.secrets().forEach(secret -> allowedSecrets.add(Json.text(secret, "metadata.name")));
      if (!rendering.namespace().equals(run.runnersNamespace)) {
        problems.add("metadata.namespace: " + rendering.namespace() + " is not the runner's");
      }
      for (JsonObject document : rendering.documents()) {
        if (!Json.text(document, "kind").equals("ConfigMap")
            || !Json.text(document, "apiVersion").equals("v1")) {
          problems.add(
              Json.text(document, "kind")
                  + " "
                  + Json.text(document, "metadata.name")
                  + ": only ConfigMaps may go with a run");
        }
      }
      inspect(new Located("", rendering.workload(), List.of()), rendering.kind());
    }

    private void inspect(Located workload, Kind kind) {
      if (!kind.adapter().wrappedObjects().isEmpty()) {
        Located.at(workload.object(), kind.adapter().wrappedObjects())
            .forEach(this::inspectWrapped);
        return;
      }
      for (Located template : kind.templatesOf(workload.object())) {
        new Located(workload.pathTo(template.path()), template.object(), List.of())
            .field("spec")
            .forEach(this::inspectPod);
      }
      refuseIfSet(workload, "spec.entrypoint");
      workload
          .field("spec")
          .flatMap(spec -> spec.items("volumes"))
          .forEach(volume -> allow(volume, "volumeClaimName", claims));
      refuseIfSet(workload, "spec.volumeClaimPolicies");
      if (kind.is(Trait.OPAQUE) || kind.podTemplates().isEmpty()) {
        problems.add(
            workload.pathTo("spec") + ": not all that a " + kind.kind() + " runs can be inspected");
      }
    }

    private void inspectWrapped(Located wrapped) {
      String apiVersion = Json.text(wrapped.object(), "apiVersion");
      String kind = Json.text(wrapped.object(), "kind");
      refuseIfSet(wrapped, "metadata.namespace");
      if (apiVersion.equals("v1") && kind.equals("Pod")) {
        wrapped.field("spec").forEach(this::inspectPod);
      } else {
        // A wrapper within a wrapper is refused, as a kind that we do not know is.
        Kind known = new KindCatalog(List.of()).get(apiVersion, kind);
        inspect(
            wrapped,
            known.adapter().wrappedObjects().isEmpty() ? known : new Kind(apiVersion, kind));
      }
    }

    private void inspectPod(Located pod) {
      Stream.of("hostPID", "hostIPC", "hostNetwork", "ephemeralContainers")
          .forEach(field -> refuseIfSet(pod, field));
      refuseIfSet(pod, "securityContext.windowsOptions.hostProcess");
      // A pod that names none runs as the account called default.
      String field =
          Json.text(pod.object(), "serviceAccountName").isEmpty()
                  && Json.has(pod.object(), "serviceAccount")
              ? "serviceAccount"
              : "serviceAccountName";
      allow(
          pod,
          field,
          serviceAccount.equals("default") ? Set.of("default", "") : Set.of(serviceAccount));
      pod.items("imagePullSecrets").forEach(secret -> allow(secret, "name", allowedSecrets));
      pod.items("resourceClaims")
          .forEach(
              claim ->
                  Stream.of("resourceClaimName", "resourceClaimTemplateName")
                      .filter(claim.object()::has)
                      .forEach(key -> allow(claim, key, claims)));
      pod.items("volumes")
          .filter(volume -> !isOnlyForOwnFolder(volume, pod))
          .forEach(this::inspectVolume);
      if (!pod.items("initContainers").allMatch(init -> rendering.isOwn(init.object()))) {
        refuseIfSet(pod, "initContainers");
      }
      containers(pod)
          .filter(container -> !rendering.isOwn(container.object()))
          .forEach(this::inspectContainer);
    }

    private Stream<Located> containers(Located pod) {
      return Stream.concat(pod.items("containers"), pod.items("initContainers"));
    }

    private boolean isOnlyForOwnFolder(Located volume, Located pod) {
      return rendering.isOwn(volume.object())
          && volume.object().keySet().equals(Set.of("name", "persistentVolumeClaim"))
          && containers(pod)
              .flatMap(one -> Stream.concat(one.items("volumeMounts"), one.items("volumeDevices")))
              .map(Located::object)
              .filter(use -> Json.text(use, "name").equals(Json.text(volume.object(), "name")))
              .allMatch(rendering::isOwn);
    }

    private void inspectVolume(Located volume) {
      for (String type : volume.object().keySet()) {
        switch (type) {
          case "secret" ->
              allow(
                  volume,
                  volume.path().contains("projected.sources") ? "secret.name" : "secret.secretName",
                  allowedSecrets);
          case "persistentVolumeClaim" -> allow(volume, "persistentVolumeClaim.claimName", claims);
          case "projected" ->
              volume
                  .field(type)
                  .flatMap(projected -> projected.items("sources"))
                  .forEach(this::inspectVolume);
          default -> {
            if (!HARMLESS_VOLUMES.contains(type)) {
              problems.add(volume.pathTo(type));
            }
          }
        }
      }
    }

    private void inspectContainer(Located container) {
      Stream.concat(
              Stream.of(
                  "command",
                  "securityContext.privileged",
                  "securityContext.capabilities.add",
                  "securityContext.windowsOptions.hostProcess"),
              HOOKS.stream())
          .forEach(path -> refuseIfSet(container, path));
      container.items("ports").forEach(port -> refuseIfSet(port, "hostPort"));
      container
          .items("env")
          .flatMap(env -> env.field("valueFrom"))
          .flatMap(from -> from.field("secretKeyRef"))
          .forEach(secret -> allow(secret, "name", allowedSecrets));
      container
          .items("envFrom")
          .flatMap(from -> from.field("secretRef"))
          .forEach(secret -> allow(secret, "name", allowedSecrets));
    }

    private void refuseIfSet(Located place, String path) {
      JsonElement value = Json.at(place.object(), path);
      if (value != null && !Set.of("false", "0", "[]", "\"\"").contains(value.toString())) {
        problems.add(place.pathTo(path));
      }
    }

    private void allow(Located place, String path, Set<String> allowed) {
      String name = Json.text(place.object(), path);
      if (!allowed.contains(name)) {
        problems.add(place.pathTo(path) + ": '" + name + "' was not allowed");
      }
    }
  }

  /** Builds a {@link RestrictedPolicy}. Not thread-safe. */
  public static final class Builder {
    private final Set<String> secrets = new HashSet<>();
    private final Set<String> claims = new HashSet<>();
    private String serviceAccount = "default";

    private Builder() {}

    /** Lets runs use these Secrets, beside those made from their own spec's values. */
    public Builder allowSecrets(String... names) {
      secrets.addAll(List.of(names));
      return this;
    }

    /** Lets runs use these PersistentVolumeClaims, ResourceClaims and ResourceClaimTemplates. */
    public Builder allowClaims(String... names) {
      claims.addAll(List.of(names));
      return this;
    }

    /** Sets the one service account that every run must name, in place of {@code default}. */
    public Builder serviceAccount(String name) {
      serviceAccount = Require.text(name, "serviceAccount");
      return this;
    }

    public RestrictedPolicy build() {
      return new RestrictedPolicy(this);
    }
  }
}
