package dev.launch.k8s.internal.rules;

import dev.launch.k8s.internal.model.Notice;
import dev.launch.k8s.internal.model.Pod;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Events about probes and hooks, for which the kubelet kills a container. The pod's status does not
 * tell such a kill from any other exit.
 */
public final class Probes {
  /** The kubelet reports a probe that keeps failing every 5 minutes at least. */
  private static final long RECENT_MILLIS = 600_000;

  private static final Pattern PROBE =
      Pattern.compile("^(?:\\(combined from similar events\\): )?(Liveness|Startup) probe");

  private Probes() {}

  /** Names the probe or hook, and leaves out its output, which may hold a secret. */
  private static @Nullable String subject(Notice notice) {
    if (notice.reason().equals("FailedPostStartHook")) {
      return "postStart hook";
    }
    Matcher probe = PROBE.matcher(notice.message());
    return notice.reason().equals("Unhealthy") && probe.find()
        ? probe.group(1).toLowerCase(Locale.ROOT) + " probe"
        : null;
  }

  public static boolean mayKill(Notice notice) {
    return subject(notice) != null;
  }

  /**
   * Returns null for any other Event, and for a startup probe, which fails as a matter of course.
   */
  static @Nullable String warning(Notice notice) {
    String subject = subject(notice);
    return subject == null || subject.startsWith("startup")
        ? null
        : "A "
            + subject
            + " failed, for which the kubelet may end a container before its work is done";
  }

  /**
   * Returns what to add to the message of an exit that a kill would explain, which is often
   * nothing.
   */
  static String suspicion(PodHistory history, Pod.@Nullable Exit exit) {
    Notice notice = history.notice();
    boolean fits =
        notice != null
            && (exit == null
                || ((exit.code() == 0 || exit.code() > 128)
                    && !exit.ranOutOfMemory()
                    && notice.at() >= exit.finishedAt() - RECENT_MILLIS));
    String subject = fits && notice != null ? subject(notice) : null;
    return subject == null ? "" : ", after its pod's " + subject + " had failed";
  }
}
