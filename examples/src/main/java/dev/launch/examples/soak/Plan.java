package dev.launch.examples.soak;

import dev.launch.CleanUp;
import dev.launch.RunSpec;
import dev.launch.agent.Placement;
import dev.launch.sweep.EarlyStopping;
import dev.launch.sweep.SearchSpace;
import dev.launch.sweep.SearchStrategy;
import dev.launch.sweep.SweepSpec;
import java.time.Duration;
import java.util.List;
import java.util.Set;

/** An item of the soak, and the endings that its attempts must be given. */
enum Plan {
  SUCCEEDS("count 10; end 0", "FINISHED - 0"),
  TWO_NODES("count 10; end 0", "FINISHED - 0"),
  EXITS_3("count 3; end 3", "FAILED EXIT_CODE 3"),
  OUT_OF_MEMORY("count 5; echo end; x=a; while :; do x=$x$x; done", "FAILED OUT_OF_MEMORY 137"),
  EVICTED("count $((LAUNCH_ATTEMPT == 1 ? 99999 : 5)); end 0", "PREEMPTED EVICTED", "FINISHED - 0"),
  CANCELLED("count 99999", "STOPPED CANCELLED"),
  TOO_SLOW("count 99999", "FAILED DEADLINE_EXCEEDED"),
  STALLS("count 3; sleep 3600 & wait", "FAILED STALLED"),
  BAD_IMAGE("", "FAILED IMAGE_PULL"),
  NO_COMMAND("", "FAILED CONFIGURATION");

  static final String LABEL = "soak-plan";

  /** The exit codes of a program that has printed its last line, {@code end}. */
  static final Set<Integer> CODES_AFTER_END = Set.of(0, 3, 42);

  /** Each line is a report with a rising step, so that a line that is lost or repeated shows. */
  private static final String FUNCTIONS =
      """
      end() { echo end; exit $1; }
      trap 'end 42' TERM
      count() {
        step=0
        while [ $((step += 1)) -le $1 ]; do
          echo "launch-report: {'step': $step, 'loss': ${LOSS:-1}}"
          sleep 0.3
        done
      }
      """;

  private final String script;

  @SuppressWarnings("ImmutableEnumChecker") // List.of is immutable
  final List<String> endings;

  Plan(String script, String... endings) {
    this.script = script;
    this.endings = List.of(endings);
  }

  private static RunSpec.Builder running(String script) {
    return RunSpec.builder()
        .image("busybox:1.36")
        .command("sh", "-c", FUNCTIONS + script)
        .cpu("10m")
        .terminationGracePeriod(Duration.ofSeconds(2))
        .cleanUp(CleanUp.DELETE_ALWAYS);
  }

  RunSpec spec(int index, String queue) {
    RunSpec.Builder spec =
        running(script).id("soak-" + index).label(LABEL, name()).label(Queues.LABEL, queue);
    return (switch (this) {
          case TWO_NODES -> spec.nodes(2);
          case OUT_OF_MEMORY -> spec.memory("32Mi");
          case TOO_SLOW -> spec.timeLimit(Duration.ofSeconds(4));
          case STALLS -> spec.stallTimeout(Duration.ofSeconds(4));
          case BAD_IMAGE -> spec.image("Not An Image");
          case NO_COMMAND -> spec.command("pythn");
          default -> spec;
        })
        .build();
  }

  /** A tenth of the runs are the trials of this sweep. */
  static SweepSpec sweep(int runs, long seed) {
    return SweepSpec.builder(
            "sweep",
            running("count 20; end 0")
                .env("LOSS", "${param:x}")
                .label(LABEL, "TRIAL")
                .label(Queues.LABEL, Queues.TRIALS)
                .build(),
            SearchStrategy.bayesian(SearchSpace.builder().uniform("x", 0, 1).build(), seed))
        .metric("loss")
        .earlyStopping(EarlyStopping.halving(3, 3))
        .workers(7)
        .maxTrials(trials(runs))
        .placement(Placement.defaults().queue(Queues.TRIALS))
        .build();
  }

  static int trials(int runs) {
    return Math.max(1, runs / 10);
  }
}
