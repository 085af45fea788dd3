package dev.launch.k8s.internal.watch;

import com.google.gson.stream.JsonReader;
import dev.launch.LaunchException;
import dev.launch.k8s.watch.WatchHandler;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The objects that the handler knows of, so that a fresh list tells it only what changed. */
final class ObjectCache<T> {
  private static final Logger log = LoggerFactory.getLogger("dev.launch.k8s.watch.ResumingWatch");

  private final CompactReader<T> reader;
  private final WatchHandler<T> handler;

  private final Map<String, T> objects = new HashMap<>();
  private Map<String, T> unlisted = new HashMap<>();

  ObjectCache(CompactReader<T> reader, WatchHandler<T> handler) {
    this.reader = reader;
    this.handler = handler;
  }

  Set<String> unusedKeys() {
    return reader.unusedKeys();
  }

  void beginList() {
    unlisted = new HashMap<>(objects);
  }

  boolean awaitsKnownObjects() {
    return !unlisted.isEmpty();
  }

  /** Takes an object as listed if it is known in this very version, and returns whether it is. */
  boolean listIfUnchanged(String uid, String resourceVersion) {
    T before = unlisted.get(uid);
    return before != null
        && reader.resourceVersion(before).equals(resourceVersion)
        && unlisted.remove(uid) != null;
  }

  void readListItem(JsonReader in) throws IOException {
    T object = reader.read(in);
    T before = unlisted.remove(reader.uid(object));
    if (before == null || !reader.resourceVersion(before).equals(reader.resourceVersion(object))) {
      update(object);
    }
  }

  void endList() {
    unlisted.forEach(
        (uid, lastSeen) -> {
          tell(to -> to.vanished(lastSeen));
          objects.remove(uid);
        });
    unlisted = new HashMap<>();
    tell(WatchHandler::listed);
  }

  /** Returns the version to resume from. */
  String readChange(JsonReader in, boolean deleted) throws IOException {
    T object = reader.read(in);
    if (deleted) {
      objects.remove(reader.uid(object));
      tell(to -> to.deleted(object));
    } else {
      update(object);
    }
    return reader.resourceVersion(object);
  }

  private void update(T object) {
    tell(to -> to.updated(object));
    // Removing first lets go of the old object's copy of the key.
    objects.remove(reader.uid(object));
    if (reader.keep().test(object)) {
      objects.put(reader.uid(object), object);
    }
  }

  void tellFailure(LaunchException problem) {
    try {
      handler.failed(problem);
    } catch (RuntimeException | Error e) {
      log.warn("A watch handler failed", e);
    }
  }

  /**
   * Calls the handler, and logs what it throws. An error of the JVM's own, such as a lack of
   * memory, fails the watch instead, which then delivers the event again.
   */
  void tell(Consumer<WatchHandler<T>> call) {
    try {
      call.accept(handler);
    } catch (RuntimeException | AssertionError e) {
      log.warn("A watch handler failed", e);
    }
  }
}
