package dev.launch.local;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.launch.Cause;
import dev.launch.Code;
import dev.launch.RunSpec;
import dev.launch.RunState;
import dev.launch.RunStatus;
import dev.launch.internal.errors.Failures;
import dev.launch.internal.files.RunFolders.Folder;
import dev.launch.internal.logs.LogTails;
import dev.launch.internal.os.Command;
import dev.launch.internal.os.Command.Result;
import dev.launch.internal.spec.Quantities;
import dev.launch.internal.spec.TrainingEnv;
import dev.launch.spi.RunReporter;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A container, driven through its engine's command line. */
final class Container implements Program {
  record Engine(List<String> command, boolean podman, boolean limitsResources) {}

  private static final int ENGINE_TRIES = 10;

  /** For a run with no memory limit. It is only a cap: nothing is taken until it is used. */
  private static final String SHARED_MEMORY = "64Gi";

  private final Engine engine;
  private final String name;
  private final String image;
  private final RunSpec spec;
  private final ProcessBuilder create;
  private @Nullable File scratch;
  private final Workspace workspace;

  /** The folders of this machine that the container may write to. */
  private final List<Path> writable = new ArrayList<>();

  Container(Engine engine, String name, Workspace workspace) {
    this.workspace = workspace;
    spec = workspace.spec;
    this.engine = engine;
    this.name = name;
    image = spec.image().orElseThrow(() -> Failures.invalid("A container needs an image"));
    List<String> arguments = new ArrayList<>(List.of("create", "--name=" + name));
    Map<String, String> env =
        workspace.defaultEnv(engine.limitsResources() ? TrainingEnv.gpus(spec.resources()) : 0);
    env.keySet().removeAll(spec.secretEnv().keySet());
    env.putAll(spec.env());
    env.forEach((variable, value) -> arguments.add("--env=" + variable + "=" + value));
    // Given only a name, the engine takes the value from its own environment.
    spec.secretEnv().keySet().forEach(variable -> arguments.add("--env=" + variable));
    spec.labels().forEach((key, value) -> arguments.add("--label=" + key + "=" + value));
    if (engine.limitsResources()) {
      spec.resources()
          .forEach(
              (resource, quantity) ->
                  arguments.addAll(limit(resource, Quantities.parse(quantity))));
    }
    String sharedMemory =
        spec.sharedMemory().orElse(spec.resources().getOrDefault("memory", SHARED_MEMORY));
    arguments.add("--shm-size=" + Quantities.parse(sharedMemory).toBigInteger());
    workspace.workingDirectory().ifPresent(folder -> arguments.add("--workdir=" + folder));
    spec.command().stream().limit(1).forEach(program -> arguments.add("--entrypoint=" + program));
    arguments.addAll(List.of("--", image));
    Stream.concat(spec.command().stream().skip(1), spec.args().stream()).forEach(arguments::add);
    create = command(arguments.toArray(String[]::new));
    ProcessTree.setEnv(create, spec.secretEnv());
  }

  private List<String> limit(String resource, BigDecimal amount) {
    return switch (resource) {
      case "cpu" -> List.of("--cpus=" + amount.toPlainString());
      case "memory" ->
          List.of("--memory=" + amount.toBigInteger(), "--memory-swap=" + amount.toBigInteger());
      case "nvidia.com/gpu" ->
          engine.podman() || amount.signum() == 0
              ? IntStream.range(0, amount.intValue())
                  .mapToObj(index -> "--device=nvidia.com/gpu=" + index)
                  .toList()
              : List.of("--gpus=" + amount.intValue());
      default ->
          throw Failures.unsupported("A local container cannot honour the resource " + resource);
    };
  }

  private ProcessBuilder command(String... arguments) {
    return new ProcessBuilder(
            new ArrayList<>(
                Stream.concat(engine.command().stream(), Stream.of(arguments)).toList()))
        .redirectErrorStream(true);
  }

  /** Runs an engine command. One that cannot be started gives the exit code -1. */
  private static Result call(ProcessBuilder command) throws InterruptedException {
    try {
      Result result = Command.run(command);
      return new Result(result.exitCode(), LogTails.cut(result.output()), "");
    } catch (IOException e) {
      return new Result(-1, String.valueOf(e.getMessage()), "");
    }
  }

  @Override
  public Process start() throws CannotStart, InterruptedException {
    if (call(command("image", "inspect", "--format={{.Id}}", "--", image)).exitCode() != 0) {
      require(
          call(command("version")), Cause.CONFIGURATION, "The container engine does not answer");
      require(
          call(command("pull", "--quiet", "--", image)), Cause.IMAGE_PULL, "Cannot pull " + image);
    }
    if (!workspace.isEmpty()) {
      mountFiles();
    }
    require(call(create), Cause.CONFIGURATION, "Cannot create the container");
    try {
      // Some versions of podman leave their only sign of an OOM kill as a file in this folder.
      scratch = Files.createTempDirectory("launch-container").toFile();
      Process attached =
          command("start", "--attach", name).directory(engine.podman() ? scratch : null).start();
      // Until the engine has started the container, it would refuse a signal for it.
      while (!attached.waitFor(20, MILLISECONDS)) {
        if (!inspect("Status").output().matches("(?s).*state: (created|configured|initialized)")) {
          break;
        }
      }
      return attached;
    } catch (IOException e) {
      throw new CannotStart(Cause.CONFIGURATION, String.valueOf(e.getMessage()));
    }
  }

