package dev.launch.examples.soak;

import dev.launch.RunSpec;
import java.time.Duration;
import java.util.List;
import java.util.Random;

/** A run of the soak, and the ending that it must be given. */
enum Plan {
  SUCCEEDS("sleep 1", "FINISHED - 0"),
  EXITS_3("exit 3", "FAILED EXIT_CODE 3"),
  OUT_OF_MEMORY("sleep 1; x=a; while :; do x=$x$x; done", "FAILED OUT_OF_MEMORY 137"),
  EVICTED("sleep 3600", "PREEMPTED EVICTED"),
  CANCELLED("sleep 3600", "STOPPED CANCELLED"),
  TOO_SLOW("sleep 3600", "FAILED DEADLINE_EXCEEDED"),
  BAD_IMAGE("true", "FAILED IMAGE_PULL"),
  NO_COMMAND("", "FAILED CONFIGURATION");

  private final String script;
  final String ending;

  Plan(String script, String ending) {
    this.script = script;
    this.ending = ending;
  }

  static List<Plan> draw(long seed, int count) {
    return new Random(seed)
        .ints(count, 0, values().length)
        .mapToObj(index -> values()[index])
        .toList();
  }

  RunSpec spec(int index) {
    RunSpec.Builder spec =
        RunSpec.builder()
            .id("soak-" + index)
            .label("soak-index", "" + index)
            .label("soak-plan", name())
            .image("busybox:1.36")
            .command("sh", "-c", script)
            .terminationGracePeriod(Duration.ofSeconds(1));
    return (switch (this) {
          case OUT_OF_MEMORY -> spec.memory("32Mi");
          case TOO_SLOW -> spec.timeLimit(Duration.ofSeconds(4));
          case BAD_IMAGE -> spec.image("Not An Image");
          case NO_COMMAND -> spec.command("pythn");
          default -> spec;
        })
        .build();
  }
}
