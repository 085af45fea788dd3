package dev.launch.k8s.internal.render;

import com.google.gson.JsonObject;
import dev.launch.Code;
import dev.launch.RunSpec;
import dev.launch.internal.files.RunFolders;
import dev.launch.internal.files.RunFolders.Folder;
import dev.launch.k8s.internal.json.Json;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Mounts a spec's output and input folders. No container gets the whole claim, since it runs the
 * submitter's image.
 */
final class FolderVolumes {
  private final RunSpec spec;
  private final String runId;
  private final Renderer renderer;
  private final List<String> warnings;
  private @Nullable FilesAccess access;

  FolderVolumes(RunSpec spec, String runId, Renderer renderer, List<String> warnings) {
    this.spec = spec;
    this.runId = runId;
    this.renderer = renderer;
    this.warnings = warnings;
  }

  /** Returns how the output folder is reached, once it has been mounted. */
  @Nullable FilesAccess access() {
    return access;
  }

  /**
   * Mounts the folders. Adds to {@code own} the volume and the mounts of the run's own folder,
   * which a policy need not allow by name.
   */
  void mount(Volumes volumes, Preparation preparation, Set<JsonObject> own) {
    if (!RunFolders.areUsed(spec)) {
      return;
    }
    JsonObject main = volumes.main();
    if (RunFolders.areRelative(spec) && !Json.has(main, "workingDir")) {
      main.addProperty("workingDir", Code.PATH);
      warnings.add(
          "The run starts in /app, since a folder's path is relative. If the program needs its image's WORKDIR, give that as workingDirectory");
    }
    List<Folder> folders = RunFolders.of(spec, runId, Json.text(main, "workingDir"));
    warnings.addAll(RunFolders.warnings(spec, folders));
    String claim = renderer.helpers().filesClaim();
    JsonObject volume = volumes.claim(claim, spec.outputFolder().isEmpty());
    String name = Json.text(volume, "name");
    own.add(volume);
    for (int index = 0; index < folders.size(); index++) {
      Folder folder = folders.get(index);
      String subPath = RunFolders.name(renderer.owner(), folder.id());
      String checked = "/launch/folder-" + index;
      List<JsonObject> mounts =
          List.of(
              volumes.mount(name, folder.path(), folder.isInput(), subPath),
              preparation.mount(name, checked, folder.isInput(), subPath));
      if (folder.isInput()) {
        // The kubelet makes a missing folder, so a mistyped id would give an empty one.
        preparation.require(
            "(for file in %s/* %<s/.[!.]*; do [ -e \"$file\" ] && exit; done)".formatted(checked),
            folder.emptyInputMessage());
        continue;
      }
      // Found now, and not at the first checkpoint.
      preparation.require(
          "[ -w " + checked + " ]",
          "The run's user may not write to its output folder on claim %s. Set securityContext.fsGroup in a manifest, or make the claim's top folder writable for all"
              .formatted(claim));
      if (spec.outputId().equals(spec.id()) || isAttemptOf(folder.id())) {
        own.addAll(mounts);
      }
      if (access == null) {
        access = FilesAccess.of(folder, subPath, volumes, spec.labels(), renderer.helpers());
      }
    }
  }

  private boolean isAttemptOf(String item) {
    return runId.startsWith(item + "/")
        && runId.substring(item.length() + 1).matches("\\d+(-again-\\d+)?");
  }
}
