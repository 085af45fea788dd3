package dev.launch.bench;

import com.zaxxer.hikari.HikariDataSource;
import dev.launch.RunState;
import dev.launch.agent.Agent;
import dev.launch.agent.ItemState;
import dev.launch.agent.RunQueue;
import dev.launch.support.TestPostgres;
import dev.launch.testing.FakeRunner;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

/** Four agents drain PostgreSQL, with a runner that does nothing. */
final class QueueBench {
  private QueueBench() {}

  static void measure(Bench bench) throws Exception {
    try (TestPostgres postgres = new TestPostgres();
        HikariDataSource pool = new HikariDataSource();
        FakeRunner runner = FakeRunner.create().onSubmit(run -> run.become(RunState.FINISHED))) {
      pool.setJdbcUrl(postgres.newSchema());
      RunQueue queue = RunQueue.postgres(pool);
      Fleet.inParallel(bench.runs, index -> queue.enqueue(Fleet.spec("item-" + index)));
      long began = System.nanoTime();
      List<Agent> agents =
          Stream.generate(() -> Agent.builder(RunQueue.postgres(pool)).runner(runner).start())
              .limit(4)
              .toList();
      for (int index = bench.runs - 1; index >= 0; index--) {
        Subject.check(
            queue.await("item-" + index, Duration.ofMinutes(10)).state() == ItemState.FINISHED);
      }
      bench.report(
          "Items drained a second", "4 agents", bench.runs * 1e9 / (System.nanoTime() - began));
      agents.forEach(Agent::close);
    }
  }
}
