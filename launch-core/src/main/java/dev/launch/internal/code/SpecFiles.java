package dev.launch.internal.code;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.launch.Code;
import dev.launch.RunSpec;
import dev.launch.internal.errors.Failures;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * A spec's single files, as a runner lays them out.
 *
 * @param inCode those that are written into the code's folder, by relative path
 * @param mounted the others, by absolute path
 */
public record SpecFiles(SortedMap<String, byte[]> inCode, SortedMap<String, byte[]> mounted) {
  public static SpecFiles of(RunSpec spec) {
    SpecFiles laid = new SpecFiles(new TreeMap<>(), new TreeMap<>());
    spec.files()
        .forEach(
            (path, text) -> {
              if (allPaths(spec)
                  .anyMatch(
                      other -> other.startsWith(path + "/") || path.startsWith(other + "/"))) {
                throw Failures.invalid(
                    "The file "
                        + path
                        + " is in the way of another, as one name cannot be both a file and a folder");
              }
              if (spec.code().isPresent() && path.startsWith(Code.PATH + "/")) {
                laid.inCode.put(path.substring(Code.PATH.length() + 1), text.getBytes(UTF_8));
              } else {
                laid.mounted.put(path, text.getBytes(UTF_8));
              }
            });
    return laid;
  }

  /** Returns the absolute path of each single file, and of each file of the code. */
  public static Stream<String> allPaths(RunSpec spec) {
    return Stream.concat(
        spec.files().keySet().stream(),
        spec.code().map(Code::files).orElse(List.of()).stream()
            .map(path -> Code.PATH + "/" + path));
  }

  public boolean isEmpty() {
    return inCode.isEmpty() && mounted.isEmpty();
  }
}
