package com.example.orchestrator;

import dev.launch.Cause;
import dev.launch.LogLine;
import dev.launch.LogOptions;
import dev.launch.RunSpec;
import dev.launch.RunState;
import dev.launch.RunStatus;
import dev.launch.Runner;
import dev.launch.spi.RunBackend;
import dev.launch.spi.RunHandle;
import dev.launch.spi.RunLog;
import dev.launch.spi.RunReporter;
import java.io.IOException;
import java.time.Duration;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** A runner of our own: a command runs as a process that sees none of this JVM's environment. */
public final class SandboxBackend implements RunBackend {
  private final Set<Process> processes = ConcurrentHashMap.newKeySet();

  private SandboxBackend() {}

  public static Runner runner() {
    return RunBackend.runner(
        "sandbox",
        Set.of("command", "env", "secretEnv", "timeLimit", "terminationGracePeriod"),
        new SandboxBackend());
  }

  @Override
  public RunHandle submit(RunSpec spec, RunReporter reporter) {
    Run run = new Run(spec, reporter);
    ProcessBuilder builder = new ProcessBuilder(spec.command()).redirectErrorStream(true);
    builder.environment().keySet().retainAll(Set.of("PATH"));
    builder.environment().putAll(spec.env());
    builder.environment().putAll(spec.secretEnv());
    try {
      run.follow(builder.start());
    } catch (IOException e) {
      run.end(
          RunStatus.builder(RunState.FAILED).cause(Cause.CONFIGURATION).message(e.getMessage()));
    }
    return run;
  }

  @Override
  public void close() {
    processes.forEach(process -> signal(process, ProcessHandle::destroyForcibly));
  }

  private static void signal(Process process, Consumer<ProcessHandle> signal) {
    Stream.concat(Stream.of(process.toHandle()), process.descendants()).toList().forEach(signal);
  }

  private final class Run implements RunHandle {
    private final RunSpec spec;
    private final RunReporter reporter;
    private final RunLog log;
    private final AtomicReference<RunStatus.Builder> stoppedAs = new AtomicReference<>();
    private volatile Process process;

    Run(RunSpec spec, RunReporter reporter) {
      this.spec = spec;
      this.reporter = reporter;
      log = RunLog.inMemory(reporter.id());
    }

    void follow(Process started) {
      process = started;
      processes.add(started);
      reporter.report(RunStatus.of(RunState.RUNNING));
      spec.timeLimit()
          .ifPresent(
              limit ->
                  after(
                      limit,
                      () ->
                          stop(
                              RunStatus.builder(RunState.FAILED).cause(Cause.DEADLINE_EXCEEDED),
                              Duration.ZERO)));
      new Thread(
              () -> {
                try {
                  log.appendAll(started.getInputStream());
                } catch (IOException e) {
                  log.append("The rest of the output is lost: " + e);
                }
                int code = started.onExit().join().exitValue();
                processes.remove(started);
                end(
                    Objects.requireNonNullElse(
                            stoppedAs.get(), RunReporter.exited("The command", code))
                        .logTail(code == 0 ? "" : log.tail(spec.secretEnv().values())));
              })
          .start();
    }

    void end(RunStatus.Builder status) {
      reporter.report(status.build());
      log.end();
    }

    private void stop(RunStatus.Builder status, Duration gracePeriod) {
      stoppedAs.compareAndSet(null, status);
      reporter.report(RunStatus.of(RunState.STOPPING));
      signal(process, ProcessHandle::destroy);
      after(gracePeriod, () -> signal(process, ProcessHandle::destroyForcibly));
    }

    private void after(Duration delay, Runnable task) {
      CompletableFuture.delayedExecutor(delay.toSeconds(), TimeUnit.SECONDS)
          .execute(
              () -> {
                if (process.isAlive()) {
                  task.run();
                }
              });
    }

    @Override
    public void cancel(String reason, Duration gracePeriod) {
      stop(RunReporter.cancelled(reason), gracePeriod);
    }

    @Override
    public void delete() {
      log.delete();
    }

    @Override
    public Stream<LogLine> logs(LogOptions options, boolean follow) {
      return log.read(options, follow);
    }
  }
}
