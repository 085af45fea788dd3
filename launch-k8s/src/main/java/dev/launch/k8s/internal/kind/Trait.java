package dev.launch.k8s.internal.kind;

/** A way in which a kind's controller differs from the usual. */
public enum Trait {
  /** Its pods must run together. */
  GANG,
  /** Its pods' main containers do all the work, so their exit can stand for the run's. */
  MAIN_DECIDES,
  /**
   * It counts each pod as succeeded or failed, replaces a failed one after a back-off, and ends by
   * those counts.
   */
  COUNTS_PODS,
  /**
   * Kubernetes labels its pods with its UID, so that they need no run label of ours. It has no
   * child workloads.
   */
  PODS_CARRY_UID,
  /** Once it is stopped or has ended, its controller always deletes the pods that still run. */
  STOPS_OWN_PODS,
  /**
   * Its stop patch sets a deadline that has passed, so it ends as a failed workload does, and Kueue
   * frees its quota.
   */
  STOPS_BY_DEADLINE,
  /**
   * Its pods are servers: they run before the user's code does, and their exits say nothing of it.
   */
  SERVER_PODS,
  /**
   * Its leading pod runs the work on the others, and fails if it loses one. So its success is the
   * run's.
   */
  LAUNCHER_DECIDES,
  /** It makes a failed pod again without counting that against its backoff limit. */
  RECREATES_UNCOUNTED,
  /** A policy for a failed pod ends it in the same state as someone's stop does. */
  POLICY_MAY_STOP,
  /**
   * Its controller sets no timer for the time limit, and so notices it only when something else
   * changes.
   */
  MISSES_TIME_LIMIT,
  /**
   * Its controller takes a pod that is still being deleted for one that failed, even after a
   * resume.
   */
  FAILS_ON_OLD_PODS,
  /** Its pods may come from places that the manifest does not show. */
  OPAQUE
}
