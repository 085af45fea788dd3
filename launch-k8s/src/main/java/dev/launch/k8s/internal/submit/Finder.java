package dev.launch.k8s.internal.submit;

import static java.util.Objects.requireNonNull;

import com.google.gson.JsonObject;
import dev.launch.LaunchException;
import dev.launch.RunRef;
import dev.launch.SubmittedRun;
import dev.launch.internal.errors.Failures;
import dev.launch.k8s.internal.api.Discovery;
import dev.launch.k8s.internal.api.Reply;
import dev.launch.k8s.internal.json.Json;
import dev.launch.k8s.internal.kind.Kind;
import dev.launch.k8s.internal.kind.LabelKeys;
import dev.launch.k8s.internal.render.Names;
import dev.launch.k8s.internal.render.Rendering;
import dev.launch.k8s.internal.tracking.Address;
import dev.launch.k8s.internal.tracking.Cluster;
import dev.launch.k8s.internal.tracking.Tracker;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Finds runs by asking the server, since a watch may not yet show what another JVM has made. */
public record Finder(Cluster cluster, Tracker tracker) {
  private record Match(Kind kind, JsonObject object) {
    String namespace() {
      return Json.text(object, "metadata.namespace");
    }
  }

  public Optional<SubmittedRun> byId(String id, Set<String> namespaces) {
    Set<String> installed = cluster.discovery().apiVersions();
    List<Match> matches = new ArrayList<>();
    LaunchException refused = null;
    for (Kind kind : cluster.kinds().all()) {
      Discovery.Found found =
          installed.contains(kind.apiVersion())
              ? cluster.discovery().find(kind.apiVersion(), kind.kind())
              : null;
      for (String namespace : found == null ? Set.<String>of() : namespaces) {
        Reply reply =
            cluster
                .api()
                .get(
                    requireNonNull(found).resource().path(namespace),
                    Map.of(
                        "labelSelector",
                        cluster.ownerSelector() + "," + LabelKeys.ID + "=" + Names.idLabel(id)));
        // A Role need only name the kinds that the program uses.
        if (!reply.ok() && cluster.followed().contains(kind)) {
          refused = reply.failure("list " + found.resource());
        }
        Json.objects(reply.body(), "items").forEach(object -> matches.add(new Match(kind, object)));
      }
    }
    if (matches.size() > 1) {
      throw Failures.conflict(
          "The id '"
              + id
              + "' is ambiguous: "
              + matches.stream()
                  .map(match -> match.kind().kind() + " in " + match.namespace())
                  .sorted()
                  .toList()
              + ". Attach by RunRef instead");
    }
    if (matches.isEmpty() && refused != null) {
      throw refused;
    }
    return matches.stream().findAny().map(this::track);
  }

  public Optional<SubmittedRun> byRef(RunRef ref) {
    Address address = Address.of(ref);
    Discovery.Found found =
        address == null ? null : cluster.discovery().find(address.apiVersion(), address.kind());
    if (address == null || found == null) {
      return Optional.empty();
    }
    Reply reply = cluster.api().get(found.resource().path(address.namespace(), address.name()));
    if (reply.code() == 404) {
      return Optional.empty();
    }
    JsonObject object = reply.orThrow("read " + address.name());
    boolean same =
        Json.text(object, "metadata.uid").equals(address.uid())
            && Json.label(object, LabelKeys.OWNER).equals(cluster.owner());
    return same
        ? Optional.of(
            track(new Match(cluster.kinds().get(address.apiVersion(), address.kind()), object)))
        : Optional.empty();
  }

  /** Finds the run that was submitted for a spec with an id, whose name follows from that id. */
  public Optional<SubmittedRun> bySpec(Rendering rendering) {
    Discovery.Found found =
        cluster.discovery().find(rendering.kind().apiVersion(), rendering.kind().kind());
    Reply reply =
        found == null
            ? null
            : cluster.api().get(found.resource().path(rendering.namespace(), rendering.name()));
    if (reply == null || reply.code() == 404) {
      return Optional.empty();
    }
    JsonObject object = reply.orThrow("read " + rendering);
    boolean same =
        Stream.of(LabelKeys.ID, LabelKeys.SPEC_HASH)
                .allMatch(
                    key ->
                        Json.annotation(object, key)
                            .equals(Json.annotation(rendering.workload(), key)))
            && Json.label(object, LabelKeys.OWNER).equals(cluster.owner());
    return same ? Optional.of(track(new Match(rendering.kind(), object))) : Optional.empty();
  }

  private SubmittedRun track(Match match) {
    return requireNonNull(
        tracker.whileWatching(
            match.namespace(),
            match.kind(),
            () -> tracker.adopt(match.kind(), match.object(), List.of())));
  }
}
