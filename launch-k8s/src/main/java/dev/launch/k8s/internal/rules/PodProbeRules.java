package dev.launch.k8s.internal.rules;

import dev.launch.k8s.internal.model.Pod;
import dev.launch.k8s.internal.model.WarningEvent;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Events about probes and hooks, for which the kubelet kills a container. The pod's status does not
 * tell such a kill from any other exit.
 */
public final class PodProbeRules {
  /** The kubelet reports a probe that keeps failing every 5 minutes at least. */
  private static final long RECENT_MILLIS = 600_000;

  private static final Pattern PROBE =
      Pattern.compile("^(?:\\(combined from similar events\\): )?(Liveness|Startup) probe");

  private PodProbeRules() {}

  /** Names the probe or hook, and leaves out its output, which may hold a secret. */
  private static @Nullable String subject(WarningEvent event) {
    if (event.reason().equals("FailedPostStartHook")) {
      return "postStart hook";
    }
    Matcher probe = PROBE.matcher(event.message());
    return event.reason().equals("Unhealthy") && probe.find()
        ? probe.group(1).toLowerCase(Locale.ROOT) + " probe"
        : null;
  }

  public static boolean mayKill(WarningEvent event) {
    return subject(event) != null;
  }

  /**
   * Returns null for any other Event, and for a startup probe, which fails as a matter of course.
   */
  static @Nullable String warning(WarningEvent event) {
    String subject = subject(event);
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
  static String possibleKill(PodHistory history, Pod.@Nullable Exit exit) {
    WarningEvent event = history.event();
    boolean fits =
        event != null
            && (exit == null
                || ((exit.code() == 0 || exit.code() > 128)
                    && !exit.ranOutOfMemory()
                    && event.at() >= exit.finishedAt() - RECENT_MILLIS));
    String subject = fits && event != null ? subject(event) : null;
    return subject == null ? "" : ", after its pod's " + subject + " had failed";
  }
}
