package dev.launch.local;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardCopyOption.REPLACE_EXISTING;
import static java.util.Objects.requireNonNull;

import dev.launch.Code;
import dev.launch.internal.errors.Failures;
import dev.launch.internal.files.RunFolders.Folder;
import dev.launch.internal.os.FilePaths;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Lays out a workspace for a process, which can mount nothing. */
record ProcessFiles(Workspace workspace) {
  private static final Logger log = LoggerFactory.getLogger(ProcessFiles.class);

  /** Refuses what would have to be written among this machine's own files. */
  ProcessFiles {
    Stream.concat(
            workspace.files.mounted().keySet().stream(),
            workspace.folders.stream().map(Folder::path))
        .filter(path -> !path.startsWith(Code.PATH + "/"))
        .findAny()
        .ifPresent(
            path -> {
              throw Failures.unsupported(
                  "A process cannot have a file or folder outside %s, such as %s. Give it a relative path, and no workingDirectory elsewhere"
                      .formatted(Code.PATH, path));
            });
  }

  /**
   * Links the output folder. An input is a copy, since nothing else keeps a process from writing.
   */
  void create() throws IOException, Program.CannotStart {
    workspace.create();
    for (Folder folder : workspace.folders) {
      Path place = workspace.pathOf(folder.path());
      FilePaths.deleteTree(place);
      if (folder.isInput()) {
        copyTree(workspace.whereKept(folder), place);
        for (Path path : Workspace.tree(place)) {
          Workspace.setMode(path, "r-xr-xr-x");
        }
      } else {
        Files.createSymbolicLink(place, workspace.whereKept(folder));
      }
    }
  }

  /** Returns the place on this machine that a path of the run means. */
  String onThisMachine(String path) {
    return FilePaths.isWithin(path, Code.PATH) ? workspace.pathOf(path).toString() : path;
  }

  /** Removes the workspace, once nothing of the output depends on it. */
  void remove() {
    for (Folder folder : workspace.folders) {
      if (workspace.isCreated() && !folder.isInput()) {
        try {
          keep(workspace.pathOf(folder.path()), workspace.whereKept(folder));
        } catch (IOException | UncheckedIOException e) {
          log.warn(
              "The output of '{}' stays in {}", folder.id(), workspace.pathOf(folder.path()), e);
          return;
        }
      }
    }
    workspace.close();
  }

  /**
   * Copies the output if the program has replaced the link to its folder by a folder. Makes links
   * that lead through the workspace relative.
   */
  private static void keep(Path place, Path kept) throws IOException {
    if (Files.isDirectory(place, NOFOLLOW_LINKS)) {
      copyTree(place, kept);
    }
    try (Stream<Path> all = Files.walk(kept)) {
      for (Path link : all.filter(Files::isSymbolicLink).toList()) {
        Path target = Files.readSymbolicLink(link);
        if (target.startsWith(place)) {
          Path inKept = kept.resolve(place.relativize(target));
          Files.delete(link);
          Files.createSymbolicLink(link, requireNonNull(link.getParent()).relativize(inKept));
        }
      }
    }
  }

  private static void copyTree(Path from, Path to) throws IOException {
    try (Stream<Path> all = Files.walk(from)) {
      for (Path source : all.toList()) {
        Path copy = to.resolve(from.relativize(source));
        if (Files.isDirectory(source, NOFOLLOW_LINKS)) {
          Files.createDirectories(copy);
        } else {
          Files.copy(source, copy, NOFOLLOW_LINKS, REPLACE_EXISTING);
        }
      }
    }
  }
}
