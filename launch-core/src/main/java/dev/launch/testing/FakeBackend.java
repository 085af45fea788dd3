package dev.launch.testing;

import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.launch.RunFiles;
import dev.launch.RunSpec;
import dev.launch.SubmittedRun;
import dev.launch.internal.code.CodeArchives;
import dev.launch.internal.code.ScratchFolder;
import dev.launch.internal.files.LocalFolders;
import dev.launch.spi.RunBackend;
import dev.launch.spi.RunHandle;
import dev.launch.spi.RunReporter;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Keeps a {@link FakeRunner}'s runs. */
final class FakeBackend implements RunBackend {
  /** Deleted runs stay, since a listener may yet hear of them. */
  @GuardedBy("this")
  private final Map<SubmittedRun, ScriptedRun> runs = new LinkedHashMap<>();

  private final CodeArchives archives = new CodeArchives();

  /** Holds the output folders. */
  @GuardedBy("this")
  private @Nullable ScratchFolder scratch;

  @Override
  public synchronized RunHandle submit(RunSpec spec, RunReporter reporter) {
    spec.code().ifPresent(archives::of); // refuses code that a cluster would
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
  public RunFiles files(String id, String path) {
    return folders().files(id, path);
  }

  synchronized LocalFolders folders() {
    try {
      scratch = scratch != null ? scratch : ScratchFolder.create();
      return new LocalFolders(scratch.path());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public synchronized void close() {
    runs.values().forEach(run -> run.output.end());
    if (scratch != null) {
      scratch.close();
    }
  }
}
