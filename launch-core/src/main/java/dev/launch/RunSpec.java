package dev.launch;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import dev.launch.internal.errors.Require;
import dev.launch.internal.spec.Quantities;
import dev.launch.internal.spec.Setting;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * What to run. Text given to the setters arrives in the container exactly as given. A runner
 * refuses, by name, any setting that it cannot honour. Immutable.
 */
public final class RunSpec {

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

  /**
   * Reads the text that {@link #toJson} gave, in this release or an earlier one.
   *
   * @throws IllegalArgumentException if it has a setting that this release does not know, has a
   *     value that a setter would refuse, or is of a spec with secret values
   */
  public static RunSpec fromJson(String json) {
    return new Builder(Settings.fromJson(json)).checked();
  }

  /** Returns the id, which makes submitting idempotent. */
  public Optional<String> id() {
    return Optional.ofNullable(settings.id);
  }

  /** Returns the readable start of the id that is made for a spec with none. */
  public Optional<String> name() {
    return Optional.ofNullable(settings.name);
  }

  /** Returns the manifest's text, with its placeholders not yet filled. */
  public Optional<String> manifest() {
    return Optional.ofNullable(settings.manifest);
  }

  /** Returns the values for the manifest's placeholders. */
  public Map<String, String> variables() {
    return Collections.unmodifiableMap(settings.variables);
  }

  /** Returns the name of the manifest's container that does the work. */
  public Optional<String> mainContainer() {
    return Optional.ofNullable(settings.mainContainer);
  }

  /** Returns the image of the main container. */
  public Optional<String> image() {
    return Optional.ofNullable(settings.image);
  }

  /**
   * Returns what replaces the image's entry point. {@link #settingsInUse} tells an empty one from
   * none.
   */
  public List<String> command() {
    return requireNonNullElse(settings.command, List.of());
  }

  /** Returns the command's arguments. {@link #settingsInUse} tells an empty list from none. */
  public List<String> args() {
    return requireNonNullElse(settings.args, List.of());
  }

  /** Returns the folder in which the command starts. */
  public Optional<String> workingDirectory() {
    return Optional.ofNullable(settings.workingDirectory);
  }

  /** Returns the code to put at {@value Code#PATH}. */
  public Optional<Code> code() {
    return Optional.ofNullable(settings.code);
  }

  /** Returns the text of each single file, by its absolute path. */
  public Map<String, String> files() {
    return Collections.unmodifiableMap(settings.files);
  }

  /** See {@link Builder#outputFolder(String)}. */
  public Optional<String> outputFolder() {
    return Optional.ofNullable(settings.outputFolder).map(Settings.Output::path);
  }

  /** Returns the id that its output folder belongs to: the one given with it, or else its own. */
  public Optional<String> outputId() {
    return Optional.ofNullable(settings.outputFolder)
        .map(output -> output.id() != null ? output.id() : settings.id);
  }

  /** Returns the id whose output folder is to be read, by path. */
  public Map<String, String> inputFolders() {
    return Collections.unmodifiableMap(settings.inputFolders);
  }

  /** Returns the plain env values, without secret ones. */
  public Map<String, String> env() {
    return Collections.unmodifiableMap(settings.env);
  }

  /** Returns the env variables that come from existing Secrets, by name. */
  public Map<String, SecretKey> envFromSecret() {
    return mapValues(settings.envFromSecret, SecretKey::new);
  }

  /** Returns the secret env values. Keep them out of logs and of whatever is stored. */
  public Map<String, String> secretEnv() {
    return Collections.unmodifiableMap(settings.secretEnv);
  }

  /** Returns the quantity of each resource, such as {@code cpu} or {@code nvidia.com/gpu}. */
  public Map<String, String> resources() {
    return Collections.unmodifiableMap(settings.resources);
  }

  /** Returns the size of {@code /dev/shm}. */
  public Optional<String> sharedMemory() {
    return Optional.ofNullable(settings.sharedMemory);
  }

