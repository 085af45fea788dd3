package dev.launch.k8s.internal.model;

import org.jspecify.annotations.Nullable;

/** What a workload's spec asks for, as far as the rules need it. */
public record WorkloadSpec(
    boolean suspended, boolean canSuspend, Completions completions, Gang gang, PodPolicy pods) {
  /**
   * The work of a kind that counts its pods.
   *
   * @param count how many pods must succeed
   * @param indexed whether each pod has a share of the work that is its own
   * @param independent whether those shares fail apart from each other
   */
  public record Completions(int count, boolean indexed, boolean independent) {}

  /**
   * The size of a kind whose pods run together.
   *
   * @param minimum how many pods an elastic gang needs; null if it needs every pod
   * @param planned how many pods the manifest asks for; null if it does not tell
   */
  public record Gang(@Nullable Integer minimum, @Nullable Integer planned) {
    /** Returns whether this many pods are enough for an elastic gang. */
    public boolean canDoWith(int pods) {
      return minimum != null && pods >= minimum;
    }

    /** Returns whether the manifest is known to ask for more pods than this. */
    public boolean plansMoreThan(int pods) {
      return planned != null && planned > pods;
    }
  }

  /**
   * How the controller treats its pods.
   *
   * @param keptAfterEnd whether they are meant to outlive the workload
   * @param replacedOnlyWhenEnded whether it does nothing about a deleted pod until a kubelet says
   *     that it has ended
   * @param backoffLimit how many restarts of containers end the run; null if the spec does not tell
   * @param ignoresSome whether its failure policy replaces some pods without counting them
   */
  public record PodPolicy(
      boolean keptAfterEnd,
      boolean replacedOnlyWhenEnded,
      @Nullable Integer backoffLimit,
      boolean ignoresSome) {}
}
