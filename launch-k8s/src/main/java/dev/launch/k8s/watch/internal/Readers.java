package dev.launch.k8s.watch.internal;

import com.google.gson.stream.JsonReader;
import dev.launch.k8s.watch.ObjectReader;
import java.io.IOException;
import java.util.Set;
import java.util.function.Function;

/** Makes an {@link ObjectReader} from its parts. */
public final class Readers {
  public interface Parser<T> {
    T read(JsonReader in) throws IOException;
  }

  private Readers() {}

  public static <T> ObjectReader<T> of(
      Parser<T> parser,
      Function<T, String> uid,
      Function<T, String> version,
      String... unusedKeys) {
    return new ObjectReader<>() {
      @Override
      public Set<String> unusedKeys() {
        return Set.of(unusedKeys);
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
        return version.apply(object);
      }
    };
  }
}
