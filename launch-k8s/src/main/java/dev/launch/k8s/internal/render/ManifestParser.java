package dev.launch.k8s.internal.render;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonNull;
import com.google.gson.JsonObject;
import com.google.gson.JsonParseException;
import com.google.gson.JsonParser;
import com.google.gson.JsonPrimitive;
import com.google.gson.Strictness;
import com.google.gson.stream.JsonReader;
import com.google.gson.stream.JsonToken;
import dev.launch.internal.Failures;
import dev.launch.k8s.internal.api.Json;
import java.io.IOException;
import java.io.StringReader;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.yaml.snakeyaml.LoaderOptions;
import org.yaml.snakeyaml.Yaml;
import org.yaml.snakeyaml.error.MarkedYAMLException;
import org.yaml.snakeyaml.error.YAMLException;
import org.yaml.snakeyaml.nodes.MappingNode;
import org.yaml.snakeyaml.nodes.Node;
import org.yaml.snakeyaml.nodes.NodeTuple;
import org.yaml.snakeyaml.nodes.ScalarNode;
import org.yaml.snakeyaml.nodes.SequenceNode;
import org.yaml.snakeyaml.nodes.Tag;

/** Reads YAML or JSON into the trees that kubectl would send. */
public final class ManifestParser {
  private static final int MAX_BYTES = 3 << 20;
  private static final int MAX_DEPTH = 100;

  /** Places that hold only text, where an unquoted {@code 1.10} or {@code on} means just that. */
  private static final Pattern TEXT_ONLY =
      Pattern.compile(
          "(^|/)(env/\\*/value|(args|command|arguments)/\\*|(labels|annotations|nodeSelector|matchLabels)/[^/]+)$|^/(data|stringData)/[^/]+$");

  private static final Pattern BOOLEAN =
      Pattern.compile(
          "([yY]|[yY]es|YES|[tT]rue|TRUE|[oO]n|ON)|[nN]|[nN]o|NO|[fF]alse|FALSE|[oO]ff|OFF");
  private static final Pattern INTEGER =
      Pattern.compile("([-+]?)(?:0[xX]([0-9a-fA-F]+)|0[oO]?([0-7]+)|0[bB]([01]+)|([0-9]+))");
  private static final Pattern DECIMAL =
      Pattern.compile("[-+]?(\\.[0-9]+|[0-9]+(\\.[0-9]*)?)([eE][-+]?[0-9]{1,3})?");

  private long room = MAX_BYTES;

  private ManifestParser() {}

  public static List<JsonObject> parse(String manifest) {
    if (manifest.length() > MAX_BYTES || manifest.getBytes(UTF_8).length > MAX_BYTES) {
      throw Failures.invalid("The manifest is larger than 3 MiB");
    }
    String text = manifest.startsWith("\uFEFF") ? manifest.substring(1) : manifest;
    List<JsonObject> objects = new ArrayList<>();
    for (JsonElement document : documents(text)) {
      if (Json.text(document, "kind").endsWith("List") && Json.has(document, "items")) {
        objects.addAll(Json.objects(document, "items"));
      } else if (document instanceof JsonObject object) {
        objects.add(object);
      } else if (!document.isJsonNull()) {
        throw Failures.invalid(
            "A document of the manifest is not a mapping with apiVersion and kind");
      }
    }
    return objects;
  }

  private static List<JsonElement> documents(String text) {
    if (text.stripLeading().startsWith("{")) {
      try {
        JsonReader in = new JsonReader(new StringReader(text));
        in.setStrictness(Strictness.STRICT);
        JsonElement json = JsonParser.parseReader(in);
        if (in.peek() == JsonToken.END_DOCUMENT) {
          return List.of(keepAsTyped(json, "", 0));
        }
      } catch (JsonParseException | IOException e) {
        // YAML's flow style starts the same way, and its parser names the line of a real mistake.
        return yaml(text.replaceAll("(?m)^\t+", " "));
      }
    }
    return yaml(text);
  }

  private static JsonElement keepAsTyped(JsonElement json, String path, int depth) {
    checkDepth(depth);
    if (json instanceof JsonObject object) {
      object.asMap().replaceAll((key, value) -> keepAsTyped(value, child(path, key), depth + 1));
    } else if (json instanceof JsonArray array) {
      array.asList().replaceAll(item -> keepAsTyped(item, path + "/*", depth + 1));
    } else if (json instanceof JsonPrimitive value
        && !value.isString()
        && TEXT_ONLY.matcher(path).find()) {
      return new JsonPrimitive(value.getAsString());
    }
    return json;
  }

  private static String child(String path, String key) {
    return path + "/" + key.substring(0, Math.min(key.length(), 32)).replace('/', '_');
  }

