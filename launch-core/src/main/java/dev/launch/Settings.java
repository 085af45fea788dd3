package dev.launch;

import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import com.google.gson.JsonPrimitive;
import com.google.gson.JsonSerializer;
import com.google.gson.TypeAdapter;
import com.google.gson.stream.JsonReader;
import com.google.gson.stream.JsonWriter;
import dev.launch.internal.errors.Require;
import dev.launch.internal.spec.Setting;
import dev.launch.internal.text.Hashes;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * Everything that a {@link RunSpec} holds. The field names are a stored format, in the queue and in
 * each run's spec hash: add fields, but never rename one. Unset fields are left out of both.
 */
final class Settings {
  record SecretKey(String secret, String key) {}

  record Mount(String claim, boolean readOnly, @Nullable String subPath) {}

  record Output(String path, @Nullable String id) {}

  record Tolerated(String key, @Nullable String value, @Nullable String effect) {}

  record Login(String username, String password) {
    @Override
    public String toString() {
      return "Login";
    }
  }

  private static final Gson GSON =
      new GsonBuilder()
          .disableHtmlEscaping()
          .registerTypeAdapter(
              Code.class,
              (JsonSerializer<Code>) (code, type, context) -> new JsonPrimitive(code.hash()))
          .registerTypeAdapter(Duration.class, new DurationText().nullSafe())
          .create();

  @Nullable String id;
  @Nullable String name;
  @Nullable String manifest;
  Map<String, String> variables = new TreeMap<>();
  @Nullable String mainContainer;
  @Nullable String image;
  @Nullable List<String> command;
  @Nullable List<String> args;
  @Nullable String workingDirectory;
  Map<String, String> env = new TreeMap<>();
  Map<String, SecretKey> envFromSecret = new TreeMap<>();
  Map<String, String> secretEnv = new TreeMap<>();
  Map<String, String> resources = new TreeMap<>();
  @Nullable String sharedMemory;
  Map<String, Mount> mountClaim = new TreeMap<>();
  @Nullable String namespace;
  Map<String, String> labels = new TreeMap<>();
  Map<String, String> annotations = new TreeMap<>();
  Map<String, String> nodeSelector = new TreeMap<>();
  List<Tolerated> tolerations = new ArrayList<>();
  @Nullable String serviceAccount;
  @Nullable String priorityClass;
  @Nullable String queue;
  List<String> pullSecrets = new ArrayList<>();
  Map<String, Login> registryCredentials = new TreeMap<>();
  @Nullable Duration terminationGracePeriod;

  /** Zero means none. */
  @Nullable Duration startTimeout;

  @Nullable Duration timeLimit;
  @Nullable CleanUp cleanUp;

  /** Here it stands as its hash. */
  @Nullable Code code;

  Map<String, String> files = new TreeMap<>();
  @Nullable Integer nodes;
  @Nullable Integer processesPerNode;
  List<String> avoidedNodes = new ArrayList<>();
  List<String> lastChoiceNodes = new ArrayList<>();
  @Nullable Boolean runIdEnv;
  @Nullable Duration stallTimeout;
  @Nullable Duration firstOutputTimeout;
  @Nullable String progressPattern;
  List<String> metricPatterns = new ArrayList<>();

  /** The kind of diagnosis, by regular expression. */
  Map<String, String> errorPatterns = new TreeMap<>();

  @Nullable Output outputFolder;

  /** The id whose output folder it is, by path. */
  Map<String, String> inputFolders = new TreeMap<>();

  Settings copy() {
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
    copy.code = code;
    copy.files.putAll(files);
    copy.nodes = nodes;
    copy.processesPerNode = processesPerNode;
    copy.avoidedNodes.addAll(avoidedNodes);
    copy.lastChoiceNodes.addAll(lastChoiceNodes);
    copy.runIdEnv = runIdEnv;
    copy.stallTimeout = stallTimeout;
    copy.firstOutputTimeout = firstOutputTimeout;
    copy.progressPattern = progressPattern;
    copy.metricPatterns.addAll(metricPatterns);
    copy.errorPatterns.putAll(errorPatterns);
    copy.outputFolder = outputFolder;
    copy.inputFolders.putAll(inputFolders);
    return copy;
  }

  boolean hasSecretValues() {
    return !secretEnv.isEmpty() || !registryCredentials.isEmpty();
  }

  /** Returns the settings that are set, in order of name, with secret values left out. */
  JsonObject toJson() {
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
  Set<String> inUse() {
    Set<String> names = new TreeSet<>();
    toJson().keySet().forEach(field -> names.add(Setting.setterOf(field)));
    return Collections.unmodifiableSet(names);
  }

  /**
   * Reads what {@link #toJson} wrote. Whatever would not be written back the same is refused, so
   * that no setting is dropped in silence.
   */
  static Settings fromJson(String text) {
    JsonObject given;
    Settings read;
    try {
      given = JsonParser.parseString(text).getAsJsonObject();
      Require.that(
          !given.has("secretEnv") && !given.has("registryCredentials"),
          "The spec had secret values, which its JSON does not hold");
      JsonElement code = given.remove("code");
      read = GSON.fromJson(given, Settings.class).copy();
      read.code = code == null ? null : Code.fromJson(code.toString());
    } catch (IllegalArgumentException e) {
      throw e;
    } catch (RuntimeException e) {
      throw new IllegalArgumentException("Not the JSON of a spec: " + e, e);
    }
    JsonObject again = read.toJson();
    given
        .asMap()
        .forEach(
            (field, value) ->
                Require.that(
                    isUnset(field, value) || value.equals(again.get(field)),
                    "The spec's '"
                        + field
                        + "' cannot be read. Was it written by a later release?"));
    return read;
  }

  /** Returns a hash of the caller's input, without secret values. */
  String fingerprint() {
    return Hashes.of(toJson().toString(), 24);
  }

  boolean sameAs(Settings other) {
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
