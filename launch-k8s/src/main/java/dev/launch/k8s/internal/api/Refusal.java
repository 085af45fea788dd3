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

  public static long retryAfterMillis(Exception failure) {
    return failure instanceof Refusal refusal ? refusal.reply.retryAfterMillis() : 0;
  }

  public static LaunchException explain(String action, Exception failure) {
    return failure instanceof Refusal refusal
        ? refusal.reply.failure(action)
        : new LaunchException(
            LaunchException.Reason.UNAVAILABLE, "Cannot " + action + ": " + failure, failure);
  }
}
