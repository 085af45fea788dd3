package dev.launch.k8s.internal.submit;

import static java.util.concurrent.TimeUnit.MINUTES;

import com.google.gson.JsonObject;
import dev.launch.k8s.internal.api.Api;
import dev.launch.k8s.internal.api.Reply;
import dev.launch.k8s.internal.api.Resource;
import dev.launch.k8s.internal.json.Json;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Asks whether this runner has a right that it will need only later. Every user may ask:
 * https://kubernetes.io/docs/reference/access-authn-authz/authorization/#checking-api-access
 */
final class Rights {
  private static final Resource REVIEWS =
      new Resource("authorization.k8s.io/v1", "selfsubjectaccessreviews");

  private final Api api;

  /** When each right was last confirmed. That holds for a minute, so that a sweep asks once. */
  private final Map<JsonObject, Long> confirmed = new ConcurrentHashMap<>();

  Rights(Api api) {
    this.api = api;
  }

  /**
   * Returns false only if the server says no.
   *
   * @param resource as in a Role, such as {@code pods/exec}
   */
  boolean has(String namespace, String verb, String group, String resource) {
    String[] parts = (resource + "/").split("/", -1);
    JsonObject right =
        Json.of(
            "namespace",
            namespace,
            "verb",
            verb,
            "group",
            group,
            "resource",
            parts[0],
            "subresource",
            parts[1]);
    Long at = confirmed.get(right);
    if (at != null && System.nanoTime() - at < MINUTES.toNanos(1)) {
      return true;
    }
    JsonObject review =
        Json.of("apiVersion", REVIEWS.apiVersion(), "kind", "SelfSubjectAccessReview");
    Reply reply =
        api.create(REVIEWS.path(""), Json.set(review, "spec.resourceAttributes", right), false);
    boolean allowed = !reply.ok() || Json.isTrue(reply.body(), "status.allowed");
    if (allowed) {
      confirmed.put(right, System.nanoTime());
    }
    return allowed;
  }
}
