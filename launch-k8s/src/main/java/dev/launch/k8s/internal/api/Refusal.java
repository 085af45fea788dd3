package dev.launch.k8s.internal.api;

import dev.launch.LaunchException;
import java.io.IOException;

/** The server answered a request for a stream with an error. */
public final class Refusal extends IOException {
  private static final long serialVersionUID = 1;

  private final transient Reply reply;

  public Refusal(Reply reply) {
    super(reply.toString());
    this.reply = reply;
  }

  public Reply reply() {
    return reply;
  }

  /** Returns the HTTP status behind any failure, or 0 if there was no answer. */
  public static int code(Exception failure) {
    return failure instanceof Refusal refusal ? refusal.reply.code() : 0;
  }

  public static long retryAfterMillis(Throwable failure) {
    return failure instanceof Refusal refusal ? refusal.reply.retryAfterMillis() : 0;
  }

  public static LaunchException explain(String action, Throwable failure) {
    if (failure instanceof Refusal refusal) {
      return refusal.reply.failure(action);
    }
    // Jars that do not fit together stay that way, however often we try.
    return failure instanceof LinkageError
        ? new LaunchException(
                LaunchException.Reason.INVALID,
                "Cannot " + action + ". Check the class path or module path: " + failure,
                failure)
            .withRunnerFault(true)
        : new LaunchException(
            LaunchException.Reason.UNAVAILABLE, "Cannot " + action + ": " + failure, failure);
  }
}
