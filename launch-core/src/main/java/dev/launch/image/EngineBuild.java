package dev.launch.image;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.JsonArray;
import com.google.gson.JsonObject;
import com.google.gson.JsonParseException;
import com.google.gson.JsonParser;
import dev.launch.Code;
import dev.launch.LaunchException;
import dev.launch.internal.code.ScratchFolder;
import dev.launch.internal.errors.Failures;
import dev.launch.internal.logs.LogTails;
import dev.launch.internal.os.Command;
import java.io.File;
import java.io.IOException;
import java.nio.file.FileVisitOption;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Builds and pushes an image with the {@code docker} or {@code podman} program. */
final class EngineBuild {
  private static final Pattern PUSHED = Pattern.compile("digest: (sha256:\\p{XDigit}{64})");
  private static final Pattern MISSING =
      Pattern.compile(
          "(?i)manifest unknown|manifest for \\S+ not found|name unknown|: not found$|repository does not exist");
  private static final Pattern REFUSED =
      Pattern.compile(
          "(?i)^denied:|: denied:|unauthorized|authentication required|no basic auth credentials|access (to the resource is )?denied|invalid username/password|403 Forbidden");
  private static final Pattern UNREACHABLE =
      Pattern.compile(
          "(?i)dial tcp|no such host|cannot connect to the docker daemon|TLS handshake timeout|toomanyrequests|too many requests|(status|StatusCode):? (429|5\\d\\d)|connection reset|i/o timeout");

  private final ImageSettings settings;
  private final List<String> engine;
  private final boolean podman;

  EngineBuild(ImageSettings settings) {
    this.settings = settings;
    podman =
        settings.engine().isEmpty() ? !isOnPath("docker") && isOnPath("podman") : settings.podman();
    engine =
        settings.engine().isEmpty() ? List.of(podman ? "podman" : "docker") : settings.engine();
  }

  private static boolean isOnPath(String program) {
    return Stream.of(System.getenv().getOrDefault("PATH", "").split(File.pathSeparator))
        .anyMatch(
            folder ->
                new File(folder, program).canExecute()
                    || new File(folder, program + ".exe").exists());
  }

  /** An empty base leaves it to the code's Dockerfile. */
  String push(String base, Code code) {
    if (settings.platforms().size() > 1) {
      throw Failures.invalid("A build is for one platform, not for " + settings.platforms());
    }
    String platform = settings.platforms().stream().findAny().orElse("linux/amd64");
    String built = settings.tagged(base + " " + platform + " " + code.hash());
    try (ScratchFolder scratch = ScratchFolder.create()) {
      Path context = scratch.write("context", code);
      Path dockerfile =
          code.files().contains("Dockerfile")
              ? context.resolve("Dockerfile")
              : scratch.write("Dockerfile", Dockerfiles.of(base, code).getBytes(UTF_8), false);
      Path config = config(scratch);
      Path idFile = scratch.path().resolve("id");
      List<String> build =
          new ArrayList<>(
              List.of(
                  "--platform=" + platform,
                  "--iidfile=" + idFile,
                  "--tag=" + built,
                  "--file=" + dockerfile,
                  context.toString()));
      if (!base.isEmpty() && code.files().contains("Dockerfile")) {
        build.add(0, "--build-arg=BASE_IMAGE=" + base);
      }
      // Docker's format has a place for all that a Dockerfile can say.
      build.addAll(0, podman ? List.of("--layers", "--format=docker") : List.of());
      run("build", build, config);
      // The same code gives another image once the base's tag has moved.
      String name = settings.tagged(Files.readString(idFile));
      run("tag", List.of(built, name), config);
      Path digestFile = scratch.path().resolve("digest");
      Matcher digest =
          PUSHED.matcher(
              run(
                      "push",
                      podman ? List.of("--digestfile=" + digestFile, name) : List.of(name),
                      config)
                  + (podman ? " digest: " + Files.readString(digestFile) : ""));
      return settings.repository()
          + "@"
          + digest
              .results()
              .reduce((earlier, later) -> later)
              .orElseThrow(() -> Failures.invalid("The push of " + name + " named no digest"))
              .group(1);
    } catch (IOException e) {
      throw new LaunchException(
          LaunchException.Reason.INVALID,
          "Cannot build with " + engine.get(0) + ". Is it installed? " + e.getMessage(),
          e);
    }
  }

