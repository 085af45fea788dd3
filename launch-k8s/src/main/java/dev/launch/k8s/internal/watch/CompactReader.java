package dev.launch.k8s.internal.watch;

import com.google.gson.stream.JsonReader;
import dev.launch.k8s.watch.ObjectReader;
import java.io.IOException;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;

/**
 * Our own readers, which can also save a watch work and memory.
 *
 * @param unusedKeys keys of up to 32 bytes. An object or array under one, at any depth, arrives
 *     empty
 * @param keep which objects the watch remembers. The handler hears of the others too, and again
 *     with each list, but never that they have vanished
 */
public record CompactReader<T>(
    Parser<T> parser,
    Function<T, String> uid,
    Function<T, String> resourceVersion,
    Set<String> unusedKeys,
    Predicate<T> keep)
    implements ObjectReader<T> {
  public interface Parser<T> {
    T read(JsonReader in) throws IOException;
  }

  public static <T> CompactReader<T> of(
      Parser<T> parser, Function<T, String> uid, Function<T, String> resourceVersion) {
    return new CompactReader<>(parser, uid, resourceVersion, Set.of(), object -> true);
  }

  public static <T> CompactReader<T> of(ObjectReader<T> reader) {
    return reader instanceof CompactReader<T> own
        ? own
        : of(reader::read, reader::uid, reader::resourceVersion);
  }

  public CompactReader<T> without(Set<String> keys) {
    return new CompactReader<>(parser, uid, resourceVersion, keys, keep);
  }

  public CompactReader<T> keeping(Predicate<T> kept) {
    return new CompactReader<>(parser, uid, resourceVersion, unusedKeys, kept);
  }

  @Override
  public T read(JsonReader in) throws IOException {
    return parser.read(in);
  }

  @Override
  public String uid(T object) {
    return uid.apply(object);
  }

  @Override
  public String resourceVersion(T object) {
    return resourceVersion.apply(object);
  }
}
