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
public record DigestReader<T>(
    Parser<T> parser,
    Function<T, String> uid,
    Function<T, String> resourceVersion,
    Set<String> unusedKeys,
    Predicate<T> keep)
    implements ObjectReader<T> {
  public interface Parser<T> {
    T read(JsonReader in) throws IOException;
  }

  public static <T> DigestReader<T> of(
      Parser<T> parser, Function<T, String> uid, Function<T, String> resourceVersion) {
    return new DigestReader<>(parser, uid, resourceVersion, Set.of(), object -> true);
  }

  public static <T> DigestReader<T> of(ObjectReader<T> reader) {
    return reader instanceof DigestReader<T> own
        ? own
        : of(reader::read, reader::uid, reader::resourceVersion);
  }

  public DigestReader<T> without(Set<String> keys) {
    return new DigestReader<>(parser, uid, resourceVersion, keys, keep);
  }

  public DigestReader<T> keeping(Predicate<T> kept) {
    return new DigestReader<>(parser, uid, resourceVersion, unusedKeys, kept);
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
