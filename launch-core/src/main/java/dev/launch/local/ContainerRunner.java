package dev.launch.local;

import static java.util.Objects.requireNonNull;

import dev.launch.RunSpec;
import dev.launch.internal.errors.Require;
import dev.launch.internal.spec.Setting;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Runs a spec as a container of this machine, through the {@code docker} or {@code podman} command.
 *
 * <p>{@code attach} finds only this runner's own runs. {@code close} kills them, blocks for up to
 * 10 s until their containers are removed, and deletes their logs. Thread-safe.
 */
public final class ContainerRunner extends LocalRunner {
  private ContainerRunner(
      Container.Engine engine, Set<String> accepted, @Nullable Path filesFolder) {
    super(
        "A local container",
        accepted,
        filesFolder,
        (name, workspace) -> new Container(engine, name, workspace));
  }

  public static Builder docker() {
    return new Builder(false, "docker");
  }

  public static Builder podman() {
    return new Builder(true, "podman");
  }

  /** Builds a {@link ContainerRunner}. No setter is required. Not thread-safe. */
  public static final class Builder {
    private final boolean podman;
    private final Set<String> ignored = new HashSet<>();
    private List<String> command;
    private @Nullable Path filesFolder;

    private Builder(boolean podman, String command) {
      this.podman = podman;
      this.command = List.of(command);
    }

    /** Sets the engine's program and its global options, in place of the one on the PATH. */
    public Builder command(String program, String... options) {
      command =
          Stream.concat(Stream.of(Require.text(program, "program")), Stream.of(options)).toList();
      return this;
    }

    /**
     * Runs specs without these settings, such as {@code "nodeSelector"}, in place of refusing them.
     * The names are those of {@link RunSpec#settingsInUse()}.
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

    public ContainerRunner build() {
      Set<String> accepted = new HashSet<>(ignored);
      accepted.addAll(Setting.needing(Setting.Needs.CONTAINER));
      Container.Engine engine =
          new Container.Engine(command, podman, !ignored.contains("resource"));
      return new ContainerRunner(engine, accepted, filesFolder);
    }
  }
}
