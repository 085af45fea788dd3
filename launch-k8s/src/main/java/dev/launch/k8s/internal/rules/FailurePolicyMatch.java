package dev.launch.k8s.internal.rules;

import dev.launch.k8s.internal.model.WorkloadStatus;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The rule of a Job's {@code podFailurePolicy} that ended it, as its condition tells.
 *
 * @param exitCode null if the rule is about a disruption
 */
record FailurePolicyMatch(String pod, @Nullable Integer exitCode) {
  private static final Pattern MATCHED =
      Pattern.compile(
          "[Pp]od (?:\\S+/)?(\\S+) (?:failed with exit code (\\d{1,3})\\b|has condition DisruptionTarget)");

  static @Nullable FailurePolicyMatch of(WorkloadStatus status) {
    Matcher matched = MATCHED.matcher(status.message());
    return matched.find()
        ? new FailurePolicyMatch(
            matched.group(1), matched.group(2) == null ? null : Integer.valueOf(matched.group(2)))
        : null;
  }

  boolean names(PodHistory history) {
    return history.pod().name().equals(pod);
  }
}
