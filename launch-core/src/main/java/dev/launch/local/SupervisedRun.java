package dev.launch.local;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.launch.Cause;
import dev.launch.LogLine;
import dev.launch.LogOptions;
import dev.launch.PodSummary;
import dev.launch.RunSpec;
import dev.launch.RunState;
import dev.launch.RunStatus;
import dev.launch.internal.concurrent.Durations;
import dev.launch.internal.concurrent.Threads;
import dev.launch.internal.concurrent.Timer;
import dev.launch.internal.errors.Failures;
import dev.launch.internal.files.RunFolders;
import dev.launch.internal.spec.SpecWarnings;
import dev.launch.spi.RunHandle;
import dev.launch.spi.RunLog;
import dev.launch.spi.RunReporter;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A local run. One thread sees its program from start to end, and one copies its output. */
final class SupervisedRun implements RunHandle {
  private static final Logger logger = LoggerFactory.getLogger(SupervisedRun.class);
  private static final long TICK_MILLIS = 50;

  private final RunReporter reporter;
  private final RunSpec spec;
  private final RunLog log;
  private final Program program;
  private final String name;
  private final Thread supervisor;
  private final Object stopping = new Object();
  private final Consumer<SupervisedRun> onGone;
  private final List<Future<?>> alarms = new CopyOnWriteArrayList<>();
  private volatile List<String> warnings;

  /** Whether a signal has been sent. Only the supervisor uses this. */
  private boolean asked;

  @GuardedBy("stopping")
  private RunStatus.@Nullable Builder imposed;

  /** When to send KILL, once {@link #imposed} is set. */
  @GuardedBy("stopping")
  private long killAt;

  @GuardedBy("stopping")
  private boolean starting = true;

  @GuardedBy("stopping")
  private boolean exited;

  @GuardedBy("stopping")
  private boolean removed;

  @GuardedBy("stopping")
  private boolean deleted;

  /** {@code onGone} is called once nothing is left of the program or its log. */
  SupervisedRun(
      RunReporter reporter,
      Workspace workspace,
      String name,
      RunLog log,
      Program program,
      Consumer<SupervisedRun> onGone) {
    this.reporter = reporter;
    spec = workspace.spec;
    this.name = name;
    this.log = log;
    this.program = program;
    this.onGone = onGone;
    warnings = SpecWarnings.of(spec);
    RunFolders.warnings(spec, workspace.folders).forEach(this::warn);
    supervisor = Threads.named("run").newThread(this::supervise);
  }

  /** Starts the program, and the clocks of its start timeout and time limit. */
  void begin(Timer timer) {
    report(RunStatus.builder(RunState.STARTING));
    synchronized (stopping) {
      if (!spec.hasNoStartTimeout()) {
        alarms.add(
            timer.schedule(
                millis(spec.startTimeout().orElse(Duration.ofMinutes(30))), this::giveUpStarting));
      }
      spec.timeLimit()
          .ifPresent(
              limit ->
                  alarms.add(
                      timer.schedule(
                          millis(limit),
                          () ->
                              stop(
                                  RunStatus.builder(RunState.FAILED)
                                      .cause(Cause.DEADLINE_EXCEEDED)
                                      .message("The time limit of " + limit + " has passed"),
                                  Durations.bounded(
                                      spec.terminationGracePeriod()
                                          .orElse(Duration.ofSeconds(30)))))));
      supervisor.start();
    }
  }

  private static long millis(Duration duration) {
    return Durations.bounded(duration).toMillis();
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
  public void cancel(String reason, Duration gracePeriod) {
    stop(RunReporter.cancelled(reason), gracePeriod);
  }

  @Override
  public Stream<LogLine> logs(LogOptions options, boolean follow) {
    return log.read(options, follow);
  }

  @Override
  public Optional<LogLine> unfinishedLine() {
    return log.unfinishedLine();
  }

  @Override
  public void delete() {
    log.delete();
    synchronized (stopping) {
      deleted = true;
      if (removed) {
        onGone.accept(this);
      }
    }
  }

  /** The log stays until the runner is closed, for whoever still holds the run. */
  @Override
  public void cleanUp() {}

  private void stop(RunStatus.Builder verdict, Duration grace) {
    synchronized (stopping) {
      long at = System.nanoTime() + grace.toNanos();
      killAt = imposed == null || at - killAt < 0 ? at : killAt;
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
      logger.warn("Cannot remove what is left of run '{}'", reporter.id(), e);
    }
    verdict.pods(
        List.of(
            PodSummary.builder(name, Objects.equals(exitCode, 0) ? "Succeeded" : "Failed")
                .exitCode(exitCode)
                .build()));
    try {
      if (verdict.build().state() == RunState.FAILED) {
        verdict.logTail(log.tail(spec.secretEnv().values()));
      }
    } catch (RuntimeException | Error e) {
      logger.warn("Cannot read the last output of run '{}'", reporter.id(), e);
    }
    report(verdict);
    log.end();
    alarms.forEach(alarm -> alarm.cancel(false));
    synchronized (stopping) {
      removed = true;
      if (deleted) {
        onGone.accept(this);
      }
    }
  }

  private void report(RunStatus.Builder status) {
    reporter.report(status.warnings(warnings).build());
  }

  @GuardedBy("stopping")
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
    Process carrier = process;
    Thread copier = await(carrier);
    for (Optional<Process> next = program.reattach(); next.isPresent(); next = program.reattach()) {
      warn("Its output was cut off for a moment, so lines may be missing");
      copier.join(10_000);
      carrier = next.get();
      copier = await(carrier);
    }
    synchronized (stopping) {
      exited = true;
    }
    // As in a container, nothing outlives the main process.
    while (program.isAlive()) {
      program.signal(true);
    }
    copier.join(10_000);
    return program.exitCode(carrier.exitValue());
  }

  /**
   * Waits for the process that carries the output, and sends the signals that are due. Returns the
   * thread that copies the output.
   */
  private Thread await(Process process) throws InterruptedException {
    Thread copier = Threads.start("run-output", () -> copy(program.output(process)));
    while (!process.waitFor(TICK_MILLIS, MILLISECONDS) || (asked && program.isAlive())) {
      boolean stop;
      boolean kill;
      synchronized (stopping) {
        stop = imposed != null;
        kill = stop && System.nanoTime() - killAt >= 0;
      }
      if (kill || (stop && !asked)) {
        program.signal(kill);
        asked = true;
      }
      if (!process.isAlive()) {
        MILLISECONDS.sleep(TICK_MILLIS);
      }
    }
    return copier;
  }

  private void warn(String warning) {
    warnings = Stream.concat(warnings.stream(), Stream.of(warning)).distinct().toList();
  }

  private void copy(InputStream output) {
    try (output) {
      try {
        log.appendAll(output);
      } catch (UncheckedIOException | OutOfMemoryError e) {
        // The program would die of a closed pipe, so the rest is read and dropped.
        logger.warn("The further output of run '{}' is lost", reporter.id(), e);
        warn("Some of its output is lost: " + e);
        output.transferTo(OutputStream.nullOutputStream());
      }
    } catch (IOException e) {
      logger.warn("Cannot read the output of run '{}'", reporter.id(), e);
    }
  }

  void awaitSupervisor(Duration limit) {
    Threads.join(supervisor, limit);
  }

  @Override
  public void setSuspended(boolean suspended) {
    throw Failures.unsupported("A local run cannot be suspended or resumed");
  }
}
