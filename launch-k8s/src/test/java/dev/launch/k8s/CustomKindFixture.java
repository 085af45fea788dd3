package dev.launch.k8s;

import static dev.launch.support.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import dev.launch.SubmittedRun;
import dev.launch.k8s.internal.api.Reply;
import dev.launch.k8s.internal.api.Resource;
import dev.launch.k8s.internal.json.Json;
import dev.launch.k8s.internal.kind.Kind;
import dev.launch.k8s.internal.model.KindCatalog;
import dev.launch.k8s.internal.render.ManifestParser;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Installs CRDs, and plays the part of their operators. */
abstract class CustomKindFixture extends ClusterFixture {
  private static final Resource CRDS =
      new Resource("apiextensions.k8s.io/v1", "customresourcedefinitions");

  protected final void install(JsonObject crd) {
    synchronized (CRDS) {
      String path = CRDS.path("", Json.text(crd, "metadata.name"));
      Json.object(crd, "spec").remove("conversion"); // no webhook runs here
      String version =
          Json.objects(crd, "spec.versions").stream()
              .filter(one -> Json.isTrue(one, "storage"))
              .map(one -> Json.text(one, "name"))
              .findAny()
              .orElseThrow();
      Reply existing = admin.get(path);
      if (existing.ok()
          && (!Json.texts(existing.body(), "status.storedVersions").contains(version)
              || isSchemaless(existing.body()) != isSchemaless(crd))) {
        delete(path);
        eventually(() -> assertThat(admin.get(path).code()).isEqualTo(404));
      }
      if (!admin.get(path).ok()) {
        admin.create(CRDS.path(""), crd, false).orThrow("install " + path);
      }
      eventually(
          () ->
              list(
                  Json.text(crd, "spec.group") + "/" + version, Json.text(crd, "spec.names.kind")));
    }
  }

  private static boolean isSchemaless(JsonObject crd) {
    return !Json.has(
        Json.objects(crd, "spec.versions").get(0), "schema.openAPIV3Schema.properties");
  }

  /**
   * Installs another project's CRD for this test alone, since other tests need the kit's in its
   * place.
   */
  protected final void installReal(String name) {
    Corpus.assumePresent();
    JsonObject crd = ManifestParser.parse(Corpus.read("crds/" + name + ".yaml")).get(0);
    install(crd);
    String path = CRDS.path("", Json.text(crd, "metadata.name"));
    closing(
        () -> {
          // Both versions of MPIJob have one name, so it may be gone already.
          if (admin.get(path).ok()) {
            delete(path);
          }
          eventually(() -> assertThat(admin.get(path).code()).isEqualTo(404));
        });
  }

  protected final void installSchemaless(String apiVersion, String kind, String plural) {
    install(
        yaml(
            """
        {apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: PLURAL.GROUP},
         spec: {group: GROUP, scope: Namespaced, names: {kind: KIND, plural: PLURAL}, versions: [{name: VERSION, served: true,
           storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}
        """
                .replace("PLURAL", plural)
                .replace("GROUP", apiVersion.split("/", -1)[0])
                .replace("VERSION", apiVersion.split("/", -1)[1])
                .replace("KIND", kind)));
  }

  /** Writes a status. A bare word in {@code conditions} stands for that condition being True. */
  protected final void writeStatus(String path, String yaml) {
    JsonObject status =
        yaml(yaml.replace("NOW", "'" + Instant.now().truncatedTo(ChronoUnit.SECONDS) + "'"));
    if (status.has("conditions")) {
      status
          .getAsJsonArray("conditions")
          .asList()
          .replaceAll(
              given -> {
                JsonObject condition =
                    given.isJsonObject() ? given.getAsJsonObject() : Json.of("type", given);
                Map.of(
                        "status",
                        "True",
                        "reason",
                        "Test",
                        "message",
                        "",
                        "lastTransitionTime",
                        Instant.now().truncatedTo(ChronoUnit.SECONDS).toString())
                    .forEach((key, value) -> Json.setIfAbsent(condition, key, value));
                return condition;
              });
    }
    Reply reply = admin.patch(path + "/status", Json.of("status", status));
    (reply.code() == 404 ? admin.patch(path, Json.of("status", status)) : reply)
        .orThrow("write a status");
  }

  /** Makes a real pod with the labels that the operator would give it. */
  protected final void makePod(SubmittedRun run, String name, String script, String node) {
    JsonObject workload = objectOf(run);
    Kind kind =
        new KindCatalog(List.of())
            .get(Json.text(workload, "apiVersion"), Json.text(workload, "kind"));
    JsonObject labels =
        Stream.concat(
                kind.templatesOf(workload).stream()
                    .map(template -> Json.object(template.object(), "metadata")),
                kind.adapter().podMetadata(workload).stream()
                    .map(path -> Json.object(workload, path)))
            .map(metadata -> Json.object(metadata, "labels"))
            .findFirst()
            .orElseGet(() -> Json.of(kind.podLabel(), nameOf(run)));
    JsonObject container =
        Json.of("name", "work", "image", "busybox:1.36", "command", List.of("sh", "-c", script));
    JsonObject spec =
        Json.of(
            "restartPolicy",
            "Never",
            "terminationGracePeriodSeconds",
            1,
            "nodeName",
            node,
            "containers",
            List.of(container));
    create(
        Json.of(
            "apiVersion",
            "v1",
            "kind",
            "Pod",
            "metadata",
            Json.of("name", name, "labels", labels),
            "spec",
            spec));
  }
}
