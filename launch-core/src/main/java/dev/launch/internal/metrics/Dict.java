package dev.launch.internal.metrics;

import static java.util.Objects.requireNonNullElse;

import com.google.gson.JsonParseException;
import com.google.gson.JsonParser;
import dev.launch.internal.errors.Require;
import dev.launch.internal.logs.Terminal;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A JSON object, or a dict as Python prints it. A nested one gives names such as {@code val.loss}.
 * A value that is no number or text costs only itself.
 */
final class Dict {
  private static final int MAX_CHARS = 64 << 10;
  private static final int MAX_DEPTH = 8;
  private static final String QUOTED = "\"(?:[^\"\\\\]++|\\\\.)*+\"|'(?:[^'\\\\]++|\\\\.)*+'";
  private static final Pattern TEXT = Pattern.compile(QUOTED);
  private static final Pattern TOKEN =
      Pattern.compile("\\G\\s*+(" + QUOTED + "|[\\[\\]{}():,]|[^\\[\\]{}():,'\"\\s]++)");

  /** One number as NumPy, PyTorch or JAX prints it, such as {@code np.float64(0.41)}. */
  private static final Pattern SCALAR =
      Pattern.compile(
          "(?:(?:np|numpy)\\.(?:float|u?int)\\d*+|tensor|[Aa]rray)\\(([^,()]++)(?:,.*)?\\)");

  final Map<String, String> numbers = new LinkedHashMap<>();
  final Map<String, String> texts = new LinkedHashMap<>();

  /** The other values, as they were printed. Nulls are left out. */
  final Map<String, String> others = new LinkedHashMap<>();

  private final Matcher tokens;

  /**
   * Reads the one that starts here, and leaves what follows it.
   *
   * @throws IllegalArgumentException if it is broken
   */
  Dict(String line, int from) {
    tokens = TOKEN.matcher(line).region(from, Math.min(line.length(), from + MAX_CHARS));
    Require.that(next().equals("{"), "it must go on with a JSON object");
    readEntries("", 1);
  }

  private String next() {
    Require.that(tokens.find(), "it must go on with a JSON object of up to 64 kB");
    return tokens.group(1);
  }

  private void readEntries(String path, int depth) {
    Require.that(depth <= MAX_DEPTH, "it is nested too deeply");
    for (String key = next(); !key.equals("}"); key = next()) {
      Require.that(next().equals(":"), "it is not JSON");
      if (readValue(path + requireNonNullElse(unquoted(key), key), depth).equals("}")) {
        return;
      }
    }
  }

  /** Returns the comma or the brace that follows the value. */
  private String readValue(String name, int depth) {
    String token = next();
    if (token.equals("{")) {
      readEntries(name + ".", depth + 1);
      token = next();
      Require.that(endsValue(token), "it is not JSON");
      return token;
    }
    StringBuilder value = new StringBuilder();
    for (int open = 0; open > 0 || !endsValue(token); token = next()) {
      open += "([{".contains(token) ? 1 : ")]}".contains(token) ? -1 : 0;
      value.append(value.isEmpty() ? token : tokens.group());
    }
    put(name, value.toString());
    return token;
  }

  private static boolean endsValue(String token) {
    return token.equals(",") || token.equals("}");
  }

  private void put(String name, String value) {
    Matcher scalar = SCALAR.matcher(value);
    String number = scalar.matches() ? scalar.group(1) : value;
    String word = value.toLowerCase(Locale.ROOT);
    String text = word.equals("true") || word.equals("false") ? word : unquoted(value);
    if (name.isEmpty() || name.length() > Draft.MAX_NAME_CHARS) {
      others.put(Terminal.end(name, Draft.MAX_NAME_CHARS), value);
    } else if (Numbers.isNumber(number)) {
      numbers.put(name, number);
    } else if (text != null) {
      texts.put(name, text);
    } else if (!word.equals("null") && !word.equals("none")) {
      others.put(name, value);
    }
  }

  /** Returns null unless it is a quoted text with escapes that JSON has. */
  private static @Nullable String unquoted(String token) {
    if (!TEXT.matcher(token).matches()) {
      return null;
    }
    try {
      return token.indexOf('\\') < 0
          ? token.substring(1, token.length() - 1)
          : JsonParser.parseString(token).getAsString();
    } catch (JsonParseException e) {
      return null;
    }
  }
}
