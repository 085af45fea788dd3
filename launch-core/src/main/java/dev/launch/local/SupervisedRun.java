package dev.launch.local;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.launch.Cause;
import dev.launch.PodSummary;
import dev.launch.RunSpec;
import dev.launch.RunState;
import dev.launch.RunStatus;
import dev.launch.internal.format.Settings;
import dev.launch.internal.logs.LineReader;
import dev.launch.internal.logs.LocalLog;
import dev.launch.internal.logs.LogTails;
import dev.launch.internal.run.LocalRun;
import dev.launch.internal.run.LocalRuns;
import dev.launch.internal.run.SpecWarnings;
import dev.launch.internal.util.Durations;
import dev.launch.internal.util.Failures;
import dev.launch.internal.util.Threads;
import dev.launch.internal.util.Timer;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A local run. One thread sees its program from start to end, and one copies its output. */
final class SupervisedRun extends LocalRun {
  private static final Logger logger = LoggerFactory.getLogger(SupervisedRun.class);
  private static final long TICK_MILLIS = 50;

  private final Program program;
  private final String name;
  private final Thread supervisor;
  private final Object stopping = new Object();
  private RunStatus.@Nullable Builder imposed;
  private long killAt;
  private boolean starting = true;
  private boolean exited;
  private volatile List<String> warnings;
  private Runnable onEnd = () -> {};

  SupervisedRun(
      LocalRuns<SupervisedRun> runs,
      String id,
      RunSpec spec,
      String name,
      Path logFile,
      Program program) {
    super(runs, id, spec, new LocalLog(name, logFile));
    this.program = program;
    this.name = name;
    warnings = SpecWarnings.of(spec);
    supervisor = Threads.named("run").newThread(this::supervise);
  }

  /** Starts the program, and calls {@code whenEnded} once nothing is left of it. */
  SupervisedRun begin(Timer timer, Runnable whenEnded) {
    onEnd = whenEnded;
    report(RunStatus.builder(RunState.STARTING));
    Duration timeout = requireNonNullElse(Settings.of(spec).startTimeout, Duration.ofMinutes(30));
    supervisor.start();
    List<Future<?>> alarms = new ArrayList<>();
    if (!timeout.isZero()) {
      alarms.add(timer.schedule(Durations.bounded(timeout).toMillis(), this::giveUpStarting));
    }
    spec.timeLimit()
        .ifPresent(
            limit ->
                alarms.add(
                    timer.schedule(
                        Durations.bounded(limit).toMillis(),
                        () ->
                            stop(
                                RunStatus.builder(RunState.FAILED)
                                    .cause(Cause.DEADLINE_EXCEEDED)
                                    .message("The time limit of " + limit + " has passed"),
                                gracePeriod()))));
    Future<?> unused =
        completion()
            .whenComplete((status, failure) -> alarms.forEach(alarm -> alarm.cancel(false)));
    return this;
  }

  private void giveUpStarting() {
    synchronized (stopping) {
      if (starting) {
        stop(
            RunStatus.builder(RunState.FAILED)
                .cause(Cause.START_TIMEOUT)
                .message("Did not start in time"),
            Duration.ZERO);
      }
    }
  }

  @Override
  protected void requestCancel(String reason, @Nullable Duration gracePeriod) {
    stop(cancelled(reason), requireNonNullElse(gracePeriod, gracePeriod()));
  }

  private void stop(RunStatus.Builder verdict, Duration grace) {
    synchronized (stopping) {
      long at = System.nanoTime() + grace.toNanos();
      killAt = killAt == 0 || at - killAt < 0 ? at : killAt;
      if (imposed == null && !exited) {
        imposed = verdict;
        report(RunStatus.builder(RunState.STOPPING));
        if (starting) {
          supervisor.interrupt();
        }
      }
    }
  }

  private void supervise() {
    RunStatus.Builder own;
    Integer exitCode = null;
    try {
      exitCode = run(program.start());
      own = program.explain(exitCode);
    } catch (Program.CannotStart e) {
      own = RunStatus.builder(RunState.FAILED).cause(e.why).message(String.valueOf(e.getMessage()));
    } catch (InterruptedException | RuntimeException | Error e) {
      own = RunStatus.builder(RunState.FAILED).cause(Cause.UNKNOWN).message(e.toString());
    }
    RunStatus.Builder verdict;
    synchronized (stopping) {
      leaveStarting();
      exited = true;
      verdict = requireNonNullElse(imposed, own);
    }
    try {
      program.remove();
    } catch (InterruptedException | RuntimeException | Error e) {
      logger.warn("Cannot remove what is left of run '{}'", id(), e);
    }
    verdict.pods(
        List.of(
            PodSummary.builder(name, Objects.equals(exitCode, 0) ? "Succeeded" : "Failed")
                .exitCode(exitCode)
                .build()));
    try {
      if (verdict.build().state() == RunState.FAILED) {
        verdict.logTail(LogTails.read(this, Settings.of(spec).secretEnv.values()));
      }
    } catch (RuntimeException | Error e) {
      logger.warn("Cannot read the last output of run '{}'", id(), e);
    }
    try {
      report(verdict);
    } finally {
      onEnd.run();
    }
  }

  private void report(RunStatus.Builder status) {
    report(status.warnings(warnings).build());
  }

  private void leaveStarting() {
    starting = false;
    Thread.interrupted(); // meant only to break off the start
  }

  private int run(Process process) throws InterruptedException {
    synchronized (stopping) {
      leaveStarting();
      if (imposed == null) {
        report(
            RunStatus.builder(RunState.RUNNING)
                .pods(List.of(PodSummary.builder(name, "Running").running(true).build())));
      }
    }
    Thread copier = Threads.start("run-output", () -> copy(program.output(process)));
    boolean asked = false;
    while (!process.waitFor(TICK_MILLIS, MILLISECONDS) || (asked && program.isAlive())) {
      long deadline;
      synchronized (stopping) {
        deadline = killAt;
      }
      boolean kill = deadline != 0 && System.nanoTime() - deadline >= 0;
      if (kill || (deadline != 0 && !asked)) {
        program.signal(kill);
        asked = true;
      }
      if (!process.isAlive()) {
        MILLISECONDS.sleep(TICK_MILLIS);
      }
    }
    synchronized (stopping) {
      exited = true;
    }
    // As in a container, nothing outlives the main process.
    while (program.isAlive()) {
      program.signal(true);
    }
    copier.join(10_000);
    return process.exitValue();
  }

  private void copy(InputStream output) {
    try (output) {
      try {
        copyLines(output);
      } catch (UncheckedIOException | OutOfMemoryError e) {
        // The program would die of a closed pipe, so the rest is read and dropped.
        logger.warn("The further output of run '{}' is lost", id(), e);
        warnings =
            Stream.concat(warnings.stream(), Stream.of("Some of its output is lost: " + e))
                .toList();
        output.transferTo(OutputStream.nullOutputStream());
      }
    } catch (IOException e) {
      logger.warn("Cannot read the output of run '{}'", id(), e);
    }
  }

  private void copyLines(InputStream output) throws IOException {
    LineReader lines = new LineReader(output);
    for (String line = lines.next(); line != null; line = lines.next()) {
      log.append(line);
    }
    String rest = lines.rest();
    if (!rest.isEmpty()) {
      log.append(rest);
    }
  }

  void awaitSupervisor(Duration limit) {
    Threads.join(supervisor, limit);
  }

  void deleteLog() {
    log.delete();
  }

  @Override
  protected void setSuspended(boolean suspended) {
    throw Failures.unsupported("A local run cannot be suspended or resumed");
  }
}
