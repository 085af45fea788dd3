package dev.launch.internal.queue;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.launch.LaunchException;
import dev.launch.internal.util.Failures;
import dev.launch.internal.util.Threads;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import javax.sql.DataSource;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs one statement at a time on PostgreSQL, each in a transaction of its own and within a
 * deadline.
 *
 * <p>BEGIN, the statement and COMMIT travel together. So the server holds no lock while it waits
 * for this JVM, which may be frozen or cut off, and the pool's isolation level does not matter. A
 * statement that locks rows must return little: the server commits only once it has sent the
 * result.
 */
final class Database {
  private static final Logger log = LoggerFactory.getLogger(Database.class);

  /**
   * The server gives up a little earlier than we do, so that it does not carry out a call that we
   * reported as failed.
   */
  private static final String TRANSACTION =
      "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL statement_timeout = '%ds'; %s; COMMIT";

  /** Reads the row at which a result stands. */
  interface RowReader<T> {
    T read(ResultSet result) throws SQLException;
  }

  private final DataSource source;
  private final long deadlineSeconds;

  /**
   * JDBC has no timeout for getting a connection, or for a write to a dead socket. So calls run
   * here, and callers wait.
   */
  private final ExecutorService calls = Threads.unboundedPool("database");

  Database(DataSource source) {
    this(source, 10);
  }

  private Database(DataSource source, long deadlineSeconds) {
    this.source = source;
    this.deadlineSeconds = deadlineSeconds;
  }

  Database withDeadline(Duration deadline) {
    return new Database(source, deadline.toSeconds());
  }

  boolean returnsRows(String sql, Object... parameters) {
    return !query(sql, result -> true, parameters).isEmpty();
  }

  void execute(String sql, Object... parameters) {
    List<Boolean> unused = query(sql, result -> true, parameters);
  }

  /**
   * Runs a statement, and returns its rows. A collection among the parameters becomes an array of
   * text. An interrupt does not end the wait, since the caller must learn whether a write took
   * effect.
   *
   * @throws LaunchException if it fails, or the deadline passes
   */
  <T> List<T> query(String sql, RowReader<T> reader, Object... parameters) {
    CompletableFuture<Connection> inUse = new CompletableFuture<>();
    Future<List<T>> call =
        calls.submit(
            () -> {
              try (Connection connection = source.getConnection()) {
                return inUse.complete(connection)
                    ? inTransaction(connection, sql, reader, parameters)
                    : List.<T>of();
              }
            });
    try {
      return awaitUninterruptibly(call);
    } catch (TimeoutException e) {
      if (!inUse.cancel(false)) {
        calls.execute(() -> abort(inUse.join()));
      }
      call.cancel(true);
      throw new LaunchException(
          LaunchException.Reason.UNAVAILABLE,
          "The queue's database did not answer in " + deadlineSeconds + " s",
          e);
    } catch (ExecutionException e) {
      throw explain(requireNonNullElse(e.getCause(), e));
    }
  }

  private <T> T awaitUninterruptibly(Future<T> call) throws ExecutionException, TimeoutException {
    long deadline = System.nanoTime() + SECONDS.toNanos(deadlineSeconds);
    boolean interrupted = false;
    try {
      while (true) {
        try {
          return call.get(deadline - System.nanoTime(), NANOSECONDS);
        } catch (InterruptedException e) {
          interrupted = true;
        }
      }
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  /**
   * Closes the socket, which frees the thread that is blocked on it and makes a pool discard the
   * connection.
   */
  private static void abort(Connection connection) {
    try {
      connection.abort(Runnable::run);
    } catch (SQLException e) {
      log.warn("Cannot close a database connection that does not answer", e);
    }
  }

  private <T> List<T> inTransaction(
      Connection connection, String sql, RowReader<T> reader, Object... parameters)
      throws SQLException {
    boolean autoCommit = connection.getAutoCommit();
    connection.setAutoCommit(true); // so that the driver adds no BEGIN of its own
    try (PreparedStatement statement =
        connection.prepareStatement(TRANSACTION.formatted(deadlineSeconds - 2, sql))) {
      for (int i = 0; i < parameters.length; i++) {
        statement.setObject(
            i + 1,
            parameters[i] instanceof Collection<?> texts
                ? connection.createArrayOf("text", texts.toArray())
                : parameters[i]);
      }
      List<T> values = new ArrayList<>();
      for (boolean hasRows = statement.execute();
          hasRows || statement.getUpdateCount() != -1;
          hasRows = statement.getMoreResults()) {
        for (ResultSet result = statement.getResultSet(); hasRows && result.next(); ) {
          values.add(reader.read(result));
        }
      }
      return values;
    } catch (SQLException e) {
      rollBack(connection, e);
      throw e;
    } finally {
      if (!connection.isClosed()) {
        connection.setAutoCommit(autoCommit);
      }
    }
  }

  /**
   * Ends the failed transaction, whose COMMIT the server has skipped, before the connection returns
   * to its pool.
   */
  private static void rollBack(Connection connection, SQLException failure) {
    try (Statement statement = connection.createStatement()) {
      statement.execute("ROLLBACK");
    } catch (SQLException e) {
      failure.addSuppressed(e);
    }
  }

  /** See https://www.postgresql.org/docs/current/errcodes-appendix.html. */
  private static LaunchException explain(Throwable failure) {
    if (failure instanceof LaunchException own) {
      return Failures.again(own);
    }
    String code =
        failure instanceof SQLException sql ? requireNonNullElse(sql.getSQLState(), "") : "";
    LaunchException.Reason reason =
        code.equals("42501") || code.startsWith("28")
            ? LaunchException.Reason.FORBIDDEN
            : code.startsWith("22")
                ? LaunchException.Reason.INVALID
                : LaunchException.Reason.UNAVAILABLE;
    LaunchException explained =
        new LaunchException(
            reason,
            "The queue's database failed: " + requireNonNullElse(failure.getMessage(), failure),
            failure);
    return reason == LaunchException.Reason.INVALID ? explained : explained.withRunnerFault(true);
  }
}
