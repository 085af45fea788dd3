package dev.launch.k8s.internal.kind;

/** How a kind differs from the usual. */
public enum Trait {
  /** Its pods must run together. */
  GANG,
  /** Its pods' main containers do all the work, so their exit can stand for the run's. */
  MAIN_DECIDES,
  /** Its pods run before the user's code does, and may outlive it on purpose. */
  RAY_CLUSTER,
  /** It is suspended and stopped by Volcano's Command objects. */
  COMMANDS,
  /** Its pods may come from places that the manifest does not show. */
  OPAQUE
}
