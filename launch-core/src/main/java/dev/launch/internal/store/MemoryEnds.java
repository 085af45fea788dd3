package dev.launch.internal.store;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.launch.internal.concurrent.Backoff;
import dev.launch.internal.errors.Failures;
import dev.launch.internal.item.Item;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The unhandled ends of a {@link MemoryStore}'s items. */
final class MemoryEnds implements Store.Ends {
  private record End(Item item, int failures, long dueAt) {}

  /** Stands behind a handler's connection. There is no database, so it only collects enqueues. */
  private record Transaction(List<Item> enqueued) implements InvocationHandler {
    @Override
    public Object invoke(Object proxy, Method method, Object[] arguments) throws Exception {
      if (method.getDeclaringClass() == Object.class) {
        return method.invoke(this, arguments);
      }
      throw Failures.unsupported(
          "A queue in memory has no database. Its handlers' connection serves only for enqueue");
    }
  }

  private final MemoryStore store;
  private final Map<String, Deque<End>> ends = new HashMap<>();

  MemoryEnds(MemoryStore store) {
    this.store = store;
  }

  void add(Item item) {
    ends.values().forEach(unhandled -> unhandled.add(new End(item, 0, store.nanoTime.getAsLong())));
  }

  /** Has the items added if the handler returns. Any other transaction could roll back unseen. */
  static void addOnCommit(Connection connection, List<Item> items) {
    if (!Proxy.isProxyClass(connection.getClass())
        || !(Proxy.getInvocationHandler(connection) instanceof Transaction transaction)) {
      throw Failures.unsupported(
          "A queue in memory cannot join a database's transaction. Use RunQueue.postgres, or enqueue with no connection");
    }
    transaction.enqueued().addAll(items);
  }

  @Override
  public void addHandler(String name) {
    synchronized (store) {
      ends.putIfAbsent(name, new ArrayDeque<>());
    }
  }

  @Override
  public void removeHandler(String name) {
    synchronized (store) {
      ends.remove(name);
    }
  }

  @Override
  public boolean handleNext(String name, Store.Handler handler, Backoff backoff) throws Exception {
    Deque<End> unhandled;
    End end;
    synchronized (store) {
      unhandled = ends.getOrDefault(name, new ArrayDeque<>());
      end =
          unhandled.stream()
              .filter(one -> store.nanoTime.getAsLong() - one.dueAt() >= 0)
              .findFirst()
              .orElse(null);
      if (end == null || !unhandled.remove(end)) {
        return false;
      }
    }
    Transaction transaction = new Transaction(new ArrayList<>());
    try {
      handler.handle(
          (Connection)
              Proxy.newProxyInstance(
                  Connection.class.getClassLoader(),
                  new Class<?>[] {Connection.class},
                  transaction),
          end.item());
      store.insert(transaction.enqueued(), true, null);
      return true;
    } catch (Exception | Error e) {
      synchronized (store) {
        long delay = MILLISECONDS.toNanos(backoff.millis(end.failures() + 1));
        unhandled.add(new End(end.item(), end.failures() + 1, store.nanoTime.getAsLong() + delay));
      }
      throw e;
    }
  }
}
