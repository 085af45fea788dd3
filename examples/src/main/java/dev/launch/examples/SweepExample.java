package dev.launch.examples;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.launch.RunSpec;
import dev.launch.RunState;
import dev.launch.Runner;
import dev.launch.agent.Agent;
import dev.launch.agent.ItemState;
import dev.launch.agent.RunQueue;
import dev.launch.sweep.SearchSpace;
import dev.launch.sweep.SearchStrategy;
import dev.launch.sweep.Sweep;
import dev.launch.sweep.SweepSpec;
import dev.launch.sweep.Sweeps;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A sweep whose trials are shell scripts. One of them is evicted, and resumes. */
final class SweepExample {
  /** A real trial would read its checkpoint; this one tells from the attempt that it has one. */
  private static final String TRIAL =
      """
      lr=${1#*=} layers=${2#*=}
      [ "$LAUNCH_ATTEMPT" = 1 ] || echo "resuming $LAUNCH_RUN_ID"
      [ "$LAUNCH_ATTEMPT $lr $layers" = "1 $SLOW" ] && sleep 30
      awk "BEGIN { print \\"launch-objective:\\", ($lr - 0.03) * ($lr - 0.03) * 100 + 1 / $layers }"
      """;

  private record Row(
      int trial,
      Map<String, Object> parameters,
      ItemState state,
      int attempts,
      @Nullable Double objective) {}

  private SweepExample() {}

  static boolean run(Invocation call) throws InterruptedException, IOException {
    RunSpec template =
        RunSpec.builder()
            .image("busybox:1.36")
            .command("sh", "-c", TRIAL, "trial", "${args}")
            .env("SLOW", "0.01 4")
            .terminationGracePeriod(Duration.ofSeconds(1))
            .build();
    SearchSpace space =
        SearchSpace.builder()
            .choice("lr", 0.003, 0.01, 0.03, 0.1)
            .choice("layers", 2, 4, 8)
            .build();
    String id = "sweep-" + UUID.randomUUID().toString().substring(0, 4);
    RunQueue queue = RunQueue.inMemory();
    try (Runner runner = call.runner();
        Agent agent =
            Agent.builder(queue)
                .runner(runner)
                .retryBackoff(Duration.ofSeconds(1), Duration.ofSeconds(10))
                .start();
        Sweeps sweeps = Sweeps.builder(queue).build()) {
      Drain drain = Drain.of(call);
      AtomicBoolean evicted = new AtomicBoolean();
      runner
          .monitor()
          .subscribe(
              (run, status) -> {
                if (run.id().equals(id + "/trial-4/1")
                    && status.state() == RunState.RUNNING
                    && !evicted.getAndSet(true)) {
                  call.say(
                      drain.evict(status.pods().get(0).name())
                          ? "Evicted trial 4"
                          : "Could not evict trial 4");
                }
              });
      Sweep sweep =
          sweeps.start(
              SweepSpec.builder(id, template, SearchStrategy.grid(space)).workers(4).build());
      showProgress(call, sweep);
      showResults(call, sweep);
      return sweep.trials().stream().allMatch(trial -> trial.objective().isPresent());
    }
  }

  private static void showProgress(Invocation call, Sweep sweep) throws InterruptedException {
    String shown = "";
    for (boolean ended = false; !ended; ) {
      MILLISECONDS.sleep(500);
      ended = sweep.hasEnded();
      String marks =
          sweep.trials().stream()
              .map(trial -> trial.item().state())
              .map(state -> state.isFinal() ? "#" : state == ItemState.RUNNING ? ">" : ".")
              .collect(Collectors.joining());
      if (!marks.equals(shown)) {
        call.say(
            String.format(
                "[%-12s] %d of 12 ended",
                marks, marks.chars().filter(mark -> mark == '#').count()));
      }
      shown = marks;
    }
  }

  private static void showResults(Invocation call, Sweep sweep) {
    List<Row> rows =
        sweep.trials().stream()
            .map(
                trial ->
                    new Row(
                        trial.index(),
                        trial.parameters(),
                        trial.item().state(),
                        trial.item().attempt(),
                        trial.objective().stream().boxed().findAny().orElse(null)))
            .toList();
    call.say(
        String.format(
            "%-6s %-24s %-9s %-10s %s", "TRIAL", "PARAMETERS", "STATE", "OBJECTIVE", "ATTEMPTS"));
    rows.forEach(
        row ->
            call.say(
                String.format(
                    "%-6d %-24s %-9s %-10s %s",
                    row.trial(),
                    row.parameters(),
                    row.state(),
                    row.objective(),
                    row.attempts() + (row.attempts() > 1 ? " (resumed)" : ""))));
    sweep
        .best()
        .ifPresent(best -> call.say("Best: trial " + best.index() + " " + best.parameters()));
    call.result(rows);
  }
}
