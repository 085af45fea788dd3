package dev.launch.k8s.watch;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import com.google.gson.stream.JsonReader;
import dev.launch.k8s.internal.json.Json;
import dev.launch.k8s.internal.watch.CompactReader;
import java.io.IOException;

/**
 * Reads one object of a watch into whatever is worth keeping of it. Yours to implement. It is
 * called on the watch's own thread.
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

  /** Returns a reader of whole trees, which is handy, but keeps several kB for each object. */
  static ObjectReader<JsonObject> trees() {
    return CompactReader.of(
        in -> JsonParser.parseReader(in).getAsJsonObject(),
        object -> Json.text(object, "metadata.uid"),
        object -> Json.text(object, "metadata.resourceVersion"));
  }
}
