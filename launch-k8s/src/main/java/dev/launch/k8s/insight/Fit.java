package dev.launch.k8s.insight;

import java.util.Collection;
import java.util.List;

/** Whether all pods of a spec fit on today's nodes. An autoscaler may add more. Immutable. */
public final class Fit {
  /** When a spec fits, from best to worst. Later releases may add answers. */
  public enum When {
    /** There is room on the nodes and in the quota. */
    NOW,
    /** It would fit if other pods ended. */
    WHEN_OTHERS_FINISH,
    /** It would not fit even on empty nodes, or in an unused quota. */
    NEVER
  }

  private final When when;
  private final String reason;
  private final List<String> notWeighed;

  Fit(When when, String reason, Collection<String> notWeighed) {
    this.when = when;
    this.reason = reason;
    this.notWeighed = List.copyOf(notWeighed);
  }

  public When when() {
    return when;
  }

  /** Returns the reason, for people. Its wording may change. */
  public String reason() {
    return reason;
  }

  /** Returns the constraints that may apply to this spec and were left out of the answer. */
  public List<String> notWeighed() {
    return notWeighed;
  }

  @Override
  public String toString() {
    return when + ": " + reason + " Not weighed: " + String.join(", ", notWeighed) + ".";
  }
}
