package dev.launch.internal.store.postgres;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.launch.LaunchException;
import dev.launch.internal.concurrent.Threads;
import dev.launch.internal.errors.Failures;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Savepoint;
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
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs statements on PostgreSQL, each call in a transaction of its own and within a deadline.
 *
 * <p>BEGIN, the statements and COMMIT travel together. So the server holds no lock while it waits
 * for this JVM, which may be frozen or cut off, and the pool's isolation level does not matter. A
 * statement that locks rows must return little: the server commits only once it has sent the
 * result.
 */
final class Database {
  private static final Logger log = LoggerFactory.getLogger(Database.class);
  private static final String READ_ONLY = "25006";

  /**
   * The server gives up a little earlier than we do, so that it does not carry out a call that we
   * reported as failed. With some of the driver's options, such as {@code stringtype}, COMMIT does
   * travel alone, so the server also ends a transaction in which this JVM falls silent.
   */
  private static final String BEGIN =
      "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL statement_timeout = '%ds'; SET LOCAL idle_in_transaction_session_timeout = '5s'; ";

  /** Reads the row at which a result stands. */
  interface RowReader<T> {
    T read(ResultSet result) throws SQLException;
  }

  /** Works with a connection. */
  interface Work {
    void run(Connection connection) throws Exception;
  }

  private final DataSource source;
  private final long deadlineSeconds;
  private final String begin;

  /** The caller's own transaction, in which statements run in place of ours. */
  private final @Nullable Connection joined;

  /**
   * JDBC has no timeout for getting a connection, or for a write to a dead socket. So calls run
   * here.
   */
  private final ExecutorService calls;

  Database(DataSource source) {
    this(source, 10, null, Threads.unboundedPool("database"));
  }

  private Database(
      DataSource source, long deadlineSeconds, @Nullable Connection joined, ExecutorService calls) {
    this.source = source;
    this.deadlineSeconds = deadlineSeconds;
    this.joined = joined;
    this.calls = calls;
    begin = BEGIN.formatted(deadlineSeconds - 2);
  }

  Database withDeadline(Duration deadline) {
    return new Database(source, deadline.toSeconds(), joined, calls);
  }

  /**
   * Returns one whose statements are part of the caller's transaction, and have no deadline of
   * ours.
   */
  Database within(Connection transaction) {
    return new Database(source, deadlineSeconds, transaction, calls);
  }

  boolean returnsRows(String sql, @Nullable Object... parameters) {
    return !query(sql, result -> true, parameters).isEmpty();
  }

  void execute(String sql, @Nullable Object... parameters) {
    query(sql, result -> true, parameters);
  }

  /**
   * Runs statements, and returns the rows of all. A collection among the parameters becomes an
   * array of text. An interrupt does not end the wait, since the caller must learn whether a write
   * took effect.
   *
   * @throws LaunchException if it fails, or the deadline passes
   */
  <T> List<T> query(String sql, RowReader<T> reader, @Nullable Object... parameters) {
    return changeAndQuery(sql, "", reader, parameters);
  }

  /** As {@link #query}, and reads more in the same round trip, once the locks are released. */
  <T> List<T> changeAndQuery(
      String change, String afterCommit, RowReader<T> reader, @Nullable Object... parameters) {
    if (joined != null) {
      return inCallersTransaction(joined, change + "; " + afterCommit, reader, parameters);
    }
    return withConnection(
        connection ->
            runAndClose(
                connection, begin + change + "; COMMIT; " + afterCommit, reader, parameters));
  }

  private interface Call<T> {
    T call(Connection connection) throws SQLException;
  }

