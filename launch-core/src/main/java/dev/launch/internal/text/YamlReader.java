package dev.launch.internal.text;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonNull;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import com.google.gson.JsonPrimitive;
import com.google.gson.Strictness;
import com.google.gson.stream.JsonReader;
import com.google.gson.stream.JsonToken;
import dev.launch.LaunchException;
import dev.launch.internal.errors.Failures;
import dev.launch.internal.errors.Require;
import java.io.IOException;
import java.io.StringReader;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.yaml.snakeyaml.LoaderOptions;
import org.yaml.snakeyaml.composer.Composer;
import org.yaml.snakeyaml.error.MarkedYAMLException;
import org.yaml.snakeyaml.error.YAMLException;
import org.yaml.snakeyaml.events.Event;
import org.yaml.snakeyaml.events.NodeEvent;
import org.yaml.snakeyaml.nodes.MappingNode;
import org.yaml.snakeyaml.nodes.Node;
import org.yaml.snakeyaml.nodes.NodeTuple;
import org.yaml.snakeyaml.nodes.ScalarNode;
import org.yaml.snakeyaml.nodes.SequenceNode;
import org.yaml.snakeyaml.nodes.Tag;
import org.yaml.snakeyaml.parser.ParserImpl;
import org.yaml.snakeyaml.reader.StreamReader;
import org.yaml.snakeyaml.resolver.Resolver;

/**
 * Reads YAML or JSON into the trees that kubectl would, within limits on size, depth and the number
 * of values. Its errors never quote the text, which may hold a secret. It needs SnakeYAML, which
 * the official Kubernetes client brings.
 */
public final class YamlReader {
  private static final int MAX_DEPTH = 100;

  /** A parsed value takes a few hundred bytes, however short its text. */
  private static final int MAX_VALUES = 100_000;

  private static final Pattern BOOLEAN =
      Pattern.compile(
          "([yY]|[yY]es|YES|[tT]rue|TRUE|[oO]n|ON)|[nN]|[nN]o|NO|[fF]alse|FALSE|[oO]ff|OFF");
  private static final Pattern INTEGER =
      Pattern.compile("([-+]?)(?:0[xX]([0-9a-fA-F]+)|0[oO]?([0-7]+)|0[bB]([01]+)|([0-9]+))");
  private static final Pattern DECIMAL =
      Pattern.compile("[-+]?(\\.[0-9]+|[0-9]+(\\.[0-9]*)?)([eE][-+]?[0-9]{1,3})?");

  /** In the parser's messages, what follows these words is taken from the text. */
  private static final Pattern QUOTES_INPUT =
      Pattern.compile(
          "(?s)(?<=alias|character|tag handle|not allowed|anchor|but found)[ :]+(?!'?<[a-z ]+>).*");

  private final String subject;
  private final int maxMebibytes;
  private final Predicate<String> isTextOnly;
  private long bytesLeft;
  private int valuesLeft;
  private boolean kindRepeated;
  private boolean likePython;

  /**
   * Makes a reader for one text.
   *
   * @param subject how errors name the text, such as "The manifest"
   * @param isTextOnly whether a path such as {@code /args/*} holds only text, so that an unquoted
   *     {@code 1.10} or {@code on} stays as typed
   */
  public YamlReader(String subject, int maxMebibytes, Predicate<String> isTextOnly) {
    this.subject = subject;
    this.maxMebibytes = maxMebibytes;
    this.isTextOnly = isTextOnly;
  }

  /**
   * Types values as Python would: {@code 1.0} is no integer, and {@code n} is text. It also refuses
   * a key that is given twice.
   */
  public YamlReader withPythonTypes() {
    likePython = true;
    return this;
  }

  /**
   * Returns the text's documents.
   *
   * @throws LaunchException if its syntax is bad, or it is past a limit
   */
  public List<JsonElement> read(String whole) {
    bytesLeft = (long) maxMebibytes << 20;
    if (whole.length() > bytesLeft || whole.getBytes(UTF_8).length > bytesLeft) {
      throw invalid("is larger than " + maxMebibytes + " MiB");
    }
    String text = whole.startsWith("\uFEFF") ? whole.substring(1) : whole;
    if (!text.stripLeading().startsWith("{")) {
      return yaml(text);
    }
    // YAML's flow style starts the same way, and its parser names the line of a real mistake.
    return isJson(text)
        ? List.of(keepAsTyped(JsonParser.parseString(text), ""))
        : yaml(text.replaceAll("(?m)^\t+", " "));
  }