  private static void checkDepth(int depth) {
    if (depth > MAX_DEPTH) {
      throw Failures.invalid("The manifest is nested deeper than " + MAX_DEPTH);
    }
  }

  private static List<JsonElement> yaml(String text) {
    LoaderOptions options = new LoaderOptions();
    options.setNestingDepthLimit(MAX_DEPTH);
    options.setMaxAliasesForCollections(
        Integer.MAX_VALUE); // what they expand to is bounded instead
    ManifestParser parser = new ManifestParser();
    List<JsonElement> documents = new ArrayList<>();
    try {
      for (Node document : new Yaml(options).composeAll(new StringReader(text))) {
        documents.add(parser.convert(document, "", 0));
      }
    } catch (MarkedYAMLException e) {
      // The parser's own message quotes the line, which may be part of a Secret.
      String context =
          e.getContextMark() == null
              ? ""
              : " (" + e.getContext() + " from line " + (e.getContextMark().getLine() + 1) + ")";
      throw Failures.invalid(
          "The manifest has bad syntax at line "
              + (e.getProblemMark().getLine() + 1)
              + ": "
              + e.getProblem()
              + context);
    } catch (YAMLException e) {
      String problem = String.valueOf(e.getMessage());
      throw Failures.invalid(
          problem.startsWith("Nesting")
              ? "The manifest is nested deeper than " + MAX_DEPTH
              : "The manifest cannot be read: " + problem);
    }
    return documents;
  }

  private JsonElement convert(Node node, String path, int depth) {
    checkDepth(depth);
    spend(node instanceof ScalarNode scalar ? scalar.getValue().length() + 1 : 2);
    if (node instanceof ScalarNode scalar) {
      return scalar(scalar, path);
    }
    if (node instanceof SequenceNode sequence) {
      JsonArray array = new JsonArray();
      sequence.getValue().forEach(item -> array.add(convert(item, path + "/*", depth + 1)));
      return array;
    }
    JsonObject object = new JsonObject();
    for (NodeTuple entry : ((MappingNode) node).getValue()) {
      if (!(entry.getKeyNode() instanceof ScalarNode key)) {
        throw Failures.invalid(
            "The manifest has a key that is not text at line "
                + (entry.getKeyNode().getStartMark().getLine() + 1)
                + ". Is a template left unfilled?");
      }
      spend(key.getValue().length());
      if (key.getTag().equals(Tag.MERGE)) {
        Node value = entry.getValueNode();
        for (Node source :
            value instanceof SequenceNode several ? several.getValue() : List.of(value)) {
          Json.object(convert(source, path, depth + 1), "")
              .asMap()
              .forEach(object.asMap()::putIfAbsent);
        }
      } else {
        object.add(
            key.getValue(), convert(entry.getValueNode(), child(path, key.getValue()), depth + 1));
      }
    }
    return object;
  }

  private void spend(int size) {
    room -= size;
    if (room < 0) {
      throw Failures.invalid("The manifest's aliases expand to more than 3 MiB");
    }
  }

  private static JsonElement scalar(ScalarNode node, String path) {
    String text = node.getValue();
    if (node.getTag().equals(Tag.NULL)) {
      return JsonNull.INSTANCE;
    }
    // Only an explicit tag makes a node longer than its text.
    boolean tagged =
        node.getTag().equals(Tag.STR)
            && node.getAnchor() == null
            && node.getEndMark().getIndex() - node.getStartMark().getIndex() > text.length();
    if (!node.isPlain() || tagged || text.length() > 40) {
      return new JsonPrimitive(text);
    }
    JsonPrimitive typed = typed(text);
    return typed.isString() || TEXT_ONLY.matcher(path).find() ? new JsonPrimitive(text) : typed;
  }

  /** kubectl's YAML: 1.1 without its dates and base 60, and with {@code 0o}. */
  private static JsonPrimitive typed(String text) {
    Matcher truth = BOOLEAN.matcher(text);
    if (truth.matches()) {
      return new JsonPrimitive(truth.group(1) != null);
    }
    String digits = text.startsWith("_") ? text : text.replace("_", "");
    Matcher integer = INTEGER.matcher(digits);
    if (integer.matches()) {
      int[] radixOfGroup = {0, 0, 16, 8, 2, 10};
      int group =
          IntStream.rangeClosed(2, 5)
              .filter(index -> integer.group(index) != null)
              .findFirst()
              .orElseThrow();
      return new JsonPrimitive(
          new BigInteger(integer.group(1) + integer.group(group), radixOfGroup[group]));
    }
    if (DECIMAL.matcher(digits).matches()) {
      BigDecimal number = new BigDecimal(digits).stripTrailingZeros();
      return new JsonPrimitive(
          number.scale() <= 0 && number.scale() > -21 ? number.toBigInteger() : number);
    }
    return new JsonPrimitive(text);
  }
}
