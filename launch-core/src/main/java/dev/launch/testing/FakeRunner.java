package dev.launch.testing;

import static java.util.Objects.requireNonNull;

import dev.launch.LaunchException;
import dev.launch.RunMonitor;
import dev.launch.RunRef;
import dev.launch.RunSpec;
import dev.launch.RunState;
import dev.launch.RunStatus;
import dev.launch.Runner;
import dev.launch.SubmittedRun;
import dev.launch.internal.logs.LocalLog;
import dev.launch.internal.run.LocalRun;
import dev.launch.internal.run.LocalRuns;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A runner for unit tests, with no processes and no waiting. A run is {@code STARTING} until the
 * test says otherwise; cancelling, suspending and resuming take effect at once. Listeners are
 * called on another thread, as with every runner. Thread-safe.
 */
public final class FakeRunner implements Runner {
  private final LocalRuns<Scripted> runs = new LocalRuns<>();
  private final Queue<LaunchException> refusals = new ConcurrentLinkedQueue<>();
  private volatile Consumer<FakeRun> script = run -> {};

  private FakeRunner() {}

  public static FakeRunner create() {
    return new FakeRunner();
  }

  /** Plays {@code script} on each new run, before {@code submit} returns. */
  public FakeRunner onSubmit(Consumer<FakeRun> script) {
    this.script = requireNonNull(script);
    return this;
  }

  /** Makes one more of the coming submits throw. */
  public FakeRunner refuseNextSubmit(LaunchException failure) {
    refusals.add(failure);
    return this;
  }

  /** Returns the runs that were not deleted, in the order of their submits. */
  public List<FakeRun> runs() {
    return List.copyOf(runs.all());
  }

  @Override
  public FakeRun submit(RunSpec spec) {
    LaunchException refusal = refusals.poll();
    if (refusal != null) {
      throw refusal;
    }
    Scripted run =
        runs.submit(
            spec, id -> new Scripted(runs, id, spec).become(RunStatus.of(RunState.STARTING)));
    if (run.isNew.getAndSet(false)) {
      script.accept(run);
    }
    return run;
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
    runs.close();
    runs.all().forEach(Scripted::endLog);
  }

  private static final class Scripted extends LocalRun implements FakeRun {
    final AtomicBoolean isNew = new AtomicBoolean(true);

    Scripted(LocalRuns<Scripted> runs, String id, RunSpec spec) {
      super(runs, id, spec, new LocalLog(id, null));
    }

    @Override
    public RunSpec spec() {
      return spec;
    }

    @Override
    public Scripted become(RunStatus status) {
      if (hasEnded()) {
        throw new IllegalStateException(this + " has ended");
      }
      report(status);
      return this;
    }

    @Override
    public FakeRun log(String... lines) {
      List.of(lines).forEach(log::append);
      return this;
    }

    void endLog() {
      log.end();
    }

    @Override
    protected void requestCancel(String reason, @Nullable Duration gracePeriod) {
      report(cancelled(reason).build());
    }

    @Override
    protected void setSuspended(boolean suspended) {
      if (suspended || status().state() == RunState.SUSPENDED) {
        report(RunStatus.of(suspended ? RunState.SUSPENDED : RunState.STARTING));
      }
    }
  }
}
