package dev.launch.examples.soak;

import dev.launch.Cause;
import dev.launch.LaunchException;
import dev.launch.RunRef;
import dev.launch.RunState;
import dev.launch.Runner;
import dev.launch.SubmittedRun;
import dev.launch.k8s.KubernetesRunner;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Semaphore;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The orchestrator under test, in a JVM that is killed at random. It prints each reference and each
 * ending, and is given back what it printed when it starts again.
 */
final class Host {
  private static final int AT_ONCE = 12;

  private Host() {}

  /** Takes the kubeconfig, the namespace, the seed, the number of runs and the journal. */
  public static void main(String[] args) throws Exception {
    List<Plan> plans = Plan.draw(Long.parseLong(args[2]), Integer.parseInt(args[3]));
    Map<String, String> journal = new HashMap<>();
    for (String line : Files.readAllLines(Path.of(args[4]))) {
      String[] words = line.split(" ", 3);
      journal.put(words[0] + " " + words[1], words[2]);
    }
    Runner runner =
        KubernetesRunner.builder()
            .kubeconfig(Path.of(args[0]))
            .namespace(args[1])
            .requestTimeout(Duration.ofSeconds(4))
            .build();
    Semaphore room = new Semaphore(AT_ONCE);
    for (int index = 0; index < plans.size(); index++) {
      if (!journal.containsKey("end " + index)) {
        room.acquire();
        follow(runner, plans.get(index), index, journal.get("ref " + index), room);
      }
    }
    room.acquire(AT_ONCE);
  }

  private static void follow(
      Runner runner, Plan plan, int index, @Nullable String ref, Semaphore room) {
    Optional<SubmittedRun> found =
        persist(
            () ->
                ref == null
                    ? Optional.of(runner.submit(plan.spec(index)))
                    : runner.attach(RunRef.parse(ref)));
    if (found.isEmpty()) {
      System.out.println("end " + index + " LOST");
      room.release();
      return;
    }
    System.out.println("ref " + index + " " + found.get().ref());
    runner
        .monitor()
        .subscribe(
            found.get(),
            (run, status) -> {
              if (status.state().isFinal()) {
                System.out.println(
                    "end "
                        + index
                        + " "
                        + status.state()
                        + " "
                        + status.cause().map(Cause::name).orElse("-")
                        + " "
                        + status.exitCode().orElse(-1)
                        + " "
                        + status.message().replace('\n', ' '));
                room.release();
              } else if (plan == Plan.CANCELLED && status.state() == RunState.RUNNING) {
                persist(
                    () -> {
                      run.cancel();
                      return run;
                    });
              }
            });
  }

  private static <T> T persist(Supplier<T> call) {
    while (true) {
      try {
        return call.get();
      } catch (LaunchException e) {
        if (!e.isRetryable()) {
          throw e;
        }
      }
    }
  }
}
