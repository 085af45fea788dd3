package dev.launch.local;

import static java.util.concurrent.TimeUnit.SECONDS;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.launch.LaunchException;
import dev.launch.RunFiles;
import dev.launch.RunSpec;
import dev.launch.internal.concurrent.Timer;
import dev.launch.internal.errors.Failures;
import dev.launch.internal.files.LocalFolders;
import dev.launch.internal.text.Hashes;
import dev.launch.spi.RunBackend;
import dev.launch.spi.RunHandle;
import dev.launch.spi.RunLog;
import dev.launch.spi.RunReporter;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/** Starts the programs of a process or container runner, and ends them when it is closed. */
final class LocalBackend implements RunBackend {
  private final BiFunction<String, Workspace, Program> programs;
  private final @Nullable LocalFolders folders;
  private final Timer timer = new Timer("local-timer");

  /** Runs that have a program or a log. A deleted one must still be killed at close. */
  private final Set<SupervisedRun> runs = ConcurrentHashMap.newKeySet();

  @GuardedBy("this")
  private @Nullable Path logs;

  LocalBackend(BiFunction<String, Workspace, Program> programs, @Nullable LocalFolders folders) {
    this.folders = folders;
    this.programs = programs;
  }

  @Override
  public RunHandle submit(RunSpec spec, RunReporter reporter) {
    String name = "launch-" + Hashes.random(12);
    Workspace workspace = new Workspace(spec, reporter.id(), folders);
    Program program = programs.apply(name, workspace);
    SupervisedRun run =
        new SupervisedRun(
            reporter,
            workspace,
            name,
            RunLog.inFile(name, logFolder().resolve(name)),
            program,
            runs::remove);
    runs.add(run);
    run.begin(timer);
    return run;
  }

  @Override
  public RunFiles files(String id, String path) {
    if (folders == null) {
      throw noFilesFolder();
    }
    return folders.files(id, path);
  }

  static LaunchException noFilesFolder() {
    return Failures.unsupported(
        "outputFolder and inputFolder need a place for the files. Add filesFolder(path) to the runner's builder");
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
  public void close() {
    timer.close();
    runs.forEach(run -> run.cancel("The runner was closed", Duration.ZERO));
    long deadline = System.nanoTime() + SECONDS.toNanos(10);
    runs.forEach(run -> run.awaitSupervisor(Duration.ofNanos(deadline - System.nanoTime())));
    runs.forEach(SupervisedRun::delete);
    synchronized (this) {
      if (logs != null) {
        logs.toFile().delete();
      }
    }
  }
}
