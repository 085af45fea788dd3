package dev.launch.k8s.internal.watch;

import static dev.launch.k8s.internal.json.Streaming.enterArray;
import static dev.launch.k8s.internal.json.Streaming.fields;
import static dev.launch.k8s.internal.json.Streaming.nextField;
import static dev.launch.k8s.internal.json.Streaming.nextItem;
import static dev.launch.k8s.internal.json.Streaming.textAt;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import com.google.gson.Strictness;
import com.google.gson.stream.JsonReader;
import com.google.gson.stream.JsonToken;
import dev.launch.k8s.internal.api.Refusal;
import dev.launch.k8s.internal.api.Reply;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.StringReader;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;

/** Takes apart the server's pages and events, and hands their objects on. */
final class Responses {
  private final ObjectCache<?> known;
  private final AtomicLong events = new AtomicLong();

  Responses(ObjectCache<?> known) {
    this.known = known;
  }

  long eventCount() {
    return events.get();
  }

  JsonReader open(InputStream body) {
    return new JsonReader(new InputStreamReader(new Pruner(body, known.unusedKeys()), UTF_8));
  }

  JsonReader openPage(InputStream body) {
    return open(known.awaitsKnownObjects() ? new ChangedItems(body, known::listIfUnchanged) : body);
  }

  /** Returns the page's metadata. */
  JsonObject readPage(JsonReader in) throws IOException {
    JsonObject metadata = new JsonObject();
    in.beginObject();
    while (nextField(in)) {
      switch (in.nextName()) {
        case "metadata" -> metadata = fields(in, name -> true);
        case "items" -> {
          for (boolean open = enterArray(in); open && nextItem(in); ) {
            if (in.peek() == JsonToken.NUMBER) {
              in.skipValue(); // it has not changed
            } else {
              known.readListItem(in);
            }
          }
        }
        default -> in.skipValue();
      }
    }
    return metadata;
  }

  /** Blocks until an event begins, or the server ends the stream. */
  static boolean hasEvent(JsonReader in) throws IOException {
    // A watch is many documents in a row, which only a lenient reader takes.
    in.setStrictness(Strictness.LENIENT);
    try {
      return in.peek() != JsonToken.END_DOCUMENT;
    } catch (EOFException e) {
      // Gson's own, which has a message, means a stream with no document. The socket's is a cut.
      if (String.valueOf(e.getMessage()).startsWith("End of input")) {
        return false;
      }
      throw e;
    }
  }

  /** Tells the version to resume from as soon as it is known, since the stream may be cut next. */
  void readEvent(JsonReader in, Consumer<String> resumeFrom) throws IOException {
    String type = null;
    String objectBeforeType = null;
    in.beginObject();
    while (nextField(in)) {
      String field = in.nextName();
      if (field.equals("type")) {
        type = in.nextString();
      } else if (!field.equals("object")) {
        in.skipValue();
      } else if (type == null) {
        objectBeforeType = JsonParser.parseReader(in).toString();
      } else {
        readObject(type, in, resumeFrom);
      }
    }
    if (type != null && objectBeforeType != null) {
      readObject(type, new JsonReader(new StringReader(objectBeforeType)), resumeFrom);
    }
  }

  private void readObject(String type, JsonReader in, Consumer<String> resumeFrom)
      throws IOException {
    String version = "";
    switch (type) {
      case "ADDED", "MODIFIED", "DELETED" -> {
        events.incrementAndGet();
        version = known.readChange(in, type.equals("DELETED"));
      }
      case "BOOKMARK" -> version = textAt(in, "metadata", "resourceVersion");
      case "ERROR" -> throw new Refusal(Reply.ofStatus(fields(in, name -> true)));
      default -> in.skipValue();
    }
    if (!version.isEmpty()) {
      resumeFrom.accept(version);
    }
  }
}
