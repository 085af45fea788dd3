package dev.launch.k8s.internal.rules;

import dev.launch.Cause;
import dev.launch.RunState;
import dev.launch.RunStatus;
import dev.launch.internal.logs.LogTails;
import org.jspecify.annotations.Nullable;

/**
 * How one pod's work came to a bad end.
 *
 * @param at when it began to go wrong, or 0 if nothing tells
 * @param arrival see {@link PodHistory#arrival()}
 */
public record PodFailure(
    Blame blame,
    Cause cause,
    @Nullable Integer exitCode,
    String message,
    long at,
    long arrival,
    @Nullable Source source) {
  public enum Blame {
    /** The same pod would fail again. */
    OWN,
    /** The cluster gave it a disruption condition, or turned it away. */
    CLUSTER,
    /** It was deleted, by someone or by its own controller. */
    DELETION
  }

  /** The container that failed, when that run of it began, and its termination message. */
  public record Source(
      String pod, String container, boolean previous, long startedAt, String output) {}

  PodFailure arrived(long order) {
    return new PodFailure(blame, cause, exitCode, message, at, order, source);
  }

  RunStatus.Builder toStatus() {
    RunStatus.Builder status =
        RunStatus.builder(blame == Blame.OWN ? RunState.FAILED : RunState.PREEMPTED)
            .cause(cause)
            .message(message);
    if (source != null) {
      status.logTail(LogTails.cut(source.output()));
    }
    return exitCode == null ? status : status.exitCode(exitCode);
  }
}
