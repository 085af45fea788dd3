package dev.launch.k8s.insight;

import com.google.gson.JsonObject;
import dev.launch.k8s.internal.json.Json;
import dev.launch.k8s.internal.json.Streaming;
import dev.launch.k8s.internal.model.Metadata;
import dev.launch.k8s.internal.resources.Amounts;
import dev.launch.k8s.internal.resources.PodResources;
import dev.launch.k8s.internal.watch.CompactReader;
import dev.launch.k8s.watch.ObjectReader;
import java.math.BigInteger;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** What a pod takes from its node, packed small since there is one for every pod of the cluster. */
final class PodLoad {
  private static final Set<String> SPEC_FIELDS =
      Set.of("nodeName", "containers", "initContainers", "overhead", "resources");
  private static final BigInteger MOST = BigInteger.valueOf(Long.MAX_VALUE);

  final String node;
  private final String uid;
  private final String resourceVersion;
  private final List<String> resources;

  /** The request for each resource, and then the limit for each. */
  private final long[] millis;

  private PodLoad(Metadata meta, JsonObject spec, Map<List<String>, List<String>> sharedNames) {
    uid = meta.uid;
    resourceVersion = meta.resourceVersion;
    node = Streaming.shared(Json.text(spec, "nodeName"));
    Amounts requests = PodResources.requests(spec);
    List<String> names =
        sharedNames.computeIfAbsent(
            requests.millis().keySet().stream().sorted().toList(), same -> same);
    resources = names;
    millis =
        Stream.of(requests, PodResources.limits(spec))
            .flatMap(amounts -> names.stream().map(amounts::get))
            .mapToLong(amount -> amount.min(MOST).longValue())
            .toArray();
  }

  static ObjectReader<PodLoad> reader() {
    Map<List<String>, List<String>> sharedNames = new HashMap<>();
    return CompactReader.<PodLoad>of(
            in -> {
              Metadata meta = new Metadata();
              JsonObject spec = new JsonObject();
              for (boolean open = Streaming.enterObject(in); open && Streaming.nextField(in); ) {
                switch (in.nextName()) {
                  case "metadata" -> meta.read(in);
                  case "spec" -> spec = Streaming.fields(in, SPEC_FIELDS::contains);
                  default -> in.skipValue();
                }
              }
              return new PodLoad(meta, spec, sharedNames);
            },
            pod -> pod.uid,
            pod -> pod.resourceVersion)
        .without(Set.of("managedFields", "status", "volumes", "env"));
  }

  Usage usage() {
    return new Usage(Amounts.NONE, unpack(0), unpack(resources.size()));
  }

  private Amounts unpack(int from) {
    Map<String, BigInteger> amounts = new HashMap<>();
    for (int i = 0; i < resources.size(); i++) {
      amounts.put(resources.get(i), BigInteger.valueOf(millis[from + i]));
    }
    return new Amounts(amounts);
  }
}
