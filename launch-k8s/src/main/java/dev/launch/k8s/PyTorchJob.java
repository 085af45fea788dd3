package dev.launch.k8s;

import static java.util.Objects.requireNonNull;

import com.google.gson.JsonObject;
import dev.launch.RunSpec;
import dev.launch.Toleration;
import dev.launch.internal.errors.Require;
import dev.launch.internal.text.Hashes;
import dev.launch.k8s.internal.json.Json;
import dev.launch.k8s.internal.version.JarVersions;
import java.util.Map;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Describes a Kubeflow PyTorchJob without YAML: one master, and workers for the rest of the world.
 * It gives an immutable {@link RunSpec}.
 *
 * <pre>{@code
 * RunSpec spec = PyTorchJob.builder().image("team/train:v1").nodes(4).gpus(8).build();
 * }</pre>
 */
public final class PyTorchJob {
  static {
    JarVersions.check();
  }

  private PyTorchJob() {}

  public static Builder builder() {
    return new Builder();
  }

  /** What the operator does when a rank exits with an error. Later releases may add some. */
  public enum RestartPolicy {
    NEVER("Never"),
    ON_FAILURE("OnFailure"),
    /** Restarts after a signal, and fails on exit codes below 128. */
    EXIT_CODE("ExitCode");

    private final String word;

    RestartPolicy(String word) {
      this.word = word;
    }
  }

  /** When a node pulls the image. Later releases may add some. */
  public enum PullPolicy {
    ALWAYS("Always"),
    IF_NOT_PRESENT("IfNotPresent"),
    NEVER("Never");

    private final String word;

    PullPolicy(String word) {
      this.word = word;
    }
  }

  /**
   * Builds the spec. Its settings hold for every rank, as {@link RunSpec.Builder}'s do. Not
   * thread-safe.
   */
  public static final class Builder {
    private final RunSpec.Builder spec = RunSpec.builder();
    private final Map<String, String> masterClaims = new TreeMap<>();
    private int nodes = 1;
    private @Nullable String processesPerNode;
    private RestartPolicy restartPolicy = RestartPolicy.NEVER;
    private @Nullable Integer backoffLimit;
    private @Nullable PullPolicy pullPolicy;

    private Builder() {}

    public Builder id(String id) {
      return with(settings -> settings.id(id));
    }

    public Builder image(String image) {
      return with(settings -> settings.image(image));
    }

    public Builder command(String... command) {
      return with(settings -> settings.command(command));
    }

    public Builder args(String... args) {
      return with(settings -> settings.args(args));
    }

    public Builder env(String name, String value) {
      return with(settings -> settings.env(name, value));
    }

    public Builder cpu(String quantity) {
      return with(settings -> settings.cpu(quantity));
    }

    public Builder memory(String quantity) {
      return with(settings -> settings.memory(quantity));
    }

    public Builder gpus(int count) {
      return with(settings -> settings.gpus(count));
    }

    public Builder toleration(Toleration toleration) {
      return with(settings -> settings.toleration(toleration));
    }

    /** Mounts a claim on every rank. */
    public Builder mountClaim(String claim, String path) {
      return with(settings -> settings.mountClaim(claim, path));
    }

    /**
     * Applies any other setting of a {@link RunSpec}, except a manifest, which this builder writes.
     */
    public Builder with(Consumer<RunSpec.Builder> settings) {
      settings.accept(spec);
      return this;
    }

    /** Mounts a claim on the master alone, as a ReadWriteOnce volume needs. */
    public Builder mountClaimOnMaster(String claim, String path) {
      masterClaims.put(Require.absolutePath(path), Require.text(claim, "claim"));
      return this;
    }

    /** Sets the number of pods, 1 by default. Each runs {@link #processesPerNode} processes. */
    public Builder nodes(int pods) {
      nodes = Require.atLeast(1, pods, "nodes");
      return this;
    }

    public Builder processesPerNode(int processes) {
      processesPerNode = Integer.toString(Require.atLeast(1, processes, "processesPerNode"));
      return this;
    }

    /** The default is {@code NEVER}. */
    public Builder restartPolicy(RestartPolicy policy) {
      restartPolicy = requireNonNull(policy);
      return this;
    }

    /** Sets how many restarts are allowed, 3 by default. */
    public Builder backoffLimit(int restarts) {
      backoffLimit = Require.atLeast(0, restarts, "backoffLimit");
      return this;
    }

    public Builder pullPolicy(PullPolicy policy) {
      pullPolicy = requireNonNull(policy);
      return this;
    }

    /**
     * Returns the spec.
     *
     * @throws IllegalStateException if no image was set, or a manifest was
     */
    public RunSpec build() {
      RunSpec settings = spec.build();
      if (settings.image().isEmpty() || settings.manifest().isPresent()) {
        throw new IllegalStateException("A PyTorchJob needs an image, and takes no manifest");
      }
      JsonObject replicas =
          Json.of(
              "Master",
              replica(1, masterClaims),
              "Worker",
              nodes > 1 ? replica(nodes - 1, Map.of()) : null);
      JsonObject job =
          Json.of(
              "nprocPerNode",
              processesPerNode,
              "runPolicy",
              Json.of("backoffLimit", backoffLimit),
              "pytorchReplicaSpecs",
              replicas);
      JsonObject workload =
          Json.of(
              "apiVersion",
              "kubeflow.org/v1",
              "kind",
              "PyTorchJob",
              "metadata",
              Json.of("generateName", "pytorch-"),
              "spec",
              job);
      return settings.toBuilder().manifest(Json.write(workload)).build();
    }

    private JsonObject replica(int count, Map<String, String> claims) {
      JsonObject container =
          Json.of(
              "name", "pytorch", "imagePullPolicy", pullPolicy == null ? null : pullPolicy.word);
      JsonObject pod = new JsonObject();
      for (String claim : new TreeSet<>(claims.values())) {
        Json.ensureArray(pod, "volumes")
            .add(
                Json.of(
                    "name",
                    volumeName(claim),
                    "persistentVolumeClaim",
                    Json.of("claimName", claim)));
      }
      claims.forEach(
          (path, claim) ->
              Json.ensureArray(container, "volumeMounts")
                  .add(Json.of("name", volumeName(claim), "mountPath", path)));
      Json.ensureArray(pod, "containers").add(container);
      return Json.of(
          "replicas", count, "restartPolicy", restartPolicy.word, "template", Json.of("spec", pod));
    }

    private static String volumeName(String claim) {
      return "master-" + Hashes.of(claim, 10);
    }
  }
}
