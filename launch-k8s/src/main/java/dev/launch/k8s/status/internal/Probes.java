package dev.launch.k8s.status.internal;

import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * Events about probes and hooks, for which the kubelet kills a container. The pod's status does not
 * tell such a kill from any other exit.
 */
public final class Probes {
  private Probes() {}

  public static boolean mayKill(Notice notice) {
    return notice.reason().equals("FailedPostStartHook")
        || (notice.reason().equals("Unhealthy") && !notice.message().startsWith("Readiness"));
  }

  /** Returns null for a start-up probe, which fails as a matter of course. */
  static @Nullable String warning(Notice notice) {
    String what =
        notice.reason().equals("FailedPostStartHook")
            ? "postStart hook"
            : notice.message().startsWith("Liveness") ? "liveness probe" : null;
    return what == null
        ? null
        : "A "
            + what
            + " failed, for which the kubelet may end a container before its work is done";
  }

  /** Returns what to add to the message of a container that was killed, which is often nothing. */
  static String suspicion(PodHistory history) {
    Notice notice = history.notice();
    // The rest of an Event's message is a command's output, which may hold a secret.
    return notice == null || !mayKill(notice)
        ? ""
        : ", after its pod's "
            + (notice.reason().equals("Unhealthy")
                ? notice.message().replaceFirst("(?s) .*", "").toLowerCase(Locale.ROOT) + " probe"
                : "postStart hook")
            + " had failed";
  }
}
