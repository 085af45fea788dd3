package dev.launch.local;

import dev.launch.Runner;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Runs a spec's command and args as a process of this machine, with no shell. The process inherits
 * this JVM's environment. {@code attach} finds only this runner's own runs, and {@code close} kills
 * them and deletes their logs.
 */
public final class ProcessRunner {
  private ProcessRunner() {}

  public static Builder builder() {
    return new Builder();
  }

  /** Builds the runner. Not thread-safe. */
  public static final class Builder {
    private final Set<String> ignored = new HashSet<>();

    private Builder() {}

    /** Runs specs without these settings, such as {@code "image"}, in place of refusing them. */
    public Builder ignoring(String... settings) {
      ignored.addAll(List.of(settings));
      return this;
    }

    public Runner build() {
      return new LocalRunner("A process", ignored, ProcessTree::new);
    }
  }
}
