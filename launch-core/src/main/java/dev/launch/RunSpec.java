package dev.launch;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.launch.internal.format.Quantities;
import dev.launch.internal.format.Settings;
import dev.launch.internal.util.Require;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What to run. Text given to the setters arrives in the container exactly as given. A runner
 * refuses, by name, any setting that it cannot honour. Immutable.
 */
public final class RunSpec {
  static {
    Settings.readSpecsWith(spec -> spec.settings, RunSpec::new);
  }

  private final Settings settings;

  private RunSpec(Settings settings) {
    this.settings = settings;
  }

  public static Builder builder() {
    return new Builder(new Settings());
  }

  public Builder toBuilder() {
    return new Builder(settings.copy());
  }

  public Optional<String> id() {
    return Optional.ofNullable(settings.id);
  }

  public Optional<String> image() {
    return Optional.ofNullable(settings.image);
  }

  public List<String> command() {
    return requireNonNullElse(settings.command, List.of());
  }

  public List<String> args() {
    return requireNonNullElse(settings.args, List.of());
  }

  /** Returns the plain env values, without secret ones. */
  public Map<String, String> env() {
    return Collections.unmodifiableMap(settings.env);
  }

  /** Returns the quantity of each resource, such as {@code cpu} or {@code nvidia.com/gpu}. */
  public Map<String, String> resources() {
    return Collections.unmodifiableMap(settings.resources);
  }

  public Optional<String> namespace() {
    return Optional.ofNullable(settings.namespace);
  }

  public Map<String, String> labels() {
    return Collections.unmodifiableMap(settings.labels);
  }

  public Optional<Duration> timeLimit() {
    return Optional.ofNullable(settings.timeLimit);
  }

  public Optional<String> manifest() {
    return Optional.ofNullable(settings.manifest);
  }

  /**
   * Returns the settings that were made, so that a runner can refuse some. Each has the name of its
   * setter, except that {@code cpu}, {@code memory} and {@code gpus} are {@code resource}, {@code
   * mountClaimReadOnly} is {@code mountClaim}, and {@code noStartTimeout} is {@code startTimeout}.
   */
  public Set<String> settingsInUse() {
    return settings.inUse();
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof RunSpec that && settings.sameAs(that.settings);
  }

  @Override
  public int hashCode() {
    return settings.fingerprint().hashCode();
  }

  /** Names the id, the image and the settings in use, but no other values. */
  @Override
  public String toString() {
    return "RunSpec{id="
        + settings.id
        + ", image="
        + settings.image
        + ", uses="
        + settings.inUse()
        + "}";
  }

  /**
   * Builds a {@link RunSpec}. Setters throw {@link IllegalArgumentException} for a value that can
   * never be right. Not thread-safe.
   */
  public static final class Builder {
    private final Settings settings;

    private Builder(Settings settings) {
      this.settings = settings;
    }

    /** Sets an id, any text of up to 4,096 characters, which makes submitting idempotent. */
    public Builder id(String id) {
      Require.that(!id.isEmpty() && id.length() <= 4096, "An id must have 1 to 4096 characters");
      settings.id = Require.wellFormed(id, "id");
      return this;
    }

    /**
     * Sets the readable start, of up to 4,096 characters, of the id that is made for a spec with
     * none.
     */
    public Builder name(String name) {
      Require.that(name.length() <= 4096, "A name may have 4096 characters at most");
      settings.name = Require.text(name, "name");
      return this;
    }

    /**
     * Sets YAML or JSON text with one workload, and any documents that belong to it. The other
     * setters then change each pod template and its main container.
     */
    public Builder manifest(String text) {
      settings.manifest = Require.wellFormed(text, "manifest");
      return this;
    }

    /**
     * Fills <code>${name}</code> in the manifest's string values. A placeholder with no value stays
     * as it is. Names that start with {@code run_} are Launch's own: it fills {@code run_id} and
     * {@code run_name}, and also {@code image_uri} if the spec has an image.
     */
    public Builder variable(String name, String value) {
      Require.that(
          !name.startsWith("run_"), "Variables that start with run_ are Launch's own: " + name);
      settings.variables.put(
          Require.text(name, "variable name"), Require.wellFormed(value, "The value of " + name));
      return this;
    }

    /** Names the manifest's main container, whose exit then decides even if a sidecar goes on. */
    public Builder mainContainer(String name) {
      settings.mainContainer = Require.text(name, "mainContainer");
      return this;
    }

    public Builder image(String image) {
      settings.image = Require.text(image, "image");
      return this;
    }

    /** Replaces the image's entry point. No shell reads it. */
    public Builder command(String... command) {
      return command(List.of(command));
    }

    /** Replaces the image's entry point. No shell reads it. */
    public Builder command(List<String> command) {
      settings.command = wellFormed(command, "command");
      return this;
    }

    public Builder args(String... args) {
      return args(List.of(args));
    }

    public Builder args(List<String> args) {
      settings.args = wellFormed(args, "args");
      return this;
    }

    private static List<String> wellFormed(List<String> words, String name) {
      return words.stream().map(word -> Require.wellFormed(word, name)).toList();
    }

    public Builder workingDirectory(String path) {
      settings.workingDirectory = Require.text(path, "workingDirectory");
      return this;
    }

    public Builder env(String name, String value) {
      settings.env.put(claimEnv(name), Require.wellFormed(value, "The value of " + name));
      return this;
    }

    public Builder env(Map<String, String> values) {
      values.forEach(this::env);
      return this;
    }

    /** Sets an env variable from a Secret that exists in the run's namespace. */
    public Builder envFromSecret(String name, String secret, String key) {
      settings.envFromSecret.put(
          claimEnv(name),
          new Settings.SecretKey(Require.text(secret, "secret"), Require.text(key, "key")));
      return this;
    }