  /** Returns the claims to mount, by path. */
  public Map<String, Mount> mounts() {
    return mapValues(settings.mountClaim, Mount::new);
  }

  /** Returns the namespace, if it is not the runner's or the manifest's. */
  public Optional<String> namespace() {
    return Optional.ofNullable(settings.namespace);
  }

  /** Returns the labels for the workload and its pods. */
  public Map<String, String> labels() {
    return Collections.unmodifiableMap(settings.labels);
  }

  /** Returns the annotations for the workload and its pods. */
  public Map<String, String> annotations() {
    return Collections.unmodifiableMap(settings.annotations);
  }

  /** Returns the labels that a node must have. */
  public Map<String, String> nodeSelector() {
    return Collections.unmodifiableMap(settings.nodeSelector);
  }

  /** Returns the taints that the pods tolerate. */
  public List<Toleration> tolerations() {
    return settings.tolerations.stream()
        .map(taint -> new Toleration(taint.key(), taint.value(), taint.effect()))
        .toList();
  }

  /** Returns the ServiceAccount that the pods run as. */
  public Optional<String> serviceAccount() {
    return Optional.ofNullable(settings.serviceAccount);
  }

  /** Returns the pods' PriorityClass. */
  public Optional<String> priorityClass() {
    return Optional.ofNullable(settings.priorityClass);
  }

  /** Returns the Kueue LocalQueue that admits the run. */
  public Optional<String> kueueQueue() {
    return Optional.ofNullable(settings.queue);
  }

  /** Returns the names of existing image pull Secrets. */
  public List<String> pullSecrets() {
    return Collections.unmodifiableList(settings.pullSecrets);
  }

  /** Returns the login for each registry. Keep them out of logs and of whatever is stored. */
  public Map<String, Login> registryCredentials() {
    return mapValues(settings.registryCredentials, Login::new);
  }

  /** Returns the time between TERM and KILL. */
  public Optional<Duration> terminationGracePeriod() {
    return Optional.ofNullable(settings.terminationGracePeriod);
  }

  /**
   * Returns how long the run may fail to start. If it is empty, the runner's default holds, unless
   * {@link #hasNoStartTimeout}.
   */
  public Optional<Duration> startTimeout() {
    return Optional.ofNullable(settings.startTimeout).filter(timeout -> !timeout.isZero());
  }

  /** Returns whether the run may wait to start for as long as it takes. */
  public boolean hasNoStartTimeout() {
    return Duration.ZERO.equals(settings.startTimeout);
  }

  /** Returns how long the run may take. */
  public Optional<Duration> timeLimit() {
    return Optional.ofNullable(settings.timeLimit);
  }

  /** Returns what becomes of the ended run. */
  public Optional<CleanUp> cleanUp() {
    return Optional.ofNullable(settings.cleanUp);
  }

  /** See {@link Builder#nodes}. */
  public OptionalInt nodes() {
    return settings.nodes == null ? OptionalInt.empty() : OptionalInt.of(settings.nodes);
  }

  /** See {@link Builder#processesPerNode}. */
  public OptionalInt processesPerNode() {
    return settings.processesPerNode == null
        ? OptionalInt.empty()
        : OptionalInt.of(settings.processesPerNode);
  }

  /** See {@link Builder#preferOtherNode}. */
  public List<String> lastChoiceNodes() {
    return Collections.unmodifiableList(settings.lastChoiceNodes);
  }

  /** See {@link Builder#avoidNode}. */
  public List<String> avoidedNodes() {
    return Collections.unmodifiableList(settings.avoidedNodes);
  }

  /** See {@link Builder#runIdEnv}. */
  public boolean hasRunIdEnv() {
    return settings.runIdEnv != null;
  }

  /** See {@link Builder#stallTimeout}. */
  public Optional<Duration> stallTimeout() {
    return Optional.ofNullable(settings.stallTimeout);
  }

  /** See {@link Builder#firstOutputTimeout}. */
  public Optional<Duration> firstOutputTimeout() {
    return Optional.ofNullable(settings.firstOutputTimeout);
  }

