package dev.launch.k8s.internal.tracking;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.launch.internal.logs.Secrets;
import dev.launch.k8s.internal.api.Api;
import dev.launch.k8s.internal.api.Reply;
import dev.launch.k8s.internal.api.Resource;
import dev.launch.k8s.internal.json.Json;
import dev.launch.k8s.internal.model.SecretRef;
import dev.launch.k8s.internal.model.Workload;
import java.util.Base64;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Reads the values of one run's Secrets, in order to mask them. Thread-safe. */
final class SecretValues {
  /** A thousand pods that start together need not each read them. */
  private static final long FRESH_NANOS = SECONDS.toNanos(10);

  /**
   * A container keeps the value that it started with, so none is forgotten when a Secret changes.
   */
  private final Set<String> values = new HashSet<>();

  private final Set<SecretRef> known = new HashSet<>();
  private @Nullable Secrets latest;
  private long readAt;

  /**
   * Returns them.
   *
   * @throws LaunchException if the server cannot be reached
   */
  synchronized Secrets read(Api api, Workload workload) {
    if (latest == null || !latest.complete() || System.nanoTime() - readAt > FRESH_NANOS) {
      readAt = System.nanoTime();
      workload.secrets().stream()
          .collect(Collectors.groupingBy(SecretRef::name))
          .forEach(
              (name, refs) ->
                  add(api.get(Resource.SECRETS.path(workload.namespace(), name)), refs));
      latest = new Secrets(Set.copyOf(values), known.containsAll(workload.secrets()));
    }
    return latest;
  }

  private void add(Reply reply, List<SecretRef> refs) {
    Map<String, String> data = reply.ok() ? Json.textMap(reply.body(), "data") : Map.of();
    for (SecretRef ref : refs) {
      data.forEach(
          (key, encoded) -> {
            if (ref.key().isEmpty() || ref.key().equals(key)) {
              values.add(new String(Base64.getDecoder().decode(encoded), UTF_8));
            }
          });
      if (reply.ok() || (reply.code() == 404 && ref.optional())) {
        known.add(ref);
      }
    }
  }
}