  /** Makes a call, which must close its connection or return it, within the deadline. */
  private <T> T withConnection(Call<T> work) {
    CompletableFuture<Connection> inUse = new CompletableFuture<>();
    Future<T> call =
        calls.submit(
            () -> {
              Connection connection = source.getConnection();
              if (!inUse.complete(connection)) {
                connection.close();
                throw new SQLException("The connection came too late");
              }
              return work.call(connection);
            });
    try {
      return awaitUninterruptibly(call);
    } catch (TimeoutException e) {
      boolean gotNone = inUse.cancel(false);
      if (!gotNone) {
        calls.execute(() -> abort(inUse.join()));
      }
      call.cancel(true);
      String remedy =
          gotNone
              ? ": its pool gave no connection. If threads hold them all while they enqueue, pass each one's own to enqueue"
              : "";
      throw new LaunchException(
          LaunchException.Reason.UNAVAILABLE,
          "The queue's database did not answer in " + deadlineSeconds + " s" + remedy,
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

  /** Closes the socket, which frees a thread that is blocked on it, and makes a pool discard it. */
  private static void abort(Connection connection) {
    try {
      connection.abort(Runnable::run);
    } catch (SQLException e) {
      log.warn("Cannot close a database connection", e);
    }
  }

  private static <T> List<T> runAndClose(
      Connection connection, String sql, RowReader<T> reader, @Nullable Object... parameters)
      throws SQLException {
    boolean autoCommit = true;
    try {
      autoCommit = connection.getAutoCommit();
      connection.setAutoCommit(true); // so that the driver adds no BEGIN of its own
      return run(connection, sql, reader, parameters);
    } catch (SQLException e) {
      recover(connection, e);
      throw e;
    } finally {
      giveBack(connection, autoCommit);
    }
  }

  private static void giveBack(Connection connection, boolean autoCommit) {
    try (connection) {
      connection.setAutoCommit(autoCommit);
    } catch (SQLException e) {
      log.debug("The connection is broken, so its pool discards it", e);
    }
  }

  /**
   * Ends the failed transaction, whose COMMIT the server has skipped. A connection to a server that
   * has become a standby is given up, since its pool would take it for healthy.
   */
  private static void recover(Connection connection, Throwable failure) {
    try (Statement statement = connection.createStatement()) {
      statement.execute("ROLLBACK");
    } catch (SQLException e) {
      failure.addSuppressed(e);
    }
    if (failure instanceof SQLException sql && READ_ONLY.equals(sql.getSQLState())) {
      abort(connection);
    }
  }

  /** A savepoint keeps a failure from spoiling the rest of the transaction. */
  private static <T> List<T> inCallersTransaction(
      Connection connection, String sql, RowReader<T> reader, @Nullable Object... parameters) {
    try {
      Savepoint before = connection.getAutoCommit() ? null : connection.setSavepoint();
      try {
        return run(connection, sql, reader, parameters);
      } catch (SQLException e) {
        if (before != null) {
          connection.rollback(before);
        }
        throw e;
      } finally {
        if (before != null) {
          connection.releaseSavepoint(before);
        }
      }
    } catch (SQLException e) {
      throw explain(e);
    }
  }

  /**
   * Runs a statement, and if it gives a row, the work in the same transaction. The work runs on the
   * calling thread, and has no deadline.
   */
  void inOpenTransaction(String sql, RowReader<?> reader, String parameter, Work work)
      throws Exception {
    record Open(Connection connection, boolean autoCommit, boolean hasRow) {}
    Open open =
        withConnection(
            connection -> {
              boolean autoCommit = true;
              try {
                autoCommit = connection.getAutoCommit();
                connection.setAutoCommit(false);
                boolean hasRow = !run(connection, sql, reader, parameter).isEmpty();
                if (!hasRow) {
                  connection.rollback();
                }
                return new Open(connection, autoCommit, hasRow);
              } catch (SQLException | RuntimeException e) {
                recover(connection, e);
                giveBack(connection, autoCommit);
                throw e;
              }
            });
    try {
      if (open.hasRow()) {
        work.run(open.connection());
        // Fails if the work has swallowed an error, after which COMMIT would roll back in silence.
        run(open.connection(), "SELECT", result -> true);
        open.connection().commit();
      }
    } catch (Exception | Error e) {
      recover(open.connection(), e);
      throw e;
    } finally {
      giveBack(open.connection(), open.autoCommit());
    }
  }

  private static <T> List<T> run(
      Connection connection, String sql, RowReader<T> reader, @Nullable Object... parameters)
      throws SQLException {
    try (PreparedStatement statement = connection.prepareStatement(sql)) {
      for (int i = 0; i < parameters.length; i++) {
        if (parameters[i] instanceof Collection<?> texts) {
          statement.setArray(i + 1, connection.createArrayOf("text", texts.toArray(new String[0])));
        } else if (parameters[i] == null) {
          statement.setString(i + 1, null);
        } else {
          statement.setObject(i + 1, parameters[i]);
        }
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
    }
  }

  /** See https://www.postgresql.org/docs/current/errcodes-appendix.html. */
  private static LaunchException explain(Throwable failure) {
    if (failure instanceof LaunchException own) {
      return Failures.again(own);
    }
    String code =
        failure instanceof SQLException sql ? requireNonNullElse(sql.getSQLState(), "") : "";
    String message = requireNonNullElse(failure.getMessage(), failure.toString());
    if (code.equals(Migrations.ID_TAKEN)) {
      return Failures.idTaken(
          message.substring(message.indexOf("<<") + 2, message.lastIndexOf(">>")));
    }
    if (code.startsWith("22")) {
      return new LaunchException(
          LaunchException.Reason.INVALID, "The queue's database failed: " + message, failure);
    }
    if (code.equals("26000") || code.equals("42P05")) {
      message += ". Behind PgBouncer in transaction mode, add prepareThreshold=0 to the JDBC URL";
    }
    boolean isRefused = code.equals("42501") || code.startsWith("28");
    return new LaunchException(
            isRefused ? LaunchException.Reason.FORBIDDEN : LaunchException.Reason.UNAVAILABLE,
            "The queue's database failed: " + message,
            failure)
        .withRunnerFault(true);
  }
}
