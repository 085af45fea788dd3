package dev.launch.internal.errors;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.launch.internal.concurrent.Durations;
import java.time.Duration;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;
import java.util.stream.Stream;

/** Checks of public arguments. */
public final class Require {
  private static final Pattern DNS_LABEL = Pattern.compile("[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?");

  private Require() {}

  public static void that(boolean condition, String message) {
    if (!condition) {
      throw new IllegalArgumentException(message);
    }
  }

  public static String text(String value, String name) {
    if (requireNonNull(value, name).isBlank()) {
      throw new IllegalArgumentException(name + " must not be blank");
    }
    return wellFormed(value, name);
  }

  /**
   * Refuses half a surrogate pair, which UTF-8 would turn into a question mark. It does not quote
   * the value.
   */
  public static String wellFormed(String value, String name) {
    if (!isWellFormed(requireNonNull(value, name))) {
      throw new IllegalArgumentException(
          name + " holds half a surrogate pair. Was it cut inside a character?");
    }
    return value;
  }

  public static boolean isWellFormed(String text) {
    return text.codePoints()
        .noneMatch(point -> point >= Character.MIN_SURROGATE && point <= Character.MAX_SURROGATE);
  }

  /** Checks a text by which something is stored in a database, or found there. */
  public static String key(String value, String name) {
    that(
        value.indexOf(0) < 0 && value.getBytes(UTF_8).length <= 2048,
        name + " may have 2,048 bytes at most, and no NUL character");
    return value;
  }

  public static String namespace(String name) {
    that(isDnsLabel(name), "'" + name + "' is not a namespace name");
    return name;
  }

  public static boolean isDnsLabel(String name) {
    return DNS_LABEL.matcher(name).matches();
  }

  public static String absolutePath(String path) {
    that(path.startsWith("/"), "A mount path must start with /, not '" + path + "'");
    return wellFormed(path, "A mount path");
  }

  /** Refuses a path that is not plain names with single slashes between them. */
  public static String relativePath(String path) {
    that(
        path.indexOf(0) < 0
            && Stream.of(path.split("/", -1)).noneMatch(Set.of("", ".", "..")::contains),
        "'" + path + "' is not the plain path of a file");
    return wellFormed(path, "A path");
  }

  public static int atLeast(int least, int value, String name) {
    that(value >= least, name + " must be at least " + least + ", not " + value);
    return value;
  }

  /** Returns the duration, {@linkplain Durations#bounded bounded}. */
  public static Duration positive(Duration value, String name) {
    that(!value.isNegative() && !value.isZero(), name + " must be positive, not " + value);
    return Durations.bounded(value);
  }

  /** Returns the duration, {@linkplain Durations#bounded bounded}. */
  public static Duration notNegative(Duration value, String name) {
    that(!value.isNegative(), name + " must not be negative, not " + value);
    return Durations.bounded(value);
  }

  /** Refuses what is not a regular expression of up to 1,000 characters. */
  public static String regex(String regex, String name) {
    that(!regex.isEmpty() && regex.length() <= 1000, name + " must have 1 to 1000 characters");
    try {
      return wellFormed(Pattern.compile(regex).pattern(), name);
    } catch (PatternSyntaxException e) {
      throw new IllegalArgumentException(
          name + " is not a regular expression: " + e.getDescription() + " in " + regex, e);
    }
  }
}
