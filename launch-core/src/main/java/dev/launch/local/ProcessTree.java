package dev.launch.local;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNullElse;

import dev.launch.Cause;
import dev.launch.Code;
import dev.launch.RunSpec;
import dev.launch.RunStatus;
import dev.launch.internal.errors.Failures;
import dev.launch.spi.RunReporter;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A process and all that it starts. */
final class ProcessTree implements Program {
  /**
   * An env variable that all of the tree inherits. By it we find, on Linux, even processes whose
   * parent has ended.
   */
  private static final String TREE_ENV = "LAUNCH_PROCESS_TREE";

  private static final String CAT = "/bin/cat";

  private final String name;
  private final ProcessBuilder builder;
  private final RunSpec spec;
  private final ProcessFiles files;
  private final Set<ProcessHandle> members = new LinkedHashSet<>();
  private volatile @Nullable Process relay;

  ProcessTree(String name, Workspace workspace) {
    spec = workspace.spec;
    if (spec.command().isEmpty()) {
      throw Failures.invalid("A process needs a command");
    }
    this.name = name;
    files = new ProcessFiles(workspace);

    List<String> words = new ArrayList<>(spec.command());
    words.addAll(spec.args());
    words.set(0, onOwnPath(words.get(0), spec));
    builder = new ProcessBuilder(words).redirectErrorStream(true);
    workspace.defaultEnv(0).forEach(builder.environment()::putIfAbsent);
    setEnv(builder, spec.env());
    setEnv(builder, spec.secretEnv());
    builder.environment().put(TREE_ENV, name);
    spec.workingDirectory().map(File::new).ifPresent(builder::directory);
  }

  /**
   * Finds the program on the spec's own PATH, as a container would. The JDK would look on this
   * JVM's.
   */
  private static String onOwnPath(String program, RunSpec spec) {
    String path = program.contains("/") ? "" : spec.env().getOrDefault("PATH", "");
    return Stream.of(path.split(File.pathSeparator))
        .map(folder -> new File(folder, program))
        .filter(file -> !path.isEmpty() && file.isFile() && file.canExecute())
        .map(File::getAbsolutePath)
        .findFirst()
        .orElse(program);
  }

  static void setEnv(ProcessBuilder builder, Map<String, String> env) {
    env.forEach(
        (variable, value) -> {
          // The JDK's own refusal would quote the value.
          if (value.indexOf(0) >= 0) {
            throw Failures.invalid("The value of " + variable + " holds a NUL character");
          }
          builder.environment().put(variable, value);
        });
  }

  @Override
  public Process start() throws CannotStart {
    try {
      if (!files.workspace().isEmpty()) {
        writeFiles();
      }
      // The JDK closes a process's pipe when it exits, though its children may still write to it.
      List<Process> pipeline =
          ProcessBuilder.startPipeline(
              new File(CAT).canExecute()
                  ? List.of(builder, new ProcessBuilder(CAT))
                  : List.of(builder));
      Process process = pipeline.get(0);
      relay = pipeline.get(pipeline.size() - 1);
      members.add(process.toHandle());
      process.getOutputStream().close();
      return process;
    } catch (IOException e) {
      throw new CannotStart(Cause.CONFIGURATION, String.valueOf(e.getMessage()));
    }
  }

  /**
   * Gives the run a folder of its own in place of {@code /app}, for its working directory and its
   * program.
   */
  private void writeFiles() throws IOException, CannotStart {
    files.create();
    builder.directory(new File(files.onThisMachine(spec.workingDirectory().orElse(Code.PATH))));
    builder.command().set(0, files.onThisMachine(builder.command().get(0)));
  }

  @Override
  public InputStream output(Process started) {
    return requireNonNullElse(relay, started).getInputStream();
  }

  /**
   * Reads the process table once: {@link ProcessHandle#descendants} would read it for each member.
   */
  private List<ProcessHandle> living() {
    Map<Long, List<ProcessHandle>> children = new HashMap<>();
    for (ProcessHandle process : ProcessHandle.allProcesses().toList()) {
      process
          .parent()
          .ifPresent(
              parent ->
                  children.computeIfAbsent(parent.pid(), pid -> new ArrayList<>()).add(process));
      if (!members.contains(process)
          && procFile(process, "environ").contains(TREE_ENV + "=" + name)) {
        members.add(process);
      }
    }
    members.removeIf(process -> !process.isAlive());
    for (Deque<ProcessHandle> parents = new ArrayDeque<>(members); !parents.isEmpty(); ) {
      for (ProcessHandle child : children.getOrDefault(parents.remove().pid(), List.of())) {
        if (members.add(child)) {
          parents.add(child);
        }
      }
    }
    // To the JDK a zombie is alive, and an orphaned one may never be reaped.
    members.removeIf(process -> procFile(process, "stat").contains(") Z "));
    return List.copyOf(members);
  }

  private static String procFile(ProcessHandle process, String file) {
    try {
      return Files.readString(Path.of("/proc", Long.toString(process.pid()), file), ISO_8859_1);
    } catch (IOException e) {
      return "";
    }
  }

  @Override
  public void signal(boolean kill) {
    living().forEach(kill ? ProcessHandle::destroyForcibly : ProcessHandle::destroy);
  }

  @Override
  public boolean isAlive() {
    return !living().isEmpty();
  }

  @Override
  public RunStatus.Builder explain(int exitCode) {
    return RunReporter.exited("The process " + builder.command().get(0), exitCode);
  }

  @Override
  public void remove() {
    signal(true);
    files.remove();
  }
}
