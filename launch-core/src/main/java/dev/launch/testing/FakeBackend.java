package dev.launch.testing;

import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.launch.RunSpec;
import dev.launch.SubmittedRun;
import dev.launch.spi.RunBackend;
import dev.launch.spi.RunHandle;
import dev.launch.spi.RunReporter;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Keeps a {@link FakeRunner}'s runs. */
final class FakeBackend implements RunBackend {
  /** Deleted runs stay, since a listener may yet hear of them. */
  @GuardedBy("this")
  private final Map<SubmittedRun, ScriptedRun> runs = new LinkedHashMap<>();

  @Override
  public synchronized RunHandle submit(RunSpec spec, RunReporter reporter) {
    ScriptedRun run = new ScriptedRun(spec, reporter);
    runs.put(reporter.run(), run);
    return run.handle;
  }

  synchronized ScriptedRun runOf(SubmittedRun run) {
    return requireNonNull(runs.get(run));
  }

  synchronized List<FakeRun> runs() {
    return runs.values().stream().filter(run -> run.isListed()).<FakeRun>map(run -> run).toList();
  }

  @Override
  public synchronized void close() {
    runs.values().forEach(run -> run.output.end());
  }
}
