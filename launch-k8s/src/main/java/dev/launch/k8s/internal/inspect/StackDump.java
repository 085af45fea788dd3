package dev.launch.k8s.internal.inspect;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.launch.internal.errors.Failures;
import dev.launch.k8s.internal.api.Api;
import dev.launch.k8s.internal.api.Channels;
import dev.launch.k8s.internal.model.Pod;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Has every Python process of a run print its stack to its log, which ends it. All are halted
 * first, in every pod, since a rank that outlived a peer would leave the place where it waits.
 */
public final class StackDump {
  /** For halting, and again for printing. A pod that takes longer is passed over. */
  private static final long STEP_MILLIS = 20_000;

  /** Needs nothing but the shell itself. The first line of a process's maps names its program. */
  private static final String WITH_THE_RUNS_PYTHON =
      "for p in /proc/[0-9]*; do read -r _ _ _ _ _ exe <$p/maps; case $exe in */python*) exec \"$exe\" -S -c \"$1\";; esac; done 2>/dev/null";

  private static final Logger log = LoggerFactory.getLogger(StackDump.class);

  private StackDump() {}

  /** Returns once the stacks are printed. A pod with no shell, or no right to exec, gives none. */
  public static void print(Api api, List<Pod> pods) {
    List<Channels> shells = new ArrayList<>();
    List<CompletableFuture<?>> halted = new ArrayList<>();
    List<String> command = List.of("sh", "-c", WITH_THE_RUNS_PYTHON, "sh", script());
    long deadline = System.nanoTime() + MILLISECONDS.toNanos(STEP_MILLIS);
    try {
      for (Pod pod : pods) {
        CompletableFuture<Boolean> said = new CompletableFuture<>();
        try {
          if (pod.isMainRunning() && deadline - System.nanoTime() > 0) {
            Channels shell =
                api.connect(
                    pod.namespace(),
                    pod.name(),
                    pod.mainContainer().name(),
                    command,
                    true,
                    (channel, data) -> said.complete(true));
            shells.add(shell);
            halted.add(CompletableFuture.anyOf(said, shell.end()));
          }
        } catch (IOException e) {
          log.debug("Pod {} prints no stacks", pod.name(), e);
        }
      }
      await(halted, deadline);
      shells.forEach(shell -> shell.write("\n"));
      await(
          shells.stream().<CompletableFuture<?>>map(Channels::end).toList(),
          System.nanoTime() + MILLISECONDS.toNanos(STEP_MILLIS));
    } finally {
      shells.forEach(Channels::close);
    }
  }

  private static void await(List<CompletableFuture<?>> all, long deadline) {
    try {
      CompletableFuture.allOf(all.toArray(CompletableFuture<?>[]::new))
          .get(deadline - System.nanoTime(), TimeUnit.NANOSECONDS);
    } catch (ExecutionException | TimeoutException e) {
      log.debug("Some pods print no stacks", e);
    } catch (InterruptedException e) {
      throw Failures.interrupted(e);
    }
  }

  /** Returns it without its comments, since it travels in the URL. */
  private static String script() {
    try (InputStream in = requireNonNull(StackDump.class.getResourceAsStream("print_stacks.py"))) {
      return new String(in.readAllBytes(), UTF_8).replaceAll("(?m)^ *(#.*)?\n", "");
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
