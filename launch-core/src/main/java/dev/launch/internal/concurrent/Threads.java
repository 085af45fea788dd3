package dev.launch.internal.concurrent;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.time.Duration;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.atomic.AtomicInteger;

/** Our threads: named, daemon, and started only when needed. */
public final class Threads {
  private Threads() {}

  public static ThreadFactory named(String name) {
    AtomicInteger count = new AtomicInteger();
    return task -> unstarted(name + "-" + count.incrementAndGet(), task);
  }

  /**
   * Returns a factory of virtual threads on Java 24 and later, and of platform threads before. On
   * 21 to 23, a virtual thread that blocks in a synchronized block keeps its carrier, and users'
   * runners and log stores may block so. A mix of both kinds is slower still, since the few
   * carriers then compete with hundreds of platform threads for the cores.
   */
  public static ThreadFactory virtual(String name) {
    if (Runtime.version().feature() < 24) {
      return named(name);
    }
    try {
      Class<?> builder = Class.forName("java.lang.Thread$Builder");
      Object virtual = Thread.class.getMethod("ofVirtual").invoke(null);
      builder
          .getMethod("name", String.class, long.class)
          .invoke(virtual, "launch-" + name + "-", 1);
      return (ThreadFactory) builder.getMethod("factory").invoke(virtual);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("Cannot make virtual threads", e);
    }
  }

  public static Thread start(String name, Runnable task) {
    Thread thread = unstarted(name, task);
    thread.start();
    return thread;
  }

  public static Thread unstarted(String name, Runnable task) {
    Thread thread = new Thread(task, "launch-" + name);
    thread.setDaemon(true);
    return thread;
  }

  /** Returns a pool whose threads end when idle, and which drops tasks once it is shut down. */
  public static ThreadPoolExecutor pool(String name, int size) {
    ThreadPoolExecutor pool =
        new ThreadPoolExecutor(
            size,
            size,
            5,
            SECONDS,
            new LinkedBlockingQueue<>(),
            named(name),
            new ThreadPoolExecutor.DiscardPolicy());
    pool.allowCoreThreadTimeOut(true);
    return pool;
  }

  /**
   * Returns a pool that starts each task at once, on an idle thread or a new one, and drops tasks
   * once it is shut down.
   */
  public static ThreadPoolExecutor unboundedPool(String name) {
    return unboundedPool(named(name));
  }

  public static ThreadPoolExecutor unboundedPool(ThreadFactory threads) {
    return new ThreadPoolExecutor(
        0,
        Integer.MAX_VALUE,
        5,
        SECONDS,
        new SynchronousQueue<>(),
        threads,
        new ThreadPoolExecutor.DiscardPolicy());
  }

  /** Waits a moment for a thread that was told to end. */
  public static void join(Thread thread, Duration limit) {
    try {
      if (thread != Thread.currentThread()) {
        thread.join(Math.max(1, limit.toMillis()));
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
