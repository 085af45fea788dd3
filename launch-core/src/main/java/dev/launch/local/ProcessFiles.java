package dev.launch.local;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardCopyOption.REPLACE_EXISTING;

import dev.launch.Code;
import dev.launch.internal.files.RunFolders.Folder;
import dev.launch.internal.util.Failures;
import dev.launch.internal.util.FilePaths;
import java.io.IOException;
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
                  "A process cannot have a file or folder outside %s, such as %s. Give it a relative path"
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

  /**
   * Removes the workspace. A program may have replaced the link to its output folder by a folder.
   */
  void remove() {
    for (Folder folder : workspace.folders) {
      if (workspace.isCreated()
          && !folder.isInput()
          && Files.isDirectory(workspace.pathOf(folder.path()), NOFOLLOW_LINKS)) {
        try {
          copyTree(workspace.pathOf(folder.path()), workspace.whereKept(folder));
        } catch (IOException e) {
          log.warn(
              "The output of '{}' stays in {}", folder.id(), workspace.pathOf(folder.path()), e);
          return;
        }
      }
    }
    workspace.close();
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
