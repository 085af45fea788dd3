package dev.launch.internal.text;

import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A <code>${name}</code> in a user's text. */
public final class Placeholder {
  /** Finds one, with its name as group 1. */
  public static final Pattern PATTERN = Pattern.compile("\\$\\{([^${}]{1,256})}");

  private Placeholder() {}

  /** Returns the name of each one in a text. */
  public static Stream<String> namesIn(String text) {
    return PATTERN.matcher(text).results().map(found -> found.group(1));
  }
}
