package dev.launch.local;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.util.Objects.requireNonNull;

import dev.launch.Cause;
import dev.launch.Code;
import dev.launch.RunSpec;
import dev.launch.internal.code.ScratchFolder;
import dev.launch.internal.code.SpecFiles;
import dev.launch.internal.concurrent.Durations;
import dev.launch.internal.files.LocalFolders;
import dev.launch.internal.files.RunFolders;
import dev.launch.internal.files.RunFolders.Folder;
import dev.launch.internal.os.FilePaths;
import dev.launch.internal.spec.TrainingEnv;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFileAttributeView;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A local run's code, files and folders. A temporary folder stands for the root of a container, and
 * holds the code and the files.
 */
final class Workspace implements AutoCloseable {
  final RunSpec spec;
  final SpecFiles files;
  final List<Folder> folders;
  private final @Nullable LocalFolders kept;
  private @Nullable ScratchFolder scratch;

  /** With nowhere to keep folders, the run has none, as when its runner is to ignore them. */
  Workspace(RunSpec spec, String runId, @Nullable LocalFolders kept) {
    this.spec = spec;
    this.kept = kept;
    files = SpecFiles.of(spec);
    folders =
        kept == null
            ? List.of()
            : RunFolders.of(spec, runId, spec.workingDirectory().orElse(Code.PATH));
  }

  boolean isEmpty() {
    return spec.code().isEmpty() && files.isEmpty() && folders.isEmpty();
  }

  /** Returns where the run starts, unless that is left to its image or to this JVM. */
  Optional<String> workingDirectory() {
    boolean startsInApp =
        spec.code().isPresent() || (!folders.isEmpty() && RunFolders.areRelative(spec));
    return spec.workingDirectory().or(() -> Optional.of(Code.PATH).filter(app -> startsInApp));
  }

  /** Returns the env variables that the run gets unless it has them from elsewhere. */
  Map<String, String> defaultEnv(int gpus) {
    Duration grace = spec.terminationGracePeriod().orElse(Duration.ofSeconds(30));
    return TrainingEnv.defaults(Durations.bounded(grace).toSeconds(), gpus);
  }

  /** Writes the code and the files, and makes the output folder. */
  void create() throws IOException, Program.CannotStart {
    for (Folder folder : folders) {
      if (folder.isInput() && !hasEntries(whereKept(folder))) {
        throw new Program.CannotStart(Cause.CONFIGURATION, folder.emptyInputMessage());
      }
    }
    scratch = ScratchFolder.create();
    String app = Code.PATH.substring(1);
    Files.createDirectories(pathOf(Code.PATH));
    if (spec.code().isPresent()) {
      scratch.write(app, spec.code().get());
    }
    for (Map.Entry<String, byte[]> file : files.inCode().entrySet()) {
      scratch.write(app + "/" + file.getKey(), file.getValue(), false);
    }
    for (Map.Entry<String, byte[]> file : files.mounted().entrySet()) {
      scratch.write(file.getKey().substring(1), file.getValue(), false);
    }
    for (Folder folder : folders) {
      Files.createDirectories(pathOf(folder.path()));
      if (!Files.exists(requireNonNull(kept).root())) {
        // A container's output folder is open to all users, so this keeps them out.
        setMode(Files.createDirectories(kept.root()), "rwx------");
      }
      Files.createDirectories(whereKept(folder));
    }
  }

  private static boolean hasEntries(Path folder) throws IOException {
    if (!Files.isDirectory(folder)) {
      return false;
    }
    try (Stream<Path> entries = Files.list(folder)) {
      return entries.findAny().isPresent();
    }
  }

  /** Returns the place on this machine of a path of the run, once it has been created. */
  Path pathOf(String absolute) {
    return FilePaths.resolve(requireNonNull(scratch).path(), absolute.substring(1));
  }

  Path whereKept(Folder folder) {
    return requireNonNull(kept).folderOf(folder.id());
  }

  /** Returns a folder and all within it, apart from links, with each folder before its contents. */
  static List<Path> tree(Path folder) throws IOException {
    try (Stream<Path> all = Files.walk(folder)) {
      return all.filter(path -> !Files.isSymbolicLink(path)).toList();
    }
  }

  /** Sets one mode for a folder or an executable file, and the same without x for other files. */
  static void setMode(Path path, String mode) throws IOException {
    PosixFileAttributeView posix =
        Files.getFileAttributeView(path, PosixFileAttributeView.class, NOFOLLOW_LINKS);
    if (posix != null) {
      boolean executable = Files.isDirectory(path) || Files.isExecutable(path);
      posix.setPermissions(
          PosixFilePermissions.fromString(executable ? mode : mode.replace('x', '-')));
    }
  }

  boolean isCreated() {
    return scratch != null;
  }

  @Override
  public void close() {
    if (scratch != null) {
      scratch.close();
    }
  }
}
