package dev.launch.k8s.watch;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import com.google.gson.stream.JsonReader;
import dev.launch.k8s.internal.api.Json;
import dev.launch.k8s.watch.internal.Readers;
import java.io.IOException;
import java.util.Set;

/**
 * Reads one object of a watch into whatever is worth keeping of it. Yours to implement.
 *
 * @param <T> what is kept, ideally a small immutable record
 */
public interface ObjectReader<T> {
  /**
   * Consumes exactly one JSON object. Items of a list may lack {@code kind} and {@code apiVersion}.
   */
  T read(JsonReader in) throws IOException;

  /** Returns the object's {@code metadata.uid}. */
  String uid(T object);

  /** Returns the object's {@code metadata.resourceVersion}. */
  String resourceVersion(T object);

  /**
   * Returns keys, of up to 32 bytes, that this reader does not need. An object or array under one
   * of them, at any depth, arrives empty, which saves most of the cost of skipping it.
   */
  default Set<String> unusedKeys() {
    return Set.of();
  }

  /** Returns a reader of whole trees, which is handy, but keeps several kB for each object. */
  static ObjectReader<JsonObject> trees() {
    return Readers.of(
        in -> JsonParser.parseReader(in).getAsJsonObject(),
        object -> Json.text(object, "metadata.uid"),
        object -> Json.text(object, "metadata.resourceVersion"));
  }
}