  /** See {@link Builder#progressPattern}. */
  public Optional<String> progressPattern() {
    return Optional.ofNullable(settings.progressPattern);
  }

  /** See {@link Builder#metricPattern}. */
  public List<MetricPattern> metricPatterns() {
    return settings.metricPatterns.stream().map(MetricPattern::of).toList();
  }

  /**
   * Returns the kind of diagnosis for each regular expression. See {@link Builder#errorPattern}.
   */
  public Map<String, Cause> errorPatterns() {
    return mapValues(settings.errorPatterns, Cause::of);
  }

  private static <S, V> Map<String, V> mapValues(Map<String, S> stored, Function<S, V> view) {
    Map<String, V> values = new TreeMap<>();
    stored.forEach((key, value) -> values.put(key, view.apply(value)));
    return Collections.unmodifiableMap(values);
  }

  /**
   * Returns the settings that were made, so that a runner can refuse some. Each has the name of its
   * setter, except that {@code cpu}, {@code memory} and {@code gpus} are {@code resource}, {@code
   * mountClaimReadOnly} is {@code mountClaim}, and {@code noStartTimeout} is {@code startTimeout}.
   */
  public Set<String> settingsInUse() {
    return settings.inUse();
  }

  /** Returns every name that {@link #settingsInUse} can give. Later releases add some. */
  public static Set<String> settingNames() {
    return Setting.names();
  }

  /**
   * Returns whether it has {@code secretEnv} or {@code registryCredentials}, and so cannot be
   * stored whole.
   */
  public boolean hasSecretValues() {
    return settings.hasSecretValues();
  }

  /**
   * Returns a hash of all settings but the secret values. Every later release gives the same for
   * the same spec.
   */
  public String fingerprint() {
    return settings.fingerprint();
  }

  /**
   * Returns the spec as JSON for {@link #fromJson}. Of its own secret values it holds only the
   * names. The manifest and the code are there whole.
   */
  public String toJson() {
    JsonObject json = settings.toJson();
    code().ifPresent(code -> json.add("code", JsonParser.parseString(code.toJson())));
    return json.toString();
  }

