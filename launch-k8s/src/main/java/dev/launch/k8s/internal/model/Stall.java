package dev.launch.k8s.internal.model;

import org.jspecify.annotations.Nullable;

/**
 * That a runner has found a run stalled. Its text is a stored format.
 *
 * @param at epoch milliseconds, by the server's clock
 */
public record Stall(long at, String message) {
  /** Returns null for an empty text, and for one that someone has garbled. */
  static @Nullable Stall parse(String text) {
    String[] parts = text.split(" ", 2);
    return parts.length == 2 && parts[0].matches("\\d{1,15}")
        ? new Stall(Long.parseLong(parts[0]), parts[1])
        : null;
  }

  public String toText() {
    return at + " " + message;
  }
}
