package dev.launch.internal.code;

import dev.launch.Code;
import java.util.Comparator;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** Says what makes code large. */
public final class Sizes {
  private Sizes() {}

  public static String largestParts(Code code) {
    return largestParts(
        code.files().stream()
            .collect(Collectors.toMap(path -> path, path -> (long) code.content(path).length)));
  }

  /**
   * Names the largest entries at the top, and the largest file. Each file counts as 4 kB at least,
   * so that a folder of many small ones shows.
   */
  static String largestParts(Map<String, Long> sizes) {
    Map<String, LongSummaryStatistics> parts =
        sizes.entrySet().stream()
            .collect(
                Collectors.groupingBy(
                    file -> file.getKey().replaceFirst("(?s)/.*", "/"),
                    TreeMap::new,
                    Collectors.summarizingLong(Map.Entry::getValue)));
    String largest =
        parts.entrySet().stream()
            .sorted(
                Comparator.comparingLong(
                    part -> -part.getValue().getSum() - 4096 * part.getValue().getCount()))
            .limit(5)
            .map(
                part ->
                    part.getKey()
                        + " ("
                        + describe(part.getValue().getSum())
                        + (part.getKey().endsWith("/")
                            ? " in " + part.getValue().getCount() + " files)"
                            : ")"))
            .collect(Collectors.joining(", "));
    return "Its largest parts are "
        + largest
        + sizes.entrySet().stream()
            .max(Map.Entry.comparingByValue())
            .map(file -> ", and its largest file is " + file.getKey())
            .orElse("");
  }

  private static String describe(long bytes) {
    return bytes >= 10 << 20 ? (bytes >> 20) + " MiB" : (bytes + 1023) / 1024 + " kB";
  }
}
