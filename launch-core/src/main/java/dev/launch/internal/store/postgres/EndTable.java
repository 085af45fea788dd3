package dev.launch.internal.store.postgres;

import static java.util.Objects.requireNonNull;

import dev.launch.internal.concurrent.Backoff;
import dev.launch.internal.item.Item;
import dev.launch.internal.store.Store;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/**
 * The unhandled ends in PostgreSQL. Each has a copy of its item, which may be retried or deleted.
 */
record EndTable(ItemTable items) implements Store.Ends {
  /** The row's lock keeps other handlers off it. A JVM that dies frees it at once. */
  private static final String TAKE =
      """
      SET LOCAL idle_in_transaction_session_timeout = '10min';
      WITH taken AS (DELETE FROM launch_ends WHERE (handler, number) = (
        SELECT handler, number FROM launch_ends WHERE handler = ? AND due_at <= now() ORDER BY number LIMIT 1 FOR UPDATE SKIP LOCKED)
        RETURNING number, failures, item AS copy)
      SELECT number, failures, item.sent, %s FROM taken, json_populate_record(NULL::launch_items, copy) item
      """
          .formatted(ItemTable.COLUMNS);

  private record End(long number, int failures, Item item) {}

  @Override
  public void addHandler(String name) {
    items
        .database()
        .execute("INSERT INTO launch_end_handlers VALUES (?) ON CONFLICT DO NOTHING", name);
  }

  @Override
  public void removeHandler(String name) {
    items
        .database()
        .execute(
            "DELETE FROM launch_end_handlers WHERE name = ?; DELETE FROM launch_ends WHERE handler = ?",
            name,
            name);
  }

  @Override
  public boolean handleNext(String name, Store.Handler handler, Backoff backoff) throws Exception {
    List<End> taken = new ArrayList<>();
    try {
      items
          .database()
          .inOpenTransaction(
              TAKE,
              result -> taken.add(new End(result.getLong(1), result.getInt(2), items.item(result))),
              name,
              connection -> handler.handle(guarded(connection), taken.get(0).item()));
      return !taken.isEmpty();
    } catch (Exception | Error e) {
      for (End end : taken) {
        items
            .database()
            .execute(
                "UPDATE launch_ends SET failures = failures + 1, due_at = now() + ?::bigint"
                    + ItemTable.MILLIS
                    + " WHERE handler = ? AND number = ?",
                backoff.millis(end.failures() + 1),
                name,
                end.number());
      }
      throw e;
    }
  }

  /** Keeps a handler from ending the transaction, which would part its writes from the end's. */
  private static Connection guarded(Connection connection) {
    InvocationHandler guard =
        (proxy, method, arguments) -> {
          String call = method.getName();
          if (call.equals("close")) {
            return null;
          }
          if (call.equals("commit")
              || (call.equals("rollback") && arguments == null)
              || (call.equals("setAutoCommit") && (Boolean) arguments[0])) {
            throw new SQLException(
                "An end's handler must not call " + call + ". Return to commit, or throw");
          }
          try {
            return method.invoke(connection, arguments);
          } catch (InvocationTargetException e) {
            throw requireNonNull(e.getCause());
          }
        };
    return (Connection)
        Proxy.newProxyInstance(
            Connection.class.getClassLoader(), new Class<?>[] {Connection.class}, guard);
  }
}
