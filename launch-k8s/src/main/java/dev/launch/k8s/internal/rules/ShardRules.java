package dev.launch.k8s.internal.rules;

import dev.launch.k8s.internal.model.Workload;
import java.util.Comparator;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BinaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Explains an Indexed Job whose shards fail apart from each other. */
final class ShardRules {
  private static final int MAX_ERRORS = 10;
  private static final int MAX_ERROR_CHARS = 300;
  private static final Pattern INDEX = Pattern.compile("-(\\d{1,9})-[a-z0-9]{5}$");

  private ShardRules() {}

  /** Returns the index in the name of an Indexed Job's pod, or -1. */
  static int indexOf(String pod) {
    Matcher index = INDEX.matcher(pod);
    return index.find() ? Integer.parseInt(index.group(1)) : -1;
  }

  /** Returns how many shards are done, which have failed, and the last error of each. */
  static String describe(Evidence evidence, Workload job) {
    String failed = job.status().counts().failedIndexes();
    Map<Integer, PodFailure> errors = new TreeMap<>();
    for (PodHistory history : evidence.pods) {
      PodFailure failure = PodEndRules.of(history);
      int index = indexOf(history.pod().name());
      if (failure != null && lists(failed, index)) {
        errors.merge(
            index, failure, BinaryOperator.maxBy(Comparator.comparingLong(PodFailure::at)));
      }
    }
    return "%d of %d shards finished, and these indexes failed: %s"
            .formatted(
                job.status().counts().succeeded(),
                job.spec().completions().count(),
                failed.replace(",", ", "))
        + errors.entrySet().stream()
            .limit(MAX_ERRORS)
            .map(error -> "\nIndex " + error.getKey() + ": " + brief(error.getValue().message()))
            .collect(Collectors.joining());
  }

  /** Takes a list such as {@code 7,11-13}. */
  private static boolean lists(String indexes, int index) {
    return Stream.of(indexes.split(",", -1))
        .map(range -> range.split("-", -1))
        .anyMatch(
            ends ->
                Integer.parseInt(ends[0]) <= index
                    && index <= Integer.parseInt(ends[ends.length - 1]));
  }

  /**
   * Keeps only the last line of the container's output. A cut one could hide a secret from its
   * mask.
   */
  private static String brief(String message) {
    String ours = ContainerRules.withoutOutput(message);
    String last =
        message.substring(
            Math.min(message.length(), Math.max(ours.length() + 2, message.lastIndexOf('\n') + 1)));
    return last.isEmpty() || last.length() > MAX_ERROR_CHARS ? ours : ours + ": " + last;
  }
}
