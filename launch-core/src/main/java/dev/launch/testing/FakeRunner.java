package dev.launch.testing;

import static java.util.Objects.requireNonNull;

import dev.launch.LaunchException;
import dev.launch.RunSpec;
import dev.launch.SubmittedRun;
import dev.launch.spi.ForwardingRunner;
import dev.launch.spi.RunBackend;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Consumer;

/**
 * A runner for unit tests, with no processes and no waiting. A run is {@code STARTING} until the
 * test says otherwise; cancelling, suspending and resuming take effect at once. Listeners are
 * called on another thread, as with every runner. It refuses code that is too large for a cluster,
 * and diagnoses a failed run from its log. Thread-safe.
 */
public final class FakeRunner extends ForwardingRunner {
  private final FakeBackend backend;
  private final Queue<LaunchException> refusals = new ConcurrentLinkedQueue<>();
  private volatile Consumer<FakeRun> script = run -> {};

  private FakeRunner(FakeBackend backend) {
    super(RunBackend.runner("local", RunSpec.settingNames(), backend));
    this.backend = backend;
  }

  public static FakeRunner create() {
    return new FakeRunner(new FakeBackend());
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
    return backend.runs();
  }

  /**
   * Returns the output folder of an id. What a test writes there is what {@link #files} gives,
   * until the runner is closed.
   */
  public Path outputFolder(String id) {
    try {
      return Files.createDirectories(backend.folders().folderOf(id));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public FakeRun submit(RunSpec spec) {
    LaunchException refusal = refusals.poll();
    if (refusal != null) {
      throw refusal;
    }
    ScriptedRun run = (ScriptedRun) super.submit(spec);
    if (run.isNew.getAndSet(false)) {
      script.accept(run);
    }
    return run;
  }

  @Override
  protected SubmittedRun wrap(SubmittedRun run) {
    return backend.runOf(run);
  }
}
