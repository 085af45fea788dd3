package dev.launch.local;

import static java.util.Objects.requireNonNull;

import dev.launch.RunSpec;
import dev.launch.internal.spec.Setting;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Runs a spec's command and args as a process of this machine, with no shell. The process inherits
 * this JVM's environment.
 *
 * <p>{@code attach} finds only this runner's own runs. {@code close} kills them, blocks for up to
 * 10 s until they have ended, and deletes their logs. Thread-safe.
 */
public final class ProcessRunner extends LocalRunner {
  private ProcessRunner(Builder builder) {
    super("A process", builder.ignored, builder.filesFolder, ProcessTree::new);
  }

  public static Builder builder() {
    return new Builder();
  }

  /** Builds a {@link ProcessRunner}. No setter is required. Not thread-safe. */
  public static final class Builder {
    private final Set<String> ignored = new HashSet<>();
    private @Nullable Path filesFolder;

    private Builder() {}

    /**
     * Runs specs without these settings, such as {@code "image"}, in place of refusing them. The
     * names are those of {@link RunSpec#settingsInUse()}.
     */
    public Builder ignoring(String... settings) {
      ignored.addAll(Setting.check(List.of(settings)));
      return this;
    }

    /**
     * Keeps runs' {@linkplain RunSpec.Builder#outputFolder output folders} in this folder, which is
     * made if it is missing.
     */
    public Builder filesFolder(Path folder) {
      filesFolder = requireNonNull(folder);
      return this;
    }

    public ProcessRunner build() {
      return new ProcessRunner(this);
    }
  }
}
