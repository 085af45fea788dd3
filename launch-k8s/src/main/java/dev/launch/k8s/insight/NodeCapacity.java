package dev.launch.k8s.insight;

/** One node at one moment. Immutable. */
public final class NodeCapacity {
  final Node node;
  private final Usage usage;

  NodeCapacity(Node node, Usage usage) {
    this.node = node;
    this.usage = usage;
  }

  public String name() {
    return node.name();
  }

  public boolean isReady() {
    return node.ready();
  }

  public boolean isCordoned() {
    return node.cordoned();
  }

  public Usage usage() {
    return usage;
  }

  @Override
  public String toString() {
    return name() + ": " + usage;
  }
}
