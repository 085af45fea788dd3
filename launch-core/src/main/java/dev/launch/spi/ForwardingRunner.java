package dev.launch.spi;

import static java.util.Objects.requireNonNull;

import dev.launch.Health;
import dev.launch.RunFiles;
import dev.launch.RunListener;
import dev.launch.RunMonitor;
import dev.launch.RunRef;
import dev.launch.RunSpec;
import dev.launch.Runner;
import dev.launch.SubmittedRun;
import dev.launch.Subscription;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.Collection;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeoutException;

/**
 * Passes every call on to another runner. Extend it to change specs or runs on their way, and your
 * runner works with the agent and the monitor as that one does. Methods that later releases add to
 * {@link Runner} are passed on too.
 */
public abstract class ForwardingRunner implements Runner {
  private final Runner delegate;

  protected ForwardingRunner(Runner delegate) {
    this.delegate = requireNonNull(delegate);
  }

  /**
   * Returns the spec to submit, or to find the run of. The same spec must always give the same. By
   * default it is unchanged.
   */
  protected RunSpec prepare(RunSpec spec) {
    return spec;
  }

  /**
   * Returns the run as callers and listeners get it, usually a {@link ForwardingRun}. It is called
   * each time. By default it is unchanged.
   */
  protected SubmittedRun wrap(SubmittedRun run) {
    return run;
  }

  @Override
  public SubmittedRun submit(RunSpec spec) {
    return wrap(delegate.submit(prepare(spec)));
  }

  @Override
  public Optional<SubmittedRun> attach(String id) {
    return delegate.attach(id).map(this::wrap);
  }

  @Override
  public Optional<SubmittedRun> attach(RunRef ref) {
    return delegate.attach(ref).map(this::wrap);
  }

  @Override
  public Optional<SubmittedRun> find(RunSpec spec) {
    return delegate.find(prepare(spec)).map(this::wrap);
  }

  @Override
  public Map<String, BigDecimal> totalResources(RunSpec spec) {
    return delegate.totalResources(prepare(spec));
  }

  @Override
  public RunFiles files(RunSpec spec) {
    return delegate.files(prepare(spec));
  }

  @Override
  public RunMonitor monitor() {
    return new Monitor(delegate.monitor());
  }

  @Override
  public void close() {
    delegate.close();
  }

  private final class Monitor implements RunMonitor {
    private final RunMonitor inner;

    Monitor(RunMonitor inner) {
      this.inner = inner;
    }

    @Override
    public Collection<SubmittedRun> runs() {
      return inner.runs().stream().map(ForwardingRunner.this::wrap).toList();
    }

    @Override
    public void awaitSynced(Duration timeout) throws InterruptedException, TimeoutException {
      inner.awaitSynced(timeout);
    }

    @Override
    public Subscription subscribe(RunListener listener) {
      requireNonNull(listener);
      return inner.subscribe((run, status) -> listener.onStatus(wrap(run), status));
    }

    @Override
    public Subscription subscribe(SubmittedRun run, RunListener listener) {
      requireNonNull(listener);
      return inner.subscribe(
          run instanceof ForwardingRun wrapper ? wrapper.delegate : run,
          (same, status) -> listener.onStatus(run, status));
    }

    @Override
    public Health health() {
      return inner.health();
    }
  }
}
