package dev.launch.k8s.internal.api;

import dev.launch.LaunchException;
import java.io.IOException;
import java.util.Optional;

/** The server answered a request with an error. */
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

  /** Returns the server's answer that led to a failure, if there was one. */
  public static Optional<Reply> replyOf(Throwable failure) {
    for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
      if (cause instanceof Refusal refusal) {
        return Optional.of(refusal.reply);
      }
    }
    return Optional.empty();
  }

  /** Returns the HTTP status of a failure, or 0 if there was no answer. */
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