    /** Sets an env variable whose value is kept in a Secret that goes away with the run. */
    public Builder secretEnv(String name, String value) {
      settings.secretEnv.put(claimEnv(name), Require.wellFormed(value, "The value of " + name));
      return this;
    }

    private String claimEnv(String name) {
      Require.that(
          !name.isEmpty() && name.indexOf('=') < 0, "An env name must not be empty or hold '='");
      settings.env.remove(Require.wellFormed(name, "An env name"));
      settings.envFromSecret.remove(name);
      settings.secretEnv.remove(name);
      return name;
    }

    /** Sets the CPU request and limit, such as {@code "4"} or {@code "500m"}. */
    public Builder cpu(String quantity) {
      return resource("cpu", quantity);
    }

    /** Sets the memory request and limit, such as {@code "16Gi"}. */
    public Builder memory(String quantity) {
      return resource("memory", quantity);
    }

    /** Asks for {@code nvidia.com/gpu}. For another vendor, use {@link #resource}. */
    public Builder gpus(int count) {
      return resource("nvidia.com/gpu", Integer.toString(count));
    }

    /** Sets both the request and the limit of any resource. */
    public Builder resource(String name, String quantity) {
      settings.resources.put(Require.text(name, "resource name"), Quantities.check(name, quantity));
      return this;
    }

    /** Sets the size of {@code /dev/shm}, which counts towards the memory limit. */
    public Builder sharedMemory(String quantity) {
      settings.sharedMemory = Quantities.check("sharedMemory", quantity);
      return this;
    }

    /** Mounts a PersistentVolumeClaim at {@code path}. */
    public Builder mountClaim(String claim, String path) {
      return mount(claim, path, false);
    }

    /** Mounts a PersistentVolumeClaim at {@code path}, for reading only. */
    public Builder mountClaimReadOnly(String claim, String path) {
      return mount(claim, path, true);
    }

    private Builder mount(String claim, String path, boolean readOnly) {
      settings.mountClaim.put(
          Require.absolutePath(path), new Settings.Mount(Require.text(claim, "claim"), readOnly));
      return this;
    }

    public Builder namespace(String namespace) {
      settings.namespace = Require.namespace(namespace);
      return this;
    }

    /** Adds a label to the workload and its pods. */
    public Builder label(String key, String value) {
      settings.labels.put(ownKey(key), Require.wellFormed(value, "The value of " + key));
      return this;
    }

    /** Adds an annotation to the workload and its pods. */
    public Builder annotation(String key, String value) {
      settings.annotations.put(ownKey(key), Require.wellFormed(value, "The value of " + key));
      return this;
    }

    private static String ownKey(String key) {
      Require.that(
          !key.startsWith("launch.dev/"), "Keys under launch.dev/ are Launch's own: " + key);
      return Require.text(key, "key");
    }

    public Builder nodeSelector(String key, String value) {
      settings.nodeSelector.put(
          Require.text(key, "key"), Require.wellFormed(value, "The value of " + key));
      return this;
    }

    public Builder toleration(Toleration toleration) {
      settings.tolerations.add(
          new Settings.Tolerated(
              toleration.key(), toleration.value().orElse(null), toleration.effect().orElse(null)));
      return this;
    }

    public Builder serviceAccount(String name) {
      settings.serviceAccount = Require.text(name, "serviceAccount");
      return this;
    }

    public Builder priorityClass(String name) {
      settings.priorityClass = Require.text(name, "priorityClass");
      return this;
    }

    /** Names the Kueue LocalQueue that admits the run. */
    public Builder kueueQueue(String name) {
      settings.queue = Require.text(name, "kueueQueue");
      return this;
    }

    /** Adds an image pull Secret that exists in the run's namespace. */
    public Builder pullSecret(String name) {
      settings.pullSecrets.add(Require.text(name, "pullSecret"));
      return this;
    }

    /** Adds a registry login, kept in a Secret that goes away with the run. */
    public Builder registryCredentials(String registry, String username, String password) {
      settings.registryCredentials.put(
          Require.text(registry, "registry"),
          new Settings.Login(
              Require.wellFormed(username, "username"), Require.wellFormed(password, "password")));
      return this;
    }

    /** Sets the time between TERM and KILL whenever the run is stopped. */
    public Builder terminationGracePeriod(Duration period) {
      Require.notNegative(period, "terminationGracePeriod");
      settings.terminationGracePeriod = period;
      return this;
    }

    /**
     * Sets how long the run may fail to start. Init containers count, and time queued or suspended
     * does not.
     */
    public Builder startTimeout(Duration timeout) {
      Require.positive(timeout, "startTimeout");
      settings.startTimeout = timeout;
      return this;
    }

    /** Lets the run wait to start for as long as it takes. */
    public Builder noStartTimeout() {
      settings.startTimeout = Duration.ZERO;
      return this;
    }

    /** Sets how long the run may take, counted from its admission, and anew when it is resumed. */
    public Builder timeLimit(Duration limit) {
      Require.positive(limit, "timeLimit");
      settings.timeLimit = limit;
      return this;
    }

    /**
     * Sets what becomes of the ended run. By default a Job is kept for 3 days, and any other run
     * until it is deleted. A TTL in the manifest applies as well.
     */
    public Builder cleanUp(CleanUp policy) {
      settings.cleanUp = requireNonNull(policy);
      return this;
    }

    /**
     * Returns the spec. The builder can be used further without changing it.
     *
     * @throws IllegalStateException if there is no image, command or manifest
     */
    public RunSpec build() {
      if (settings.image == null && settings.manifest == null && settings.command == null) {
        throw new IllegalStateException("A RunSpec needs an image, a command or a manifest");
      }
      return new RunSpec(settings.copy());
    }
  }
}
