package dev.launch.internal.files;

import dev.launch.Code;
import dev.launch.LaunchException;
import dev.launch.RunSpec;
import dev.launch.internal.code.SpecFiles;
import dev.launch.internal.errors.Failures;
import dev.launch.internal.os.FilePaths;
import dev.launch.internal.text.Hashes;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** Works out where a spec's output and input folders lie, in the run and where they are kept. */
public final class RunFolders {
  /**
   * One folder of a run.
   *
   * @param path where the run sees it, absolute
   * @param id whose output folder it is
   */
  public record Folder(String path, String id, boolean isInput) {
    /** Returns the words for an input folder in which nothing is found. */
    public String emptyInputMessage() {
      return "The input folder " + path + " is empty: no run of the id '" + id + "' has left files";
    }
  }

  private RunFolders() {}

  public static boolean areUsed(RunSpec spec) {
    return spec.outputFolder().isPresent() || !spec.inputFolders().isEmpty();
  }

  /** Returns whether the place of any folder depends on the working directory. */
  public static boolean areRelative(RunSpec spec) {
    return Stream.concat(spec.outputFolder().stream(), spec.inputFolders().keySet().stream())
        .anyMatch(path -> !path.startsWith("/"));
  }

  /**
   * Returns the output folder first, and then the inputs.
   *
   * @throws LaunchException if one would hide another, the code, a file or a claim
   */
  public static List<Folder> of(RunSpec spec, String runId, String workingDirectory) {
    List<Folder> folders = new ArrayList<>();
    spec.outputFolder()
        .map(path -> FilePaths.absolute(workingDirectory, path))
        .ifPresent(path -> folders.add(new Folder(path, spec.outputId().orElse(runId), false)));
    spec.inputFolders()
        .forEach(
            (path, id) ->
                folders.add(new Folder(FilePaths.absolute(workingDirectory, path), id, true)));
    for (int index = 0; index < folders.size(); index++) {
      String path = folders.get(index).path();
      if (path.equals("/") || (spec.code().isPresent() && path.equals(Code.PATH))) {
        throw Failures.invalid(
            "A folder at "
                + path
                + " would hide the program. Name the subfolder that it writes to");
      }
      Stream.of(
              folders.stream()
                  .limit(index)
                  .map(Folder::path)
                  .filter(
                      other -> FilePaths.isWithin(other, path) || FilePaths.isWithin(path, other)),
              spec.mounts().keySet().stream()
                  .filter(other -> FilePaths.absolute("/", other).equals(path)),
              spec.files().keySet().stream().filter(file -> FilePaths.isWithin(file, path)),
              SpecFiles.allPaths(spec).filter(file -> FilePaths.isWithin(path, file)))
          .flatMap(inTheWay -> inTheWay)
          .findAny()
          .ifPresent(
              other -> {
                throw Failures.invalid("The folder " + path + " overlaps with " + other);
              });
    }
    return folders;
  }

  /** Warns of files of the code that a folder hides, other than such as {@code .gitkeep}. */
  public static List<String> warnings(RunSpec spec, List<Folder> folders) {
    return folders.stream()
        .flatMap(
            folder ->
                SpecFiles.allPaths(spec)
                    .filter(file -> FilePaths.isWithin(file, folder.path()) && !file.contains("/."))
                    .limit(1)
                    .map(file -> "The folder " + folder.path() + " hides the code's " + file))
        .toList();
  }

  /**
   * Returns whose output folder a spec has.
   *
   * @throws LaunchException if it has no such folder, or no id
   */
  public static String outputId(RunSpec spec) {
    if (spec.outputFolder().isEmpty()) {
      throw noOutputFolder();
    }
    return spec.outputId()
        .orElseThrow(
            () -> Failures.invalid("The spec has no id. Give it one, or ask its run for files()"));
  }

  public static LaunchException noOutputFolder() {
    return Failures.invalid("No files are kept for a spec with no outputFolder");
  }

  /**
   * Returns the name under which an id's folder is kept. It is one plain name for any id, and
   * differs for ids that differ only in case. A stored format: never change it.
   */
  public static String name(String owner, String id) {
    String readable =
        id.toLowerCase(Locale.ROOT).replaceAll("[^a-z0-9]+", "-").replaceFirst("^-", "") + "-";
    readable = readable.length() > 64 ? readable.substring(0, 63) + "-" : readable;
    return readable.replaceFirst("-+$", "-").replaceFirst("^-$", "")
        + Hashes.of(owner.length() + ":" + owner + id, 24);
  }
}