  /** Mounts them as Kubernetes does. The image's user is not known, so any user may write. */
  private void mountFiles() throws CannotStart {
    try {
      workspace.create();
      if (spec.code().isPresent()) {
        for (Path path : Workspace.tree(workspace.pathOf(Code.PATH))) {
          Workspace.setMode(path, "rwxrwxrwx");
        }
        mount(workspace.pathOf(Code.PATH), Code.PATH, false);
      }
      workspace.files.mounted().keySet().forEach(path -> mount(workspace.pathOf(path), path, true));
      for (Folder folder : workspace.folders) {
        if (!folder.isInput()) {
          Workspace.setMode(workspace.whereKept(folder), "rwxrwxrwx");
        }
        mount(workspace.whereKept(folder), folder.path(), folder.isInput());
      }
    } catch (IOException e) {
      throw new CannotStart(Cause.CONFIGURATION, "Cannot prepare the run's folders: " + e);
    }
  }

  private void mount(Path source, String target, boolean readOnly) {
    create.command().add(engine.command().size() + 1, mountOption(source, target, readOnly));
    if (!readOnly) {
      writable.add(source);
    }
  }

  /** The option is a line of CSV, so quotes keep a comma in a path from starting another field. */
  private static String mountOption(Path source, String target, boolean readOnly) {
    return "--mount=type=bind,%s\"source=%s\",\"target=%s\""
        .formatted(
            readOnly ? "readonly," : "",
            source.toString().replace("\"", "\"\""),
            target.replace("\"", "\"\""));
  }

  /**
   * Lets this JVM read and delete what the container wrote as another user, such as root. Only
   * another container can change those files' modes.
   */
  private void openUp(Path folder) throws InterruptedException {
    if (!isAllOurs(folder)) {
      call(
          command(
              "run",
              "--rm",
              "--user=0",
              mountOption(folder, "/written", false),
              "--entrypoint=chmod",
              "--",
              image,
              "-R",
              "a+rwX",
              "/written"));
    }
  }

  private static boolean isAllOurs(Path folder) {
    try {
      for (Path path : Workspace.tree(folder)) {
        if (!Files.isReadable(path) || (Files.isDirectory(path) && !Files.isWritable(path))) {
          return false;
        }
      }
      return true;
    } catch (IOException | UncheckedIOException e) {
      return false;
    }
  }

  private static void require(Result result, Cause cause, String what) throws CannotStart {
    if (result.exitCode() != 0) {
      throw new CannotStart(cause, what + ": " + result.output());
    }
  }

  @Override
  public void signal(boolean kill) throws InterruptedException {
    call(command("kill", "--signal=" + (kill ? "KILL" : "TERM"), name));
  }

  /** Returns false, since it is asked only once the container has ended. */
  @Override
  public boolean isAlive() {
    return false;
  }

  private Result inspect(String field) throws InterruptedException {
    return call(command("inspect", "--format=state: {{.State." + field + "}}", name));
  }

  /**
   * The attached command also ends if it is killed, or if the engine is restarted while its
   * containers go on.
   */
  @Override
  public Optional<Process> reattach() throws InterruptedException {
    Result running = inspect("Running");
    for (int tries = 0; running.exitCode() != 0 && tries < ENGINE_TRIES; tries++) {
      SECONDS.sleep(1);
      running = inspect("Running");
    }
    if (running.exitCode() != 0) {
      throw new IllegalStateException(
          "The container engine does not say how the container ended: " + running.output());
    }
    try {
      return running.output().endsWith("state: true")
          ? Optional.of(command("attach", "--no-stdin", "--sig-proxy=false", name).start())
          : Optional.empty();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** The attached command has exit codes of its own, so the engine is asked. */
  @Override
  public int exitCode(int ofProcess) throws InterruptedException {
    Matcher code = Pattern.compile("state: (\\d{1,3})$").matcher(inspect("ExitCode").output());
    return code.find() && !inspect("Status").output().endsWith("state: created")
        ? Integer.parseInt(code.group(1))
        : ofProcess;
  }

  @Override
  public RunStatus.Builder explain(int exitCode) throws InterruptedException {
    String state =
        call(command("inspect", "--format=state: {{.State.OOMKilled}} {{.State.Status}}", name))
            .output();
    RunStatus.Builder status = RunReporter.exited("The container", exitCode);
    if (state.contains("state: true") || (scratch != null && new File(scratch, "oom").exists())) {
      // Also with exit code 0, which is what a shell gives for "train | tee log".
      return status
          .state(RunState.FAILED)
          .cause(Cause.OUT_OF_MEMORY)
          .message(
              "The container ran out of memory (limit "
                  + spec.resources().getOrDefault("memory", "none")
                  + ")");
    }
    if (state.endsWith(" created")) {
      return status
          .cause(Cause.CONFIGURATION)
          .message("The container could not be started with the command " + spec.command());
    }
    return status;
  }

  @Override
  public void remove() throws InterruptedException {
    call(command("rm", "--force", "--volumes", name));
    for (Path folder : writable) {
      openUp(folder);
    }
    workspace.close();
    if (scratch != null) {
      new File(scratch, "oom").delete();
      scratch.delete();
    }
  }
}