  /** Returns this spec without its code, for storing the two apart. */
  public RunSpec withoutCode() {
    Settings bare = settings.copy();
    bare.code = null;
    return new RunSpec(bare);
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

  /** One key of a Secret. Immutable. */
  public static final class SecretKey {
    private final Settings.SecretKey stored;

    private SecretKey(Settings.SecretKey stored) {
      this.stored = stored;
    }

    public String secret() {
      return stored.secret();
    }

    public String key() {
      return stored.key();
    }

    @Override
    public boolean equals(@Nullable Object other) {
      return other instanceof SecretKey that && stored.equals(that.stored);
    }

    @Override
    public int hashCode() {
      return stored.hashCode();
    }

    @Override
    public String toString() {
      return stored.toString();
    }
  }

  /** A PersistentVolumeClaim as it is mounted. Immutable. */
  public static final class Mount {
    private final Settings.Mount stored;

    private Mount(Settings.Mount stored) {
      this.stored = stored;
    }

    public String claim() {
      return stored.claim();
    }

    public boolean isReadOnly() {
      return stored.readOnly();
    }

    /** Returns the folder of the claim that is mounted, if it is not the whole. */
    public Optional<String> subPath() {
      return Optional.ofNullable(stored.subPath());
    }

    @Override
    public boolean equals(@Nullable Object other) {
      return other instanceof Mount that && stored.equals(that.stored);
    }

    @Override
    public int hashCode() {
      return stored.hashCode();
    }

    @Override
    public String toString() {
      return stored.toString();
    }
  }

  /** A login to a registry, which {@code toString()} does not show. Immutable. */
  public static final class Login {
    private final Settings.Login stored;

    private Login(Settings.Login stored) {
      this.stored = stored;
    }

    public String username() {
      return stored.username();
    }

    public String password() {
      return stored.password();
    }

    @Override
    public boolean equals(@Nullable Object other) {
      return other instanceof Login that && stored.equals(that.stored);
    }

    @Override
    public int hashCode() {
      return stored.hashCode();
    }

    @Override
    public String toString() {
      return stored.toString();
    }
  }

  /**
   * Builds a {@link RunSpec}. Setters throw {@link IllegalArgumentException} for a value that can
   * never be right. Not thread-safe.
   */
  public static final class Builder {
    /** The most that an Indexed Job takes. */
    private static final int MAX_NODES = 100_000;

    private final Settings settings;

    private Builder(Settings settings) {
      this.settings = settings;
    }

    /** Sets an id, any text of up to 4,096 characters, which makes submitting idempotent. */
    public Builder id(String id) {
      settings.id = checkId(id);
      return this;
    }

    private static String checkId(String id) {
      Require.that(!id.isEmpty() && id.length() <= 4096, "An id must have 1 to 4096 characters");
      return Require.wellFormed(id, "id");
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

    /** Sets the image of the main container. */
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

    /** Replaces the image's default arguments. No shell reads them. */
    public Builder args(String... args) {
      return args(List.of(args));
    }

    /** Replaces the image's default arguments. No shell reads them. */
    public Builder args(List<String> args) {
      settings.args = wellFormed(args, "args");
      return this;
    }

    private static List<String> wellFormed(List<String> words, String name) {
      return words.stream().map(word -> Require.wellFormed(word, name)).toList();
    }

    /** Sets the folder in which the command starts, in place of the image's. */
    public Builder workingDirectory(String path) {
      settings.workingDirectory = Require.text(path, "workingDirectory");
      return this;
    }

    /**
     * Puts a copy of the code at {@value Code#PATH}, which becomes the working directory unless one
     * is set. The run may change its copy. On Kubernetes it may have 16 MiB compressed and 10,000
     * files: put more into an image with {@link dev.launch.image.ImageBuilder}.
     */
    public Builder code(Code code) {
      settings.code = requireNonNull(code);
      return this;
    }

    /**
     * Adds one text file, such as a configuration. A relative path starts from {@value Code#PATH},
     * where the file replaces any of the code's. Outside the code it is read-only. On Kubernetes
     * such files may have 1,000,000 bytes together. It is not for secrets.
     */
    public Builder file(String path, String content) {
      String absolute =
          path.startsWith("/") ? path : Code.PATH + "/" + path.replaceFirst("^\\./", "");
      Require.relativePath(absolute.substring(1));
      settings.files.put(absolute, Require.wellFormed(content, "The content of " + path));
      return this;
    }

    /**
     * Keeps what the run writes to this folder, for {@link Runner#files}. The folder belongs to the
     * spec's id. All ranks share it, and so do all attempts of a queued item and any later run of
     * this id, so a program finds its own checkpoints there. The runner says where it is kept.
     *
     * @param path absolute, or relative to the working directory. That is then {@value Code#PATH}
     *     unless one is set, since a runner cannot see the image's own
     */
    public Builder outputFolder(String path) {
      settings.outputFolder = new Settings.Output(checkFolder(path), null);
      return this;
    }

    /**
     * As {@link #outputFolder(String)}, with the folder of another id. Use it if you try runs again
     * yourself, under new ids.
     */
    public Builder outputFolder(String path, String id) {
      settings.outputFolder = new Settings.Output(checkFolder(path), checkId(id));
      return this;
    }

    /**
     * Gives the run the output folder of the run or item with this id, read-only. If that folder is
     * empty, the run fails before its program starts.
     *
     * @param path as for {@link #outputFolder(String)}
     */
    public Builder inputFolder(String path, String id) {
      settings.inputFolders.put(checkFolder(path), checkId(id));
      return this;
    }

    private static String checkFolder(String path) {
      Require.that(
          path.length() <= 4096 && path.chars().noneMatch(Character::isISOControl),
          "A folder's path may have 4096 characters at most, and no control characters");
      Require.that(
          !path.startsWith("~") && path.indexOf('\\') < 0,
          "'" + path + "' is not a path within the run, such as output or /data");
      return Require.text(path, "A folder's path");
    }

    /** Sets an env variable, in place of any other of this name. */
    public Builder env(String name, String value) {
      settings.env.put(claimEnv(name), Require.wellFormed(value, "The value of " + name));
      return this;
    }

    /** Sets several env variables. */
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

    /**
     * Limits {@code /dev/shm}, whose files count towards the memory limit. By default it may take
     * all the run's memory.
     */
    public Builder sharedMemory(String quantity) {
      settings.sharedMemory = Quantities.check("sharedMemory", quantity);
      return this;
    }

    /** Mounts a PersistentVolumeClaim at {@code path}. */
    public Builder mountClaim(String claim, String path) {
      return mount(claim, path, false, null);
    }

    /** Mounts one folder of a PersistentVolumeClaim at {@code path}, and makes it if need be. */
    public Builder mountClaim(String claim, String path, String subPath) {
      return mount(claim, path, false, requireNonNull(subPath));
    }

    /** Mounts a PersistentVolumeClaim at {@code path}, for reading only. */
    public Builder mountClaimReadOnly(String claim, String path) {
      return mount(claim, path, true, null);
    }

    /** Mounts one folder of a PersistentVolumeClaim at {@code path}, for reading only. */
    public Builder mountClaimReadOnly(String claim, String path, String subPath) {
      return mount(claim, path, true, requireNonNull(subPath));
    }

    private Builder mount(String claim, String path, boolean readOnly, @Nullable String subPath) {
      String folder =
          subPath == null ? null : Require.relativePath(subPath.replaceAll("^\\./|/$", ""));
      settings.mountClaim.put(
          Require.absolutePath(path),
          new Settings.Mount(Require.text(claim, "claim"), readOnly, folder));
      return this;
    }

    /** Sets the namespace, in place of the manifest's or the runner's. */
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

    /** Keeps the pods to nodes that have this label. */
    public Builder nodeSelector(String key, String value) {
      settings.nodeSelector.put(
          Require.text(key, "key"), Require.wellFormed(value, "The value of " + key));
      return this;
    }

    /** Lets the pods onto nodes that have a taint. */
    public Builder toleration(Toleration toleration) {
      settings.tolerations.add(
          new Settings.Tolerated(
              toleration.key(), toleration.value().orElse(null), toleration.effect().orElse(null)));
      return this;
    }

    /** Sets the ServiceAccount that the pods run as. */
    public Builder serviceAccount(String name) {
      settings.serviceAccount = Require.text(name, "serviceAccount");
      return this;
    }

    /** Sets the pods' PriorityClass, by which the scheduler orders and preempts them. */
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
     * Runs the command in this many pods at once, which find each other by name. They form one
     * group under {@code torchrun}, {@code accelerate launch}, Lightning and plain {@code python}.
     * For another launcher, put <code>${node_rank}</code>, <code>${nodes}</code>, <code>
     * ${master_addr}</code> and <code>${master_port}</code> in the command. Resources are for each
     * pod, and the failure of one ends all. It is for Jobs, and needs no operator.
     */
    public Builder nodes(int count) {
      Require.that(count <= MAX_NODES, "nodes may be " + MAX_NODES + " at most, not " + count);
      settings.nodes = Require.atLeast(1, count, "nodes");
      return this;
    }

    /**
     * Sets how many processes {@code torchrun} starts on each of the {@link #nodes}. The default is
     * one for each GPU, or one if there is none.
     */
    public Builder processesPerNode(int count) {
      settings.processesPerNode = Require.atLeast(1, count, "processesPerNode");
      return this;
    }

    /** Keeps the run's pods off the Kubernetes node of this name. */
    public Builder avoidNode(String name) {
      if (!settings.avoidedNodes.contains(Require.text(name, "node"))) {
        settings.avoidedNodes.add(name);
      }
      return this;
    }

    /**
     * Asks for any node but this one, unless no other fits. A runner that has no nodes passes it
     * over.
     */
    public Builder preferOtherNode(String name) {
      if (!settings.lastChoiceNodes.contains(Require.text(name, "node"))) {
        settings.lastChoiceNodes.add(name);
      }
      return this;
    }

    /**
     * Gives the program the variables that a queued run gets: its id as {@code LAUNCH_RUN_ID}, and
     * 1 as {@code LAUNCH_ATTEMPT}.
     */
    public Builder runIdEnv() {
      settings.runIdEnv = true;
      return this;
    }

    /**
     * Ends the run as {@code FAILED} with {@link Cause#STALLED} once no pod has printed for this
     * long. The time counts only while it is {@code RUNNING} and its logs can be read.
     */
    public Builder stallTimeout(Duration timeout) {
      Require.positive(timeout, "stallTimeout");
      settings.stallTimeout = timeout;
      return this;
    }

    /**
     * Allows this long for the first output, in place of the {@link #stallTimeout}, as for loading
     * a model.
     */
    public Builder firstOutputTimeout(Duration timeout) {
      Require.positive(timeout, "firstOutputTimeout");
      settings.firstOutputTimeout = timeout;
      return this;
    }

    /**
     * Counts as output, for the {@link #stallTimeout}, only lines in which this regular expression
     * is found.
     */
    public Builder progressPattern(String regex) {
      settings.progressPattern = Require.regex(regex, "progressPattern");
      return this;
    }

    /**
     * Also reads {@link Metrics} from lines that match, for a program that prints no {@code
     * launch-report:}.
     */
    public Builder metricPattern(MetricPattern pattern) {
      if (!settings.metricPatterns.contains(pattern.regex())) {
        settings.metricPatterns.add(pattern.regex());
      }
      return this;
    }

    /**
     * Has the {@link Diagnosis} take a line in which this regular expression is found for an error
     * of this kind. It goes before the built-in patterns.
     */
    public Builder errorPattern(Cause kind, String regex) {
      settings.errorPatterns.put(Require.regex(regex, "errorPattern"), kind.name());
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
      if (settings.stallTimeout == null
          && (settings.firstOutputTimeout != null || settings.progressPattern != null)) {
        throw new IllegalStateException(
            "firstOutputTimeout and progressPattern need a stallTimeout");
      }
      return new RunSpec(settings.copy());
    }

    /**
     * Builds, having passed settings that were read from JSON through the setters that check them.
     */
    private RunSpec checked() {
      RunSpec spec;
      try {
        spec = build();
      } catch (IllegalStateException e) {
        throw new IllegalArgumentException(e.getMessage(), e);
      }
      spec.id().ifPresent(this::id);
      spec.variables().forEach(this::variable);
      env(spec.env());
      spec.files().forEach(this::file);
      spec.resources().forEach(this::resource);
      spec.sharedMemory().ifPresent(this::sharedMemory);
      spec.mounts()
          .forEach((path, mount) -> mount(mount.claim(), path, false, mount.stored.subPath()));
      spec.outputFolder().ifPresent(this::outputFolder);
      spec.outputId().ifPresent(Builder::checkId);
      spec.inputFolders().forEach(this::inputFolder);
      spec.namespace().ifPresent(this::namespace);
      spec.labels().forEach(this::label);
      spec.annotations().forEach(this::annotation);
      spec.terminationGracePeriod().ifPresent(this::terminationGracePeriod);
      spec.startTimeout().ifPresent(this::startTimeout);
      spec.timeLimit().ifPresent(this::timeLimit);
      spec.nodes().ifPresent(this::nodes);
      spec.processesPerNode().ifPresent(this::processesPerNode);
      spec.stallTimeout().ifPresent(this::stallTimeout);
      spec.firstOutputTimeout().ifPresent(this::firstOutputTimeout);
      spec.progressPattern().ifPresent(this::progressPattern);
      spec.metricPatterns().forEach(this::metricPattern);
      spec.errorPatterns().forEach((regex, kind) -> errorPattern(kind, regex));
      return spec;
    }
  }
}