  /**
   * Returns whether a document that was read has two kinds, as two objects have with no {@code ---}
   * between them.
   */
  public boolean sawTwoKinds() {
    return kindRepeated;
  }

  private LaunchException invalid(String problem) {
    return Failures.invalid(subject + " " + problem);
  }

  /** Checks the syntax and the limits before any tree is built. */
  private boolean isJson(String text) {
    valuesLeft = MAX_VALUES;
    try (JsonReader in = new JsonReader(new StringReader(text))) {
      in.setStrictness(Strictness.STRICT);
      int depth = 0;
      for (JsonToken token = in.peek(); token != JsonToken.END_DOCUMENT; token = in.peek()) {
        switch (token) {
          case BEGIN_OBJECT -> in.beginObject();
          case BEGIN_ARRAY -> in.beginArray();
          case END_OBJECT -> in.endObject();
          case END_ARRAY -> in.endArray();
          default -> in.skipValue();
        }
        boolean closes = token == JsonToken.END_OBJECT || token == JsonToken.END_ARRAY;
        depth +=
            closes ? -1 : token == JsonToken.BEGIN_OBJECT || token == JsonToken.BEGIN_ARRAY ? 1 : 0;
        checkDepth(depth - 1);
        countValues(closes ? 0 : 1, "has");
      }
      return true;
    } catch (IOException e) {
      return false;
    }
  }

  private JsonElement keepAsTyped(JsonElement json, String path) {
    if (json instanceof JsonObject object) {
      object.asMap().replaceAll((key, value) -> keepAsTyped(value, child(path, key)));
    } else if (json instanceof JsonArray array) {
      array.asList().replaceAll(item -> keepAsTyped(item, path + "/*"));
    } else if (json instanceof JsonPrimitive value && (value.isString() || isTextOnly.test(path))) {
      return text(value.getAsString());
    }
    return json;
  }

  private JsonPrimitive text(String text) {
    if (!Require.isWellFormed(text)) {
      throw invalid("has an escape for half a surrogate pair");
    }
    return new JsonPrimitive(text);
  }

  private static String child(String path, String key) {
    return path + "/" + key.substring(0, Math.min(key.length(), 32)).replace('/', '_');
  }

  private void checkDepth(int depth) {
    if (depth > MAX_DEPTH) {
      throw invalid("is nested deeper than " + MAX_DEPTH);
    }
  }

  private void countValues(int count, String verb) {
    valuesLeft -= count;
    if (valuesLeft < 0) {
      throw invalid(verb + " more than the limit of " + MAX_VALUES + " keys and values");
    }
  }

  private List<JsonElement> yaml(String text) {
    List<Node> nodes = compose(text);
    valuesLeft = MAX_VALUES;
    return nodes.stream().map(node -> convert(node, "", 0)).toList();
  }

  private List<Node> compose(String text) {
    LoaderOptions options = new LoaderOptions();
    options.setNestingDepthLimit(MAX_DEPTH);
    options.setCodePointLimit(Integer.MAX_VALUE);
    options.setMaxAliasesForCollections(
        Integer.MAX_VALUE); // what they expand to is bounded instead
    valuesLeft = MAX_VALUES;
    try {
      Composer composer = new Composer(new CountingParser(text, options), new Resolver(), options);
      List<Node> documents = new ArrayList<>();
      while (composer.checkNode()) {
        documents.add(composer.getNode());
      }
      return documents;
    } catch (MarkedYAMLException e) {
      String context =
          e.getContextMark() == null || e.getContext() == null
              ? ""
              : " (" + e.getContext() + " from line " + (e.getContextMark().getLine() + 1) + ")";
      String problem = QUOTES_INPUT.matcher(String.valueOf(e.getProblem())).replaceFirst(" ...");
      throw invalid(
          "has bad syntax at line "
              + (e.getProblemMark().getLine() + 1)
              + ": "
              + problem
              + context
              + hint(text, e.getProblemMark().getLine(), problem));
    } catch (YAMLException e) {
      throw invalid(
          String.valueOf(e.getMessage()).startsWith("Nesting")
              ? "is nested deeper than " + MAX_DEPTH
              : "cannot be read: " + e.getMessage());
    } catch (IllegalArgumentException e) {
      throw invalid("has bad syntax: an escape stands for no character");
    }
  }

