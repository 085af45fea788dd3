package dev.launch.internal.code;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.launch.Code;
import dev.launch.RunSpec;
import dev.launch.internal.util.Failures;
import java.io.IOException;
import java.util.Map;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;

/**
 * A spec's code and single files, as a runner lays them out.
 *
 * @param folder all that is in {@value Code#PATH} if the spec has code, by relative path
 * @param singles the other files, by absolute path
 */
public record RunFiles(SortedMap<String, CodeFile> folder, SortedMap<String, CodeFile> singles) {
  public static RunFiles of(RunSpec spec) {
    RunFiles laid = new RunFiles(new TreeMap<>(), new TreeMap<>());
    spec.code()
        .ifPresent(
            code ->
                code.files()
                    .forEach(
                        path ->
                            laid.folder.put(
                                path, new CodeFile(code.content(path), code.isExecutable(path)))));
    spec.files()
        .forEach(
            (path, text) -> {
              CodeFile file = new CodeFile(text.getBytes(UTF_8), false);
              if (spec.code().isPresent() && path.startsWith(Code.PATH + "/")) {
                laid.folder.put(path.substring(Code.PATH.length() + 1), file);
              } else {
                laid.singles.put(path, file);
              }
            });
    SortedSet<String> all = new TreeSet<>(laid.singles.keySet());
    laid.folder.keySet().forEach(path -> all.add(Code.PATH + "/" + path));
    for (String path : spec.files().keySet()) {
      if (all.stream()
          .anyMatch(other -> other.startsWith(path + "/") || path.startsWith(other + "/"))) {
        throw Failures.invalid(
            "The file "
                + path
                + " is in the way of another, as one name cannot be both a file and a folder");
      }
    }
    return laid;
  }

  public boolean isEmpty() {
    return folder.isEmpty() && singles.isEmpty();
  }

  /** Writes them all, each below the folder as it would be below a container's root. */
  public void writeTo(ScratchFolder scratch) throws IOException {
    for (Map.Entry<String, CodeFile> file : folder.entrySet()) {
      scratch.write(
          Code.PATH.substring(1) + "/" + file.getKey(),
          file.getValue().content(),
          file.getValue().executable());
    }
    for (Map.Entry<String, CodeFile> file : singles.entrySet()) {
      scratch.write(file.getKey().substring(1), file.getValue().content(), false);
    }
  }
}
