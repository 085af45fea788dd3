package dev.launch.k8s.internal.tracking;

import com.google.gson.JsonObject;
import dev.launch.k8s.internal.api.Resource;
import dev.launch.k8s.internal.json.Json;
import dev.launch.k8s.internal.kind.LabelKeys;
import dev.launch.k8s.internal.model.Workload;
import dev.launch.k8s.internal.render.Names;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * Keeps the claims that release 0.1.0 made from being deleted with their run, which it named as
 * their owner.
 */
final class Claims {
  private Claims() {}

  /**
   * Takes the workload off its claims' owners. A Role that may not list claims is taken to have
   * made none.
   */
  static void disown(Cluster cluster, Workload workload) {
    String selector =
        cluster.ownerSelector() + "," + LabelKeys.ID + "=" + Names.idLabel(workload.id());
    for (JsonObject claim :
        Json.objects(
            cluster
                .api()
                .get(Resource.CLAIMS.path(workload.namespace()), Map.of("labelSelector", selector))
                .body(),
            "items")) {
      List<JsonObject> owners = new ArrayList<>(Json.objects(claim, "metadata.ownerReferences"));
      if (owners.removeIf(owner -> Json.text(owner, "uid").equals(workload.uid()))) {
        String name = Json.text(claim, "metadata.name");
        cluster
            .api()
            .patch(
                Resource.CLAIMS.path(workload.namespace(), name),
                Json.of("metadata", Json.of("ownerReferences", owners)))
            .orThrow("keep claim " + name + " from being deleted with its run");
      }
    }
  }
}
