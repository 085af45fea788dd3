package dev.launch.k8s.testing;

import java.time.Instant;
import java.util.List;

/** A request that a {@link FaultProxy} received. Immutable. */
public final class ApiRequest {
  private final String method;
  private final String target;
  private final Instant time = Instant.now();

  ApiRequest(String method, String target) {
    this.method = method;
    this.target = target;
  }

  public String method() {
    return method;
  }

  /** Returns the path with its query, as it was sent. */
  public String target() {
    return target;
  }

  public Instant time() {
    return time;
  }

  public boolean isWatch() {
    return target.contains("watch=true");
  }

  /** Returns whether the path has this part, such as {@code jobs}, {@code pods} or {@code log}. */
  public boolean concerns(String resource) {
    return List.of(target.replaceFirst("\\?.*", "").split("/", -1)).contains(resource);
  }

  @Override
  public String toString() {
    return method + " " + target;
  }
}
