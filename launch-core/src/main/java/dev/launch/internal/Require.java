package dev.launch.internal;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.regex.Pattern;

/** Checks of public arguments. */
public final class Require {
  private static final Pattern DNS_LABEL = Pattern.compile("[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?");

  private Require() {}

  public static void that(boolean holds, String message) {
    if (!holds) {
      throw new IllegalArgumentException(message);
    }
  }

  public static String text(String value, String name) {
    if (requireNonNull(value, name).isBlank()) {
      throw new IllegalArgumentException(name + " must not be blank");
    }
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
    return path;
  }

  public static int atLeast(int least, int value, String name) {
    that(value >= least, name + " must be at least " + least + ", not " + value);
    return value;
  }

  public static Duration positive(Duration value, String name) {
    that(!value.isNegative() && !value.isZero(), name + " must be positive, not " + value);
    return value;
  }

  public static Duration notNegative(Duration value, String name) {
    that(!value.isNegative(), name + " must not be negative, not " + value);
    return value;
  }
}
