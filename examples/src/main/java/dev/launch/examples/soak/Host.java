package dev.launch.examples.soak;

import com.zaxxer.hikari.HikariDataSource;
import dev.launch.LaunchException;
import dev.launch.agent.Agent;
import dev.launch.agent.LogStore;
import dev.launch.agent.RunQueue;
import dev.launch.k8s.KubernetesRunner;
import dev.launch.sweep.Sweeps;
import java.io.OutputStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;

/**
 * One replica of the orchestrator under test: an agent with two clusters, and the sweep. It ends
 * with its standard input.
 */
final class Host {
  static final Duration LEASE = Duration.ofSeconds(6);

  private Host() {}

  /** Takes the soak's folder, the database's URL, the number of runs and the seed. */
  public static void main(String[] args) throws Exception {
    Path folder = Path.of(args[0]);
    Stalls.record(folder);
    HikariDataSource pool = new HikariDataSource();
    pool.setJdbcUrl(args[1]);
    pool.setInitializationFailTimeout(-1);
    pool.setMaximumPoolSize(6);
    Thread start =
        new Thread(
            () -> {
              RunQueue queue = persist(() -> RunQueue.postgres(pool));
              Agent.Builder agent =
                  Agent.builder(queue)
                      .queues(Queues.BY_RUNS, Queues.BY_CPU, Queues.TRIALS)
                      .maxRuns(30)
                      .keepLogs(LogStore.directory(folder.resolve("logs")))
                      .lease(LEASE)
                      .pollInterval(Duration.ofMillis(500))
                      .retryBackoff(Duration.ofMillis(200), Duration.ofSeconds(2));
              for (String name : List.of("first", "second")) {
                agent.runner(
                    name.equals("first") ? "default" : name,
                    KubernetesRunner.builder()
                        .kubeconfig(folder.resolve(name))
                        .requestTimeout(Duration.ofSeconds(4))
                        .build());
              }
              agent.start();
              persist(() -> queue.onEnded(HandledEnds.NAME, HandledEnds.HANDLER));
              Sweeps sweeps = Sweeps.builder(queue).build();
              persist(
                  () ->
                      sweeps.start(Plan.sweep(Integer.parseInt(args[2]), Long.parseLong(args[3]))));
            });
    start.setDaemon(true);
    start.start();
    System.in.transferTo(OutputStream.nullOutputStream());
  }

  /** Repeats a call while the database is in trouble. */
  static <T> T persist(Supplier<T> call) {
    while (true) {
      try {
        return call.get();
      } catch (LaunchException e) {
        if (!e.isRetryable() && !e.isRunnerFault()) {
          throw e;
        }
        LockSupport.parkNanos(200_000_000);
      }
    }
  }
}
