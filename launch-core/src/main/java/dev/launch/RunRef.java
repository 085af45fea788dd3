package dev.launch;

import dev.launch.internal.errors.Require;
import org.jspecify.annotations.Nullable;

/**
 * Text by which exactly one run is found again. Store {@link #toString()}, and read it back with
 * {@link #parse}; every later release reads it. Immutable.
 */
public final class RunRef {
  private final String text;

  private RunRef(String text) {
    this.text = text;
  }

  /**
   * Reads the text that {@link #toString()} gave.
   *
   * @throws IllegalArgumentException unless the text has the form {@code scheme:rest}
   */
  public static RunRef parse(String text) {
    String stripped = text.strip();
    Require.that(stripped.indexOf(':') > 0, "Not a run reference: " + text);
    return new RunRef(stripped);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof RunRef that && text.equals(that.text);
  }

  @Override
  public int hashCode() {
    return text.hashCode();
  }

  @Override
  public String toString() {
    return text;
  }
}
