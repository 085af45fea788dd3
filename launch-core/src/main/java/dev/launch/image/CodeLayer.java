package dev.launch.image;

import com.google.cloud.tools.jib.api.CacheDirectoryCreationException;
import com.google.cloud.tools.jib.api.Containerizer;
import com.google.cloud.tools.jib.api.Jib;
import com.google.cloud.tools.jib.api.JibContainerBuilder;
import com.google.cloud.tools.jib.api.RegistryException;
import com.google.cloud.tools.jib.api.buildplan.AbsoluteUnixPath;
import com.google.cloud.tools.jib.api.buildplan.FileEntriesLayer;
import com.google.cloud.tools.jib.api.buildplan.FilePermissions;
import com.google.cloud.tools.jib.api.buildplan.Platform;
import com.google.cloud.tools.jib.event.events.ProgressEvent;
import com.google.cloud.tools.jib.event.progress.ProgressEventHandler;
import com.google.cloud.tools.jib.image.json.ManifestTemplate;
import com.google.cloud.tools.jib.json.JsonTemplateMapper;
import com.google.cloud.tools.jib.registry.ManifestAndDigest;
import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import dev.launch.Code;
import dev.launch.LaunchException;
import dev.launch.internal.code.ScratchFolder;
import dev.launch.internal.concurrent.Threads;
import dev.launch.internal.errors.Failures;
import java.io.IOException;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;

/** Adds code to a base image with jib, which needs no Docker. */
final class CodeLayer {

  private final ImageSettings settings;

  CodeLayer(ImageSettings settings) {
    this.settings = settings;
  }

  /** Works on other threads, since an interrupt does not end a wait on a socket. */
  String push(String base, Code code) {
    ExecutorService threads = Executors.newCachedThreadPool(Threads.named("image"));
    try {
      return threads.submit(() -> push(base, code, threads)).get();
    } catch (InterruptedException e) {
      throw Failures.interrupted(e);
    } catch (ExecutionException e) {
      throw e.getCause() instanceof LaunchException own
          ? Failures.again(own)
          : new LaunchException(
              LaunchException.Reason.INVALID,
              "Cannot make the image: " + e.getCause(),
              e.getCause());
    } finally {
      threads.shutdownNow();
    }
  }

  private String push(String baseName, Code code, ExecutorService threads)
      throws IOException, InterruptedException {
    Registry base = new Registry(baseName, settings);
    settings.report("Looking up " + baseName);
    ManifestAndDigest<ManifestTemplate> manifest;
    try {
      manifest = base.manifest();
    } catch (IOException | RegistryException e) {
      throw base.explain("read the base image " + baseName, e);
    }
    Set<Platform> platforms = wanted(platforms(manifest.getManifest()), baseName);
    Registry target =
        new Registry(
            settings.tagged(manifest.getDigest() + " " + names(platforms) + " " + code.hash()),
            settings);
    try (ScratchFolder scratch = ScratchFolder.create()) {
      // By digest, so that a tag which moves meanwhile changes nothing.
      JibContainerBuilder image =
          Jib.from(base.named(base.image.withQualifier(manifest.getDigest().toString())))
              .addFileEntriesLayer(layer(code, scratch))
              .setWorkingDirectory(AbsoluteUnixPath.get(Code.PATH));
      if (!platforms.isEmpty()) {
        image.setPlatforms(platforms);
      }
      Containerizer destination =
          Containerizer.to(target.named(target.image))
              .setAllowInsecureRegistries(settings.plainHttp())
              .setApplicationLayersCache(scratch.path().resolve("cache"))
              .setExecutorService(threads)
              .setToolName("launch");
      if (settings.plainHttp()) {
        PlainHttpLogins.allow(destination);
      }
      if (settings.cache() != null) {
        destination.setBaseImageLayersCache(settings.cache());
      }
      settings.report("Pushing " + code + " to " + settings.repository());
      String pushed =
          settings.repository()
              + "@"
              + image
                  .containerize(destination.addEventHandler(ProgressEvent.class, progress()))
                  .getDigest();
      settings.report("Pushed " + pushed);
      return pushed;
    } catch (IOException
        | RegistryException
        | ExecutionException
        | CacheDirectoryCreationException e) {
      throw target.explain("push to " + settings.repository(), e);
    }
  }

  /** Gives each file its mode, which jib would otherwise drop. */
  private static FileEntriesLayer layer(Code code, ScratchFolder scratch) throws IOException {
    FileEntriesLayer.Builder layer = FileEntriesLayer.builder().setName("code");
    int count = 0;
    for (String path : code.files()) {
      layer.addEntry(
          scratch.write("files/" + count++, code.content(path), false),
          AbsoluteUnixPath.get(Code.PATH + "/" + path),
          FilePermissions.fromOctalString(code.isExecutable(path) ? "755" : "644"));
    }
    return layer.build();
  }

  /**
   * Returns the platforms of a base that has several, without the entries for attestations. Jib
   * would take only linux/amd64.
   */
  private static Set<Platform> platforms(ManifestTemplate manifest) throws IOException {
    Set<Platform> platforms = new LinkedHashSet<>();
    if (JsonParser.parseString(JsonTemplateMapper.toUtf8String(manifest))
            .getAsJsonObject()
            .get("manifests")
        instanceof JsonArray entries) {
      for (JsonElement entry : entries) {
        if (entry.getAsJsonObject().get("platform") instanceof JsonObject platform
            && !platform.get("os").getAsString().equals("unknown")) {
          platforms.add(
              new Platform(
                  platform.get("architecture").getAsString(), platform.get("os").getAsString()));
        }
      }
    }
    return platforms;
  }

  /**
   * Picks among the platforms of a base that has several. Each one that is kept is copied whole.
   */
  private Set<Platform> wanted(Set<Platform> offered, String base) {
    List<String> asked =
        settings.platforms().isEmpty()
            ? List.of("linux/amd64", "linux/arm64")
            : settings.platforms();
    Set<Platform> kept = new LinkedHashSet<>(offered);
    kept.removeIf(platform -> !asked.contains(name(platform)));
    if (!offered.isEmpty() && (kept.isEmpty() || kept.size() < settings.platforms().size())) {
      throw Failures.invalid(
          base
              + " is for "
              + names(offered)
              + ", and not for "
              + asked
              + ". Choose with platforms(...)");
    }
    return kept;
  }

  private static String name(Platform platform) {
    return platform.getOs() + "/" + platform.getArchitecture();
  }

  private static List<String> names(Set<Platform> platforms) {
    return platforms.stream().map(CodeLayer::name).toList();
  }

  /** Reports each tenth of the way. */
  private ProgressEventHandler progress() {
    AtomicInteger tenths = new AtomicInteger();
    return new ProgressEventHandler(
        update -> {
          int now = (int) (update.getProgress() * 10);
          if (tenths.getAndAccumulate(now, Math::max) < now && now < 10) {
            settings.report("Pushing: " + now + "0%");
          }
        });
  }
}