  /**
   * Returns a {@code config.json} that has the caller's logins too, so that none stands on a
   * command line.
   */
  private Path config(ScratchFolder scratch) throws IOException {
    Path own = settings.logins().dockerConfig();
    JsonObject config;
    try {
      config =
          Files.exists(own)
              ? JsonParser.parseString(Files.readString(own)).getAsJsonObject()
              : new JsonObject();
    } catch (JsonParseException | IllegalStateException e) {
      throw Failures.invalid(own + " is not a JSON object");
    }
    settings
        .logins()
        .given()
        .forEach(
            (registry, login) -> {
              String key =
                  registry.equals(Logins.DOCKER_HUB) ? "https://index.docker.io/v1/" : registry;
              JsonObject auth = new JsonObject();
              auth.addProperty("auth", login.encoded());
              child(config, "auths").add(key, auth);
              if (podman) {
                child(config, "credHelpers").remove(key);
              } else {
                child(config, "credHelpers").addProperty(key, "");
              }
            }); // an empty helper means the file
    // Docker looks for its plugins and contexts beside that file.
    JsonArray plugins =
        config.get("cliPluginsExtraDirs") instanceof JsonArray given ? given : new JsonArray();
    plugins.add(own.resolveSibling("cli-plugins").toString());
    config.add("cliPluginsExtraDirs", plugins);
    Path contexts = own.resolveSibling("contexts");
    try (Stream<Path> files =
        Files.exists(contexts)
            ? Files.walk(contexts, FileVisitOption.FOLLOW_LINKS)
            : Stream.empty()) {
      for (Path file : files.filter(Files::isRegularFile).toList()) {
        scratch.write(
            "docker/contexts/"
                + contexts.relativize(file).toString().replace(File.separatorChar, '/'),
            Files.readAllBytes(file),
            false);
      }
    }
    return scratch.write("docker/config.json", config.toString().getBytes(UTF_8), false);
  }

  private static JsonObject child(JsonObject parent, String key) {
    if (!(parent.get(key) instanceof JsonObject)) {
      parent.add(key, new JsonObject());
    }
    return parent.getAsJsonObject(key);
  }

  private String run(String verb, List<String> arguments, Path config) throws IOException {
    List<String> words = new ArrayList<>(engine);
    words.add(verb);
    boolean podmanReachesOut = podman && !verb.equals("tag");
    if (podmanReachesOut && settings.plainHttp()) {
      words.add("--tls-verify=false");
    }
    // Left alone, podman finds its own logins.
    if (podmanReachesOut
        && (!settings.logins().given().isEmpty()
            || Files.exists(settings.logins().dockerConfig()))) {
      words.add("--authfile=" + config);
    }
    words.addAll(arguments);
    ProcessBuilder command = new ProcessBuilder(words);
    command
        .environment()
        .putAll(
            Map.of(
                "DOCKER_CONFIG", String.valueOf(config.getParent()), "BUILDKIT_PROGRESS", "plain"));
    command
        .environment()
        .putIfAbsent(
            "BUILDX_CONFIG", settings.logins().dockerConfig().resolveSibling("buildx").toString());
    Command.Result result;
    try {
      result = Command.run(command, settings::report);
    } catch (InterruptedException e) {
      throw Failures.interrupted(e);
    }
    if (result.exitCode() != 0) {
      throw new LaunchException(
          reason(result.output().strip()),
          "The "
              + verb
              + " failed. Its output ends with:\n"
              + LogTails.cut(settings.logins().mask().apply(result.output())));
    }
    return result.output();
  }

  /**
   * Goes by the last line, which is the engine's own. What a build step printed before it may say
   * anything.
   */
  private static LaunchException.Reason reason(String output) {
    String last = output.substring(output.lastIndexOf('\n') + 1);
    if (last.matches(
        "(?i).*(non-zero code|did not complete successfully|while running runtime).*")) {
      return LaunchException.Reason.INVALID;
    }
    if (MISSING.matcher(last).find()) {
      return LaunchException.Reason.NOT_FOUND;
    }
    if (REFUSED.matcher(last).find()) {
      return LaunchException.Reason.FORBIDDEN;
    }
    return UNREACHABLE.matcher(last).find()
        ? LaunchException.Reason.UNAVAILABLE
        : LaunchException.Reason.INVALID;
  }
}
