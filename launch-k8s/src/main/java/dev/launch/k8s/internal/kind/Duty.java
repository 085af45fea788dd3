package dev.launch.k8s.internal.kind;

/** What a pod's end means for its gang. */
public enum Duty {
  /** Its success is the gang's. */
  LEADS,
  WORKS,
  /** It never ends by itself. */
  SERVES,
  /** The others can do without it. */
  WATCHES
}
