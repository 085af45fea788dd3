package dev.launch.local;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.launch.LaunchException;
import dev.launch.RunMonitor;
import dev.launch.RunRef;
import dev.launch.RunSpec;
import dev.launch.Runner;
import dev.launch.SubmittedRun;
import dev.launch.internal.run.LocalRuns;
import dev.launch.internal.util.Failures;
import dev.launch.internal.util.Hashes;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** All that the process runner and the container runner share. */
abstract class LocalRunner implements Runner {
  private static final Set<String> ALWAYS_HONOURED =
      Set.of(
          "id",
          "name",
          "command",
          "args",
          "workingDirectory",
          "env",
          "secretEnv",
          "label",
          "terminationGracePeriod",
          "startTimeout",
          "timeLimit",
          "cleanUp");

  private final LocalRuns<SupervisedRun> runs = new LocalRuns<>();

  /**
   * Runs whose program may be alive. A deleted one is no longer in {@code runs}, and must still be
   * killed at close.
   */
  private final Set<SupervisedRun> supervised = ConcurrentHashMap.newKeySet();

  private final String subject;
  private final Set<String> accepted = new HashSet<>(ALWAYS_HONOURED);
  private final BiFunction<String, RunSpec, Program> programs;
  private @Nullable Path logs;

  LocalRunner(
      String subject, Set<String> alsoAccepted, BiFunction<String, RunSpec, Program> programs) {
    this.subject = subject;
    this.programs = programs;
    accepted.addAll(alsoAccepted);
  }

  @Override
  public SubmittedRun submit(RunSpec spec) {
    List<String> refused =
        spec.settingsInUse().stream().filter(setting -> !accepted.contains(setting)).toList();
    if (!refused.isEmpty()) {
      throw Failures.unsupported(
          subject
              + " cannot honour "
              + String.join(", ", refused)
              + ". To run without, name it in the builder's ignoring(...)");
    }
    return runs.submit(
        spec,
        id -> {
          String name = "launch-" + Hashes.random(12);
          Program program = programs.apply(name, spec);
          SupervisedRun run =
              new SupervisedRun(runs, id, spec, name, logFolder().resolve(name), program);
          supervised.add(run);
          return run.begin(runs.timer(), () -> supervised.remove(run));
        });
  }

  private synchronized Path logFolder() {
    try {
      logs = logs != null ? logs : Files.createTempDirectory("launch-logs");
      return logs;
    } catch (IOException e) {
      throw new LaunchException(
          LaunchException.Reason.UNAVAILABLE, "Cannot make a folder for logs", e);
    }
  }

  @Override
  public Optional<SubmittedRun> attach(String id) {
    return runs.find(id).map(run -> run);
  }

  @Override
  public Optional<SubmittedRun> attach(RunRef ref) {
    return runs.attach(ref);
  }

  @Override
  public RunMonitor monitor() {
    return runs;
  }

  @Override
  public void close() {
    // Waiters are released first: the kill that follows is no verdict on their runs.
    runs.close();
    List<SupervisedRun> listed = runs.all(); // waits for a submit that is under way
    supervised.forEach(run -> run.requestCancel("The runner was closed", Duration.ZERO));
    long deadline = System.nanoTime() + SECONDS.toNanos(10);
    supervised.forEach(run -> run.awaitSupervisor(Duration.ofNanos(deadline - System.nanoTime())));
    listed.forEach(SupervisedRun::deleteLog);
    synchronized (this) {
      if (logs != null) {
        Stream.of(requireNonNullElse(logs.toFile().listFiles(), new File[0])).forEach(File::delete);
        logs.toFile().delete();
      }
    }
  }
}
