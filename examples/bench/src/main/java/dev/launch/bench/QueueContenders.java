package dev.launch.bench;

import com.github.kagkarlsson.scheduler.Scheduler;
import com.github.kagkarlsson.scheduler.SchedulerClient;
import com.github.kagkarlsson.scheduler.task.helper.OneTimeTask;
import com.github.kagkarlsson.scheduler.task.helper.Tasks;
import com.zaxxer.hikari.HikariDataSource;
import dev.launch.RunState;
import dev.launch.agent.Agent;
import dev.launch.agent.Placement;
import dev.launch.agent.RunQueue;
import dev.launch.support.TestPostgres;
import dev.launch.testing.FakeRunner;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.Callable;
import java.util.stream.IntStream;
import org.jobrunr.jobs.mappers.JobMapper;
import org.jobrunr.scheduling.JobScheduler;
import org.jobrunr.server.BackgroundJobServer;
import org.jobrunr.server.BackgroundJobServerConfiguration;
import org.jobrunr.storage.sql.postgres.PostgresStorageProvider;
import org.jobrunr.utils.mapper.gson.GsonJsonMapper;

/** Three queues on PostgreSQL. Each item carries the same spec, and each worker takes 8 at once. */
public final class QueueContenders {
  private static final int AT_ONCE = 8;

  /**
   * A filled queue.
   *
   * @param startWorker starts one worker, and returns what stops it
   * @param anyOpen a query that has a row until every item is done
   */
  record Filled(Callable<AutoCloseable> startWorker, String anyOpen) {}

  private QueueContenders() {}

  static Filled launch(HikariDataSource pool, int items) {
    RunQueue.postgres(pool)
        .enqueueAll(
            IntStream.range(0, items).mapToObj(index -> Fleet.spec("item-" + index)).toList(),
            Placement.defaults());
    return new Filled(
        () -> {
          FakeRunner runner = FakeRunner.create().onSubmit(run -> run.become(RunState.FINISHED));
          Agent agent =
              Agent.builder(RunQueue.postgres(pool)).runner(runner).maxRuns(AT_ONCE).start();
          return () -> {
            agent.close();
            runner.close();
          };
        },
        "SELECT FROM launch_items WHERE state IN ('WAITING', 'RUNNING')");
  }

  /** JobRunr's job, which it calls by name. */
  public static void doNothing(String spec) {}

  static Filled jobRunr(HikariDataSource pool, int items) {
    new JobScheduler(storage(pool))
        .enqueue(
            IntStream.range(0, items).mapToObj(index -> Fleet.spec("item-" + index).toJson()),
            spec -> QueueContenders.doNothing(spec));
    return new Filled(
        () -> {
          BackgroundJobServer server =
              new BackgroundJobServer(
                  storage(pool),
                  new GsonJsonMapper(),
                  null,
                  BackgroundJobServerConfiguration.usingStandardBackgroundJobServerConfiguration()
                      .andWorkerCount(AT_ONCE)
                      .andPollIntervalInSeconds(5));
          server.start();
          return server::stop;
        },
        "SELECT FROM jobrunr_jobs WHERE state IN ('ENQUEUED', 'PROCESSING')");
  }

  private static PostgresStorageProvider storage(HikariDataSource pool) {
    PostgresStorageProvider storage = new PostgresStorageProvider(pool);
    storage.setJobMapper(new JobMapper(new GsonJsonMapper()));
    return storage;
  }

  static Filled dbScheduler(HikariDataSource pool, int items) throws SQLException {
    TestPostgres.execute(
        pool.getJdbcUrl(),
        """
        CREATE TABLE scheduled_tasks (
          task_name text, task_instance text, task_data bytea, execution_time timestamptz NOT NULL, picked boolean NOT NULL,
          picked_by text, last_success timestamptz, last_failure timestamptz, consecutive_failures int,
          last_heartbeat timestamptz, version bigint NOT NULL, priority smallint, PRIMARY KEY (task_name, task_instance));
        CREATE INDEX ON scheduled_tasks (execution_time);
        CREATE INDEX ON scheduled_tasks (last_heartbeat)
        """);
    OneTimeTask<String> task =
        Tasks.oneTime("train", String.class).execute((instance, context) -> {});
    SchedulerClient client = SchedulerClient.Builder.create(pool, task).build();
    for (int index = 0; index < items; index++) {
      client.scheduleIfNotExists(
          task.instance("item-" + index, Fleet.spec("item-" + index).toJson()), Instant.now());
    }
    return new Filled(
        () -> {
          Scheduler scheduler =
              Scheduler.create(pool, task)
                  .threads(AT_ONCE)
                  .pollUsingLockAndFetch(1.0, 4.0)
                  .pollingInterval(Duration.ofSeconds(10))
                  .build();
          scheduler.start();
          return scheduler::stop;
        },
        "SELECT FROM scheduled_tasks");
  }
}
