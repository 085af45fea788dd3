package dev.launch.k8s.internal.submit;

import dev.launch.LaunchException;
import dev.launch.LaunchException.Reason;
import dev.launch.k8s.internal.api.Api;
import dev.launch.k8s.internal.api.Reply;
import dev.launch.k8s.internal.api.Resource;
import dev.launch.k8s.internal.json.Json;
import dev.launch.k8s.internal.kind.LabelKeys;
import dev.launch.k8s.internal.render.Rendering;
import java.util.List;
import java.util.stream.Stream;

/** Refuses a run whose files could not be kept or fetched, before it has cost anything. */
record FilesCheck(Api api, Rights rights) {
  void check(Rendering rendering, String claim, List<String> warnings) {
    String namespace = rendering.namespace();
    if (!Json.annotation(rendering.workload(), LabelKeys.FILES).isEmpty()) {
      require(namespace, "", "pods/exec", "get", "create");
      require(namespace, "batch", "jobs", "create", "patch", "delete");
    }
    if (rendering.documents().stream()
        .anyMatch(
            document ->
                Json.text(document, "kind").equals("PersistentVolumeClaim")
                    && Json.text(document, "metadata.name").equals(claim))) {
      return;
    }
    Reply reply = api.get(Resource.CLAIMS.path(namespace, claim));
    if (reply.code() == 403) {
      throw lacks(namespace, "", "persistentvolumeclaims", List.of("get"));
    }
    if (reply.code() == 404 || Json.has(reply.body(), "metadata.deletionTimestamp")) {
      throw new LaunchException(
          Reason.NOT_FOUND,
          "The runner's filesClaim is '%s', and namespace %s has no such PersistentVolumeClaim. Create it, with ReadWriteMany if runs on several nodes are to use it"
              .formatted(claim, namespace));
    }
    List<String> modes = Json.texts(reply.orThrow("read claim " + claim), "spec.accessModes");
    if (modes.contains("ReadWriteOncePod")) {
      warnings.add(
          "Claim "
              + claim
              + " is ReadWriteOncePod, so no second rank, run or download can use it meanwhile");
    } else if (!modes.contains("ReadWriteMany")
        && Json.number(rendering.workload(), "spec.parallelism", 1) > 1) {
      warnings.add(
          "Claim " + claim + " is not ReadWriteMany, so ranks on different nodes cannot all start");
    }
  }

  private void require(String namespace, String group, String resource, String... verbs) {
    List<String> missing =
        Stream.of(verbs).filter(verb -> !rights.has(namespace, verb, group, resource)).toList();
    if (!missing.isEmpty()) {
      throw lacks(namespace, group, resource, missing);
    }
  }

  private static LaunchException lacks(
      String namespace, String group, String resource, List<String> verbs) {
    return new LaunchException(
        Reason.FORBIDDEN,
        "A run's folders need a right that this runner lacks. Add to its Role in namespace %s: {apiGroups: [\"%s\"], resources: [%s], verbs: %s}"
            .formatted(namespace, group, resource, verbs));
  }
}
