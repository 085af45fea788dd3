package dev.launch.bench;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.sun.management.OperatingSystemMXBean;
import com.zaxxer.hikari.HikariDataSource;
import dev.launch.support.TestPostgres;
import java.lang.management.ManagementFactory;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;

/**
 * Four workers drain PostgreSQL of items that do nothing: Launch's, JobRunr's and db-scheduler's.
 */
final class QueueBench {
  private static final int WORKERS = 4;

  /** The first rounds warm the JVM up. */
  private static final int ROUNDS = 6;

  /** Adds up the clock ticks of the server's processes, which it reads itself. */
  private static final String SERVER_TICKS =
      """
      SELECT sum(fields[12]::bigint + fields[13]::bigint) FROM pg_stat_activity,
        string_to_array(split_part(pg_read_file('/proc/' || pid || '/stat', 0, 4096, true), ') ', 2), ' ') fields
      WHERE pid <> pg_backend_pid()
      """;

  private interface Contender {
    QueueContenders.Filled fill(HikariDataSource pool, int items) throws SQLException;
  }

  private QueueBench() {}

  static void measure(Bench bench) throws Exception {
    // Or else the pool's own check of each idle connection would count as a round trip.
    System.setProperty("com.zaxxer.hikari.aliveBypassWindowMs", "60000");
    measure(bench, "launch", QueueContenders::launch);
    measure(bench, "JobRunr", QueueContenders::jobRunr);
    measure(bench, "db-scheduler", QueueContenders::dbScheduler);
  }

  private static void measure(Bench bench, String name, Contender contender) throws Exception {
    for (int round = 1; round <= ROUNDS; round++) {
      try (TestPostgres postgres = new TestPostgres();
          HikariDataSource pool = new HikariDataSource()) {
        String url = postgres.newSchema();
        pool.setJdbcUrl(url + "&sslmode=disable&socketFactory=" + CountingSockets.class.getName());
        QueueContenders.Filled queue = contender.fill(pool, bench.runs);
        TestPostgres.execute(url, "ANALYZE");
        try (Connection observer = DriverManager.getConnection(url)) {
          drain(bench, name, queue, observer, round == ROUNDS);
        }
      }
    }
  }

  private static void drain(
      Bench bench, String name, QueueContenders.Filled queue, Connection observer, boolean reports)
      throws Exception {
    double cpuBefore = cpuMillis(observer);
    long began = System.nanoTime();
    CountingSockets.ROUND_TRIPS.set(0);
    List<AutoCloseable> workers = new ArrayList<>();
    while (workers.size() < WORKERS) {
      workers.add(queue.startWorker().call());
    }
    while (number(observer, "SELECT EXISTS (" + queue.anyOpen() + ")::int") > 0) {
      MILLISECONDS.sleep(100);
    }
    if (reports) {
      bench.report("Items drained a second", name, bench.runs * 1e9 / (System.nanoTime() - began));
      bench.report(
          "CPU for an item, JVM and server (ms)",
          name,
          (cpuMillis(observer) - cpuBefore) / bench.runs);
      bench.report(
          "Round trips for an item", name, (double) CountingSockets.ROUND_TRIPS.get() / bench.runs);
      MILLISECONDS.sleep(2000);
      long seconds = Math.min(20, bench.runs / 20);
      CountingSockets.ROUND_TRIPS.set(0);
      MILLISECONDS.sleep(seconds * 1000);
      bench.report(
          "Round trips a second of an idle worker",
          name,
          (double) CountingSockets.ROUND_TRIPS.get() / seconds / WORKERS);
    }
    for (AutoCloseable worker : workers) {
      worker.close();
    }
  }

  private static double cpuMillis(Connection observer) throws SQLException {
    return ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class).getProcessCpuTime()
            / 1e6
        + 10.0 * number(observer, SERVER_TICKS);
  }

  private static long number(Connection connection, String sql) throws SQLException {
    try (Statement statement = connection.createStatement();
        ResultSet result = statement.executeQuery(sql)) {
      result.next();
      return result.getLong(1);
    }
  }
}
