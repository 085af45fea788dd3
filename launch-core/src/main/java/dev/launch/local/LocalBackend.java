package dev.launch.local;

import static java.util.concurrent.TimeUnit.SECONDS;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.launch.LaunchException;
import dev.launch.RunSpec;
import dev.launch.internal.util.Hashes;
import dev.launch.internal.util.Timer;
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
  private final BiFunction<String, RunSpec, Program> programs;
  private final Timer timer = new Timer("local-timer");

  /** Runs that have a program or a log. A deleted one must still be killed at close. */
  private final Set<SupervisedRun> runs = ConcurrentHashMap.newKeySet();

  @GuardedBy("this")
  private @Nullable Path logs;

  LocalBackend(BiFunction<String, RunSpec, Program> programs) {
    this.programs = programs;
  }

  @Override
  public RunHandle submit(RunSpec spec, RunReporter reporter) {
    String name = "launch-" + Hashes.random(12);
    Program program = programs.apply(name, spec);
    SupervisedRun run =
        new SupervisedRun(
            reporter,
            spec,
            name,
            RunLog.inFile(name, logFolder().resolve(name)),
            program,
            runs::remove);
    runs.add(run);
    run.begin(timer);
    return run;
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
