package dev.launch.k8s.internal.model;

import static dev.launch.k8s.internal.json.Streaming.enterObject;
import static dev.launch.k8s.internal.json.Streaming.nextField;
import static dev.launch.k8s.internal.json.Streaming.number;
import static dev.launch.k8s.internal.json.Streaming.text;
import static dev.launch.k8s.internal.json.Streaming.time;
import static dev.launch.k8s.internal.json.Streaming.word;

import com.google.gson.stream.JsonReader;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** An object's metadata while it is being read. Our records copy what they need, and drop this. */
public final class Metadata {
  public String uid = "";
  public String resourceVersion = "";
  public String namespace = "";
  public String name = "";
  String generateName = "";
  long created;
  long generation;
  boolean hasOwner;
  long deletion;
  long deletionGraceMillis;

  /** Keys and values in turn: a search of these few is cheaper than building a map. */
  final List<String> labels = new ArrayList<>();

  private final List<String> annotations = new ArrayList<>();

  public void read(JsonReader in) throws IOException {
    for (boolean open = enterObject(in); open && nextField(in); ) {
      switch (in.nextName()) {
        case "uid" -> uid = text(in);
        case "resourceVersion" -> resourceVersion = text(in);
        case "namespace" -> namespace = word(in);
        case "name" -> name = text(in);
        case "generateName" -> generateName = text(in);
        case "creationTimestamp" -> created = time(in);
        case "deletionTimestamp" -> deletion = time(in);
        case "deletionGracePeriodSeconds" -> deletionGraceMillis = number(in) * 1000L;
        case "generation" -> generation = number(in);
        case "ownerReferences" -> {
          hasOwner = true;
          in.skipValue();
        }
        case "labels" -> readPairs(in, labels);
        case "annotations" -> readPairs(in, annotations);
        default -> in.skipValue();
      }
    }
  }

  private static void readPairs(JsonReader in, List<String> pairs) throws IOException {
    for (boolean open = enterObject(in); open && nextField(in); ) {
      pairs.add(in.nextName());
      pairs.add(text(in));
    }
  }

  String label(String key) {
    return find(labels, key);
  }

  String annotation(String key) {
    return find(annotations, key);
  }

  private static String find(List<String> pairs, String key) {
    for (int i = 0; i < pairs.size(); i += 2) {
      if (pairs.get(i).equals(key)) {
        return pairs.get(i + 1);
      }
    }
    return "";
  }
}
