package dev.launch.k8s.internal.tracking;

import dev.launch.RunRef;
import dev.launch.internal.errors.Failures;
import dev.launch.k8s.internal.model.Workload;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a {@link RunRef} of a Kubernetes run says. Its text is a stored format. */
public record Address(String apiVersion, String kind, String namespace, String name, String uid) {
  private static final String SCHEME = "k8s:";

  static Address of(Workload workload) {
    return new Address(
        workload.kind().apiVersion(),
        workload.kind().kind(),
        workload.namespace(),
        workload.name(),
        workload.uid());
  }

  /** Returns null for a reference from another sort of runner. */
  public static @Nullable Address of(RunRef ref) {
    if (!ref.toString().startsWith(SCHEME)) {
      return null;
    }
    String[] parts = ref.toString().split(":", -1);
    if (parts.length != 6 || List.of(parts).contains("")) {
      throw Failures.invalid("Not the reference of a Kubernetes run: " + ref);
    }
    return new Address(parts[1], parts[2], parts[3], parts[4], parts[5]);
  }

  RunRef toRef() {
    return RunRef.parse(SCHEME + String.join(":", apiVersion, kind, namespace, name, uid));
  }
}
