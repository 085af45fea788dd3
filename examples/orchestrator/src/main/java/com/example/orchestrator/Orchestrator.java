package com.example.orchestrator;

import dev.launch.LogLine;
import dev.launch.LogOptions;
import dev.launch.RunMonitor;
import dev.launch.RunRef;
import dev.launch.RunSpec;
import dev.launch.RunState;
import dev.launch.RunStatus;
import dev.launch.Runner;
import dev.launch.SubmittedRun;
import dev.launch.k8s.PyTorchJob;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Submits training runs and follows them. A new instance on the same state folder carries on. */
public final class Orchestrator {
  private static final String REF = ".ref";
  private static final String CURSOR = ".cursor";

  private final Runner runner;
  private final Path stateFolder;

  /** The caller keeps the runner, and closes it. */
  public Orchestrator(Runner runner, Path stateFolder, MeterRegistry registry) throws IOException {
    this.runner = runner;
    this.stateFolder = Files.createDirectories(stateFolder);
    exportMetrics(registry);
  }

  public SubmittedRun submitJob(String id, String image, String... command) throws IOException {
    return submit(RunSpec.builder().id(id).image(image).command(command).build());
  }

  public SubmittedRun submitPyTorchJob(String id, int worldSize, String image, String... command)
      throws IOException {
    return submit(
        PyTorchJob.builder().id(id).nodes(worldSize).image(image).command(command).build());
  }

  /** Attaches to the stored runs that the cluster still has. */
  public List<SubmittedRun> recover() throws IOException {
    List<SubmittedRun> runs = new ArrayList<>();
    try (DirectoryStream<Path> refs = Files.newDirectoryStream(stateFolder, "*" + REF)) {
      for (Path ref : refs) {
        runner.attach(RunRef.parse(Files.readString(ref))).ifPresent(runs::add);
      }
    }
    return runs;
  }

  /** Hands the sink each line that it has not yet taken, and returns the final status. */
  public RunStatus follow(SubmittedRun run, Consumer<LogLine> sink)
      throws IOException, InterruptedException {
    Path cursor = file(run, CURSOR);
    LogOptions unread =
        Files.exists(cursor) ? LogOptions.all().after(Files.readString(cursor)) : LogOptions.all();
    try (Stream<LogLine> lines = run.followLogs(unread)) {
      for (LogLine line : (Iterable<LogLine>) lines::iterator) {
        // In this order, a crash may repeat a line but cannot lose one.
        sink.accept(line);
        store(cursor, line.cursor());
      }
    }
    return run.await();
  }

  /** Removes the run from the cluster and from the state folder. */
  public void delete(SubmittedRun run) throws IOException {
    run.delete();
    Files.deleteIfExists(file(run, CURSOR));
    Files.deleteIfExists(file(run, REF));
  }

  private SubmittedRun submit(RunSpec spec) throws IOException {
    // After a crash between these two lines, submitting the id again gives the same run.
    SubmittedRun run = runner.submit(spec);
    store(file(run, REF), run.ref().toString());
    return run;
  }

  private void exportMetrics(MeterRegistry registry) {
    RunMonitor monitor = runner.monitor();
    for (RunState state : RunState.values()) {
      Gauge.builder("launch.runs", () -> count(monitor, state))
          .tag("state", state.name())
          .register(registry);
    }
    Gauge.builder("launch.watch.fresh", () -> monitor.health().isFresh() ? 1 : 0)
        .register(registry);
    for (String name : monitor.health().counters().keySet()) {
      FunctionCounter.builder(
              "launch.watch.counters", runner, r -> r.monitor().health().counters().get(name))
          .tag("name", name)
          .register(registry);
    }
  }

  private static long count(RunMonitor monitor, RunState state) {
    return monitor.runs().stream().filter(run -> run.status().state() == state).count();
  }

  private Path file(SubmittedRun run, String suffix) {
    // Ids may hold slashes.
    return stateFolder.resolve(URLEncoder.encode(run.id(), StandardCharsets.UTF_8) + suffix);
  }

  private void store(Path file, String text) throws IOException {
    // Renamed into place, so that a crash never leaves half a value.
    Path draft = Files.writeString(Files.createTempFile(stateFolder, null, null), text);
    Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
  }
}
