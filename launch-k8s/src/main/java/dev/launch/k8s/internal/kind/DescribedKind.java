package dev.launch.k8s.internal.kind;

/**
 * Lets our own packages reach the {@link Kind} within a user's description, which has no getter.
 */
public abstract class DescribedKind {
  final Kind described;

  protected DescribedKind(Kind described) {
    this.described = described;
  }
}
