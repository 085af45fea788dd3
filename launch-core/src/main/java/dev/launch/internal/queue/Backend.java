package dev.launch.internal.queue;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.launch.RunSpec;
import dev.launch.agent.ItemState;
import dev.launch.agent.QueueItem;
import dev.launch.agent.RunQueue;
import dev.launch.internal.format.Settings;
import dev.launch.internal.util.Failures;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A queue's store, and a signal for changes made in this JVM. Others' changes are polled for. */
public final class Backend {

  // Set once by RunQueue, so that sweeps reach its store without that being public API.
  private static volatile @Nullable Function<RunQueue, Backend> unwrap;
  private static volatile @Nullable Function<Row, QueueItem> view;

  private final Store store;
  private long changes;

  public Backend(Store store) {
    this.store = store;
  }

  public static void readQueuesWith(
      Function<RunQueue, Backend> unwrapper, Function<Row, QueueItem> viewer) {
    unwrap = unwrapper;
    view = viewer;
  }

  public static Backend of(RunQueue queue) {
    return requireNonNull(unwrap).apply(requireNonNull(queue));
  }

  public static QueueItem item(Row row) {
    return requireNonNull(view).apply(row);
  }

  public Store store() {
    return store;
  }

  /** Stores a spec unless its id is there, and returns what is stored under that id. */
  public Row add(
      RunSpec spec,
      String queue,
      int priority,
      String runner,
      String group,
      List<String> warnings) {
    if (Settings.of(spec).hasSecretValues() || ManifestSecrets.arePresent(spec)) {
      throw Failures.invalid(
          "A queue stores no secret values: use envFromSecret and pullSecret, and no Secret in the manifest");
    }
    String id = spec.id().orElseThrow();
    if (id.getBytes(UTF_8).length > 1024 || id.indexOf(0) >= 0) {
      throw Failures.invalid("An item's id may have 1024 bytes at most, and no NUL character");
    }
    Progress progress = new Progress();
    warnings.forEach(progress::warn);
    Row stored =
        store.insert(
            new Row(
                new Lease(id, 0, 0),
                queue,
                priority,
                runner,
                group,
                Settings.of(spec).toJson().toString(),
                ItemState.WAITING,
                null,
                progress.toJson(),
                ""));
    changed();
    return stored;
  }

  public synchronized void changed() {
    changes++;
    notifyAll();
  }

  public synchronized long changeCount() {
    return changes;
  }

  public synchronized void awaitChange(long seen, long nanos) throws InterruptedException {
    for (long deadline = System.nanoTime() + nanos;
        changes == seen && deadline - System.nanoTime() > 0; ) {
      NANOSECONDS.timedWait(this, deadline - System.nanoTime());
    }
  }
}
