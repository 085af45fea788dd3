package dev.launch.testing;

import dev.launch.LogLine;
import dev.launch.LogOptions;
import dev.launch.RunSpec;
import dev.launch.RunState;
import dev.launch.RunStatus;
import dev.launch.spi.ForwardingRun;
import dev.launch.spi.RunHandle;
import dev.launch.spi.RunLog;
import dev.launch.spi.RunReporter;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;

/** A fake run, which does at once what it is asked. */
final class ScriptedRun extends ForwardingRun implements FakeRun {
  final AtomicBoolean isNew = new AtomicBoolean(true);
  final RunLog output;
  private volatile boolean deleted;
  private final RunSpec spec;
  private final RunReporter reporter;

  final RunHandle handle =
      new RunHandle() {
        @Override
        public void cancel(String reason, Duration gracePeriod) {
          report(RunReporter.cancelled(reason).build());
        }

        @Override
        public void delete() {
          deleted = true;
          output.delete();
        }

        @Override
        public void cleanUp() {
          deleted = true;
        }

        @Override
        public Stream<LogLine> logs(LogOptions options, boolean follow) {
          return output.read(options, follow);
        }

        @Override
        public void setSuspended(boolean suspended) {
          if (suspended || status().state() == RunState.SUSPENDED) {
            report(RunStatus.of(suspended ? RunState.SUSPENDED : RunState.STARTING));
          }
        }
      };

  ScriptedRun(RunSpec spec, RunReporter reporter) {
    super(reporter.run());
    this.spec = spec;
    this.reporter = reporter;
    output = RunLog.inMemory(reporter.id());
  }

  @Override
  public RunSpec spec() {
    return spec;
  }

  /** Returns false before its submit has completed, and after it was deleted. */
  boolean isListed() {
    return !isNew.get() && !deleted;
  }

  @Override
  public FakeRun become(RunStatus status) {
    if (status().state().isFinal()) {
      throw new IllegalStateException(this + " has ended");
    }
    report(status);
    return this;
  }

  private void report(RunStatus status) {
    reporter.report(status);
    if (status.state().isFinal()) {
      output.end();
    }
  }

  @Override
  public FakeRun log(String... lines) {
    List.of(lines).forEach(output::append);
    return this;
  }
}
