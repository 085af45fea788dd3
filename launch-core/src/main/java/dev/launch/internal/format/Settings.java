package dev.launch.internal.format;

import static java.util.Objects.requireNonNull;

import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonPrimitive;
import com.google.gson.TypeAdapter;
import com.google.gson.stream.JsonReader;
import com.google.gson.stream.JsonWriter;
import dev.launch.CleanUp;
import dev.launch.RunSpec;
import dev.launch.internal.util.Hashes;
import dev.launch.internal.util.Require;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Everything that a {@link RunSpec} holds. The field names are a stored format, in the queue and in
 * each run's spec hash: add fields, but never rename one. Unset fields are left out of both.
 */
public final class Settings {
  public record SecretKey(String secret, String key) {}

  public record Mount(String claim, boolean readOnly) {}

  public record Tolerated(String key, @Nullable String value, @Nullable String effect) {}

  public record Login(String username, String password) {
    @Override
    public String toString() {
      return "Login";
    }
  }

  private static final Gson GSON =
      new GsonBuilder()
          .disableHtmlEscaping()
          .registerTypeAdapter(Duration.class, new DurationText().nullSafe())
          .create();

  private static final Map<String, String> SETTER_OF_FIELD =
      Map.of(
          "variables",
          "variable",
          "resources",
          "resource",
          "labels",
          "label",
          "annotations",
          "annotation",
          "tolerations",
          "toleration",
          "pullSecrets",
          "pullSecret",
          "queue",
          "kueueQueue");

  // Set once by RunSpec, so that its settings reach our runners without being public API.
  private static volatile @Nullable Function<RunSpec, Settings> unwrap;
  private static volatile @Nullable Function<Settings, RunSpec> wrap;

  public @Nullable String id;
  public @Nullable String name;
  public @Nullable String manifest;
  public Map<String, String> variables = new TreeMap<>();
  public @Nullable String mainContainer;
  public @Nullable String image;
  public @Nullable List<String> command;
  public @Nullable List<String> args;
  public @Nullable String workingDirectory;
  public Map<String, String> env = new TreeMap<>();
  public Map<String, SecretKey> envFromSecret = new TreeMap<>();
  public Map<String, String> secretEnv = new TreeMap<>();
  public Map<String, String> resources = new TreeMap<>();
  public @Nullable String sharedMemory;
  public Map<String, Mount> mountClaim = new TreeMap<>();
  public @Nullable String namespace;
  public Map<String, String> labels = new TreeMap<>();
  public Map<String, String> annotations = new TreeMap<>();
  public Map<String, String> nodeSelector = new TreeMap<>();
  public List<Tolerated> tolerations = new ArrayList<>();
  public @Nullable String serviceAccount;
  public @Nullable String priorityClass;
  public @Nullable String queue;
  public List<String> pullSecrets = new ArrayList<>();
  public Map<String, Login> registryCredentials = new TreeMap<>();
  public @Nullable Duration terminationGracePeriod;

  /** Zero means none. */
  public @Nullable Duration startTimeout;

  public @Nullable Duration timeLimit;
  public @Nullable CleanUp cleanUp;

  public static void readSpecsWith(
      Function<RunSpec, Settings> unwrapper, Function<Settings, RunSpec> wrapper) {
    unwrap = unwrapper;
    wrap = wrapper;
  }

  /** Returns the spec's own settings, which must not be changed. */
  public static Settings of(RunSpec spec) {
    return requireNonNull(unwrap).apply(requireNonNull(spec));
  }

  public static RunSpec parse(String json) {
    if (wrap == null) {
      RunSpec.Builder unused = RunSpec.builder(); // initialises the class
    }
    return requireNonNull(wrap).apply(GSON.fromJson(json, Settings.class).copy());
  }

  public Settings copy() {
    Settings copy = new Settings();
    copy.id = id;
    copy.name = name;
    copy.manifest = manifest;
    copy.variables.putAll(variables);
    copy.mainContainer = mainContainer;
    copy.image = image;
    copy.command = command == null ? null : List.copyOf(command);
    copy.args = args == null ? null : List.copyOf(args);
    copy.workingDirectory = workingDirectory;
    copy.env.putAll(env);
    copy.envFromSecret.putAll(envFromSecret);
    copy.secretEnv.putAll(secretEnv);
    copy.resources.putAll(resources);
    copy.sharedMemory = sharedMemory;
    copy.mountClaim.putAll(mountClaim);
    copy.namespace = namespace;
    copy.labels.putAll(labels);
    copy.annotations.putAll(annotations);
    copy.nodeSelector.putAll(nodeSelector);
    copy.tolerations.addAll(tolerations);
    copy.serviceAccount = serviceAccount;
    copy.priorityClass = priorityClass;
    copy.queue = queue;
    copy.pullSecrets.addAll(pullSecrets);
    copy.registryCredentials.putAll(registryCredentials);
    copy.terminationGracePeriod = terminationGracePeriod;
    copy.startTimeout = startTimeout;
    copy.timeLimit = timeLimit;
    copy.cleanUp = cleanUp;
    return copy;
  }

  public boolean hasSecretValues() {
    return !secretEnv.isEmpty() || !registryCredentials.isEmpty();
  }

  /** Returns the settings that are set, in order of name, with secret values left out. */
  public JsonObject toJson() {
    JsonObject json = new JsonObject();
    new TreeMap<>(GSON.toJsonTree(this).getAsJsonObject().asMap())
        .forEach(
            (field, value) -> {
              if (!isUnset(field, value)) {
                json.add(field, value);
              }
            });
    for (String field : List.of("secretEnv", "registryCredentials")) {
      if (json.has(field)) {
        json.getAsJsonObject(field).asMap().replaceAll((key, value) -> new JsonPrimitive(""));
      }
    }
    return json;
  }

  private static boolean isUnset(String field, JsonElement value) {
    // An empty command or argument list is a setting: it clears the manifest's.
    boolean clears = field.equals("command") || field.equals("args");
    return (value instanceof JsonObject object && object.isEmpty())
        || (value instanceof JsonArray array && array.isEmpty() && !clears);
  }

  /** Returns the names of the setters that were used. */
  public Set<String> inUse() {
    Set<String> names = new TreeSet<>();
    toJson().keySet().forEach(field -> names.add(SETTER_OF_FIELD.getOrDefault(field, field)));
    return Collections.unmodifiableSet(names);
  }

  /** Refuses any name that {@link #inUse} could never give. */
  public static List<String> checkNames(String... names) {
    Set<String> known =
        Stream.of(Settings.class.getFields())
            .map(field -> SETTER_OF_FIELD.getOrDefault(field.getName(), field.getName()))
            .collect(Collectors.toCollection(TreeSet::new));
    for (String name : names) {
      Require.that(known.contains(name), "There is no setting '" + name + "', only " + known);
    }
    return List.of(names);
  }

  /** Returns a hash of the caller's input, without secret values. */
  public String fingerprint() {
    return Hashes.of(toJson().toString(), 24);
  }

  public boolean sameAs(Settings other) {
    return toJson().equals(other.toJson())
        && secretEnv.equals(other.secretEnv)
        && registryCredentials.equals(other.registryCredentials);
  }

  private static final class DurationText extends TypeAdapter<Duration> {
    @Override
    public void write(JsonWriter out, Duration value) throws IOException {
      out.value(value.toString());
    }

    @Override
    public Duration read(JsonReader in) throws IOException {
      return Duration.parse(in.nextString());
    }
  }
}
