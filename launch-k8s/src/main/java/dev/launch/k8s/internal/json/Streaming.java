package dev.launch.k8s.internal.json;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import com.google.gson.stream.JsonReader;
import com.google.gson.stream.JsonToken;
import java.io.IOException;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Reads values straight off a {@link JsonReader}. A null or another type reads as empty. */
public final class Streaming {
  /** A lossy table: names repeat across many runs, and one copy of each is enough. */
  private static final @Nullable String[] SHARED = new String[4096];

  private Streaming() {}

  /** Enters an object, or skips whatever else is there and returns false. */
  public static boolean enterObject(JsonReader in) throws IOException {
    boolean isObject = in.peek() == JsonToken.BEGIN_OBJECT;
    if (isObject) {
      in.beginObject();
    } else {
      in.skipValue();
    }
    return isObject;
  }

  /** Returns whether the entered object has another field, and leaves it if not. */
  public static boolean nextField(JsonReader in) throws IOException {
    boolean more = in.hasNext();
    if (!more) {
      in.endObject();
    }
    return more;
  }

  /** Enters an array, or skips whatever else is there and returns false. */
  public static boolean enterArray(JsonReader in) throws IOException {
    boolean isArray = in.peek() == JsonToken.BEGIN_ARRAY;
    if (isArray) {
      in.beginArray();
    } else {
      in.skipValue();
    }
    return isArray;
  }

  /** Returns whether the entered array has another item, and leaves it if not. */
  public static boolean nextItem(JsonReader in) throws IOException {
    boolean more = in.hasNext();
    if (!more) {
      in.endArray();
    }
    return more;
  }

  public static String text(JsonReader in) throws IOException {
    JsonToken token = in.peek();
    if (token == JsonToken.STRING || token == JsonToken.NUMBER) {
      return in.nextString();
    }
    in.skipValue();
    return "";
  }

  /** Reads a text that many objects have in common. */
  public static String word(JsonReader in) throws IOException {
    return shared(text(in));
  }

  public static String shared(String text) {
    int slot = text.hashCode() & (SHARED.length - 1);
    String known = SHARED[slot];
    if (text.equals(known)) {
      return known;
    }
    SHARED[slot] = text;
    return text;
  }

  public static int number(JsonReader in) throws IOException {
    if (in.peek() == JsonToken.NUMBER) {
      return (int) in.nextDouble();
    }
    in.skipValue();
    return 0;
  }

  public static long time(JsonReader in) throws IOException {
    return Times.millis(text(in));
  }

  /** Reads one field of an object, or of objects within it, and skips all else. */
  public static String textAt(JsonReader in, String... path) throws IOException {
    return textAt(in, path, 0);
  }

  private static String textAt(JsonReader in, String[] path, int depth) throws IOException {
    if (depth == path.length) {
      return text(in);
    }
    String found = "";
    for (boolean open = enterObject(in); open && nextField(in); ) {
      if (in.nextName().equals(path[depth])) {
        found = textAt(in, path, depth + 1);
      } else {
        in.skipValue();
      }
    }
    return found;
  }

  /** Reads as a tree the fields of an object that are wanted. */
  public static JsonObject fields(JsonReader in, Predicate<String> wanted) throws IOException {
    JsonObject object = new JsonObject();
    for (boolean open = enterObject(in); open && nextField(in); ) {
      String name = in.nextName();
      if (wanted.test(name)) {
        object.add(name, JsonParser.parseReader(in));
      } else {
        in.skipValue();
      }
    }
    return object;
  }
}