  /**
   * Names the likely cause, which the parser's own message hides behind a character that cannot be
   * seen or shown.
   */
  private static String hint(String text, int line, String problem) {
    List<String> around = text.lines().limit(line + 1L).skip(Math.max(0, line - 1)).toList();
    if (around.stream().anyMatch(each -> each.matches(" *\t.*"))) {
      return ". Indent with spaces, not tabs";
    }
    if (around.stream().anyMatch(each -> each.contains("\u00A0"))) {
      return ". There is a no-break space on that line or the one before: type a plain space";
    }
    return problem.endsWith("...")
        ? ". Text that starts with a sign such as *, @ or ` needs quotes"
        : "";
  }

  /**
   * Counts values as they are parsed, since the parser's own tree of them may be too large already.
   */
  private final class CountingParser extends ParserImpl {
    CountingParser(String text, LoaderOptions options) {
      super(new StreamReader(text), options);
    }

    @Override
    public Event getEvent() {
      Event event = super.getEvent();
      countValues(event instanceof NodeEvent ? 1 : 0, "has");
      return event;
    }
  }

  private JsonElement convert(Node node, String path, int depth) {
    checkDepth(depth);
    expand(node instanceof ScalarNode scalar ? scalar.getValue().length() : 0);
    if (node instanceof ScalarNode scalar) {
      return scalar(scalar, path);
    }
    if (node instanceof SequenceNode sequence) {
      JsonArray array = new JsonArray();
      sequence.getValue().forEach(item -> array.add(convert(item, path + "/*", depth + 1)));
      return array;
    }
    JsonObject object = new JsonObject();
    Set<String> keys = new HashSet<>();
    for (NodeTuple entry : ((MappingNode) node).getValue()) {
      if (!(entry.getKeyNode() instanceof ScalarNode key)) {
        throw invalid(
            "has a key that is not text at line "
                + (entry.getKeyNode().getStartMark().getLine() + 1)
                + ". Is a template left unfilled?");
      }
      expand(key.getValue().length());
      if (likePython && !keys.add(key.getValue()) && !key.getTag().equals(Tag.MERGE)) {
        throw invalid(
            "has a key for the second time at line " + (key.getStartMark().getLine() + 1));
      }
      Node value = entry.getValueNode();
      if (key.getTag().equals(Tag.MERGE)) {
        for (Node source :
            value instanceof SequenceNode several ? several.getValue() : List.of(value)) {
          if (convert(source, path, depth + 1) instanceof JsonObject merged) {
            merged.asMap().forEach(object.asMap()::putIfAbsent);
          }
        }
      } else {
        kindRepeated |= depth == 0 && key.getValue().equals("kind") && object.has("kind");
        object.add(key.getValue(), convert(value, child(path, key.getValue()), depth + 1));
      }
    }
    return object;
  }

  private void expand(int bytes) {
    countValues(1, "is too large: its aliases expand to");
    bytesLeft -= bytes;
    if (bytesLeft < 0) {
      throw invalid("is too large: its aliases expand to more than " + maxMebibytes + " MiB");
    }
  }

  private JsonElement scalar(ScalarNode node, String path) {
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
      return text(text);
    }
    JsonPrimitive typed = typed(text);
    return typed.isString() || isTextOnly.test(path) ? new JsonPrimitive(text) : typed;
  }

  /** kubectl's YAML: 1.1 without its dates and base 60, and with {@code 0o}. */
  private JsonPrimitive typed(String text) {
    Matcher truth = BOOLEAN.matcher(text);
    if (truth.matches() && !(likePython && text.length() == 1)) {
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
      if (likePython) {
        return new JsonPrimitive(Double.valueOf(digits));
      }
      BigDecimal number = new BigDecimal(digits).stripTrailingZeros();
      return new JsonPrimitive(
          number.scale() <= 0 && number.scale() > -21 ? number.toBigInteger() : number);
    }
    return new JsonPrimitive(text);
  }
}
