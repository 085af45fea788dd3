package dev.launch.examples;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.launch.Code;
import dev.launch.MetricPattern;
import dev.launch.RunSpec;
import dev.launch.Runner;
import dev.launch.agent.Agent;
import dev.launch.agent.Placement;
import dev.launch.agent.RunQueue;
import dev.launch.sweep.Sweep;
import dev.launch.sweep.SweepSpec;
import dev.launch.sweep.Sweeps;
import dev.launch.sweep.Trial;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Runs a W&amp;B sweep file, with the folder that it is in as the code. */
final class SweepFileExample {
  private record Result(
      String id,
      Sweep.State state,
      int trials,
      long pruned,
      @Nullable Integer bestTrial,
      Map<String, Object> bestParameters,
      String page) {}

  private SweepFileExample() {}

  static boolean run(Invocation call) throws InterruptedException, IOException {
    if (call.option("jdbc").isPresent() && !call.namesACluster()) {
      throw new IllegalArgumentException(
          "With --jdbc the sweep outlives this program, so its cluster must too. Add --kubeconfig or --context");
    }
    SweepSpec spec = read(call);
    Path out = Path.of(call.option("out").orElse("sweep-results"));
    if (!Files.isDirectory(out)) {
      // The results may lie within the code's folder, and must not change the code.
      Files.writeString(Files.createDirectories(out).resolve(".gitignore"), "*\n");
    }
    RunQueue queue = call.queue().orElseGet(RunQueue::inMemory);
    try (Runner runner = call.runner();
        Agent agent =
            Agent.builder(queue)
                .queues(spec.id())
                .runner(runner)
                .lease(Duration.ofSeconds(10))
                .start();
        Sweeps sweeps = Sweeps.builder(queue).build()) {
      Sweep sweep = sweeps.start(spec);
      call.say("Sweep " + spec.id() + ", with " + sweep.trials().size() + " trials so far");
      follow(call, sweep, out);
      Optional<Trial> best = sweep.best();
      sweep.failure().ifPresent(failure -> call.say("Failed: " + failure.getMessage()));
      call.say(
          best.map(trial -> "Best: trial " + trial.index() + " " + trial.parameters())
              .orElse("No trial finished with a result"));
      call.say("Wrote " + out.resolve("sweep.html") + " and " + out.resolve("sweep.csv"));
      call.result(
          new Result(
              spec.id(),
              sweep.state(),
              sweep.trials().size(),
              sweep.trials().stream().filter(trial -> trial.state() == Trial.State.PRUNED).count(),
              best.map(Trial::index).orElse(null),
              best.map(Trial::parameters).orElse(Map.of()),
              out.resolve("sweep.html").toString()));
      return sweep.state() == Sweep.State.FINISHED && best.isPresent();
    }
  }

  private static SweepSpec read(Invocation call) {
    String text = call.readFile(1);
    Path folder = requireNonNull(call.file().toAbsolutePath().normalize().getParent());
    Code code = Code.directory(folder);
    RunSpec template =
        RunSpec.builder()
            .image(call.option("image").orElse("busybox:1.36"))
            .code(code)
            .metricPattern(MetricPattern.NAME_EQUALS_VALUE)
            .build();
    String id =
        call.option("id")
            .orElse(
                folder.getFileName()
                    + "-"
                    + (call.option("jdbc").isPresent()
                        ? call.file().getFileName()
                        : UUID.randomUUID().toString().substring(0, 4)));
    return SweepSpec.fromYaml(id, template, text)
        .workers(call.number("workers").orElse(4))
        .maxFailures(10)
        .placement(Placement.defaults().queue(id))
        .build();
  }

  /** Prints each trial as it ends, and keeps the results up to date. */
  private static void follow(Invocation call, Sweep sweep, Path out)
      throws InterruptedException, IOException {
    Set<Integer> shown = new HashSet<>();
    for (boolean ended = false; !ended; ) {
      MILLISECONDS.sleep(500);
      ended = sweep.hasEnded();
      List<Trial> fresh =
          sweep.trials().stream()
              .filter(trial -> trial.item().state().isFinal() && !shown.contains(trial.index()))
              .toList();
      for (Trial trial : fresh) {
        shown.add(trial.index());
        call.say(
            Table.oneLine(
                trial
                    + trial
                        .item()
                        .cancelReason()
                        .or(() -> trial.item().failure().map(Object::toString))
                        .or(() -> trial.item().warnings().stream().findFirst())
                        .map(why -> ". " + why)
                        .orElse("")));
      }
      if (ended || !fresh.isEmpty()) {
        Files.writeString(out.resolve("sweep.html"), sweep.toHtml());
        Files.writeString(out.resolve("sweep.csv"), sweep.toCsv());
      }
    }
  }
}
