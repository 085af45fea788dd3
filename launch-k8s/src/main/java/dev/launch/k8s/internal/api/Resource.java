package dev.launch.k8s.internal.api;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.launch.internal.errors.Failures;
import java.net.URLEncoder;

/** A collection on the API server. */
public record Resource(String apiVersion, String plural) {
  public static final Resource PODS = new Resource("v1", "pods");
  public static final Resource EVENTS = new Resource("v1", "events");
  public static final Resource SECRETS = new Resource("v1", "secrets");
  public static final Resource CONFIG_MAPS = new Resource("v1", "configmaps");
  public static final Resource SERVICES = new Resource("v1", "services");
  public static final Resource CLAIMS = new Resource("v1", "persistentvolumeclaims");
  public static final Resource JOBS = new Resource("batch/v1", "jobs");

  public static String root(String apiVersion) {
    int slash = apiVersion.indexOf('/');
    return slash < 0
        ? "/api/" + segment(apiVersion)
        : "/apis/"
            + segment(apiVersion.substring(0, slash))
            + "/"
            + segment(apiVersion.substring(slash + 1));
  }

  /** The empty namespace means all of them, or a resource that has none. */
  public String path(String namespace) {
    return root(apiVersion)
        + (namespace.isEmpty() ? "" : "/namespaces/" + segment(namespace))
        + "/"
        + segment(plural);
  }

  public String path(String namespace, String name) {
    return path(namespace) + "/" + segment(name);
  }

  private static String segment(String text) {
    if (text.isEmpty() || text.equals(".") || text.equals("..")) {
      throw Failures.invalid("'" + text + "' is not a Kubernetes name");
    }
    return URLEncoder.encode(text, UTF_8).replace("+", "%20");
  }

  /** Returns the name that RBAC uses. */
  @Override
  public String toString() {
    int slash = apiVersion.indexOf('/');
    return slash < 0 ? plural : plural + "." + apiVersion.substring(0, slash);
  }
}
