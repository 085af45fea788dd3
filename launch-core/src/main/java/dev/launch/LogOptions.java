package dev.launch;

import static java.util.Objects.requireNonNull;

import dev.launch.internal.errors.Require;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Which lines of a run to read. Immutable: each option gives a new value. */
public final class LogOptions {
  private static final LogOptions ALL = new LogOptions(Set.of(), Set.of(), 0, null, null, false);

  private final Set<String> pods;
  private final Set<String> containers;
  private final int tail;
  private final @Nullable Instant since;
  private final @Nullable String cursor;
  private final boolean masked;

  private LogOptions(
      Set<String> pods,
      Set<String> containers,
      int tail,
      @Nullable Instant since,
      @Nullable String cursor,
      boolean masked) {
    this.pods = pods;
    this.containers = containers;
    this.tail = tail;
    this.since = since;
    this.cursor = cursor;
    this.masked = masked;
  }

  /** Returns the options for every line of every pod, container and restart. */
  public static LogOptions all() {
    return ALL;
  }

  /** Reads only these pods, at least one. */
  public LogOptions onlyPods(String... names) {
    return new LogOptions(some(names), containers, tail, since, cursor, masked);
  }

  /** Reads only these containers, at least one. */
  public LogOptions onlyContainers(String... names) {
    return new LogOptions(pods, some(names), tail, since, cursor, masked);
  }

  private static Set<String> some(String... names) {
    Require.atLeast(1, names.length, "The number of names");
    return Set.copyOf(List.of(names));
  }

  /** Starts at the last {@code lines} lines, at least 1, that each container has written. */
  public LogOptions tail(int lines) {
    Require.that(lines > 0, "tail must be at least 1, not " + lines);
    return new LogOptions(pods, containers, lines, since, cursor, masked);
  }

  /** Leaves out lines written before {@code time}. */
  public LogOptions since(Instant time) {
    return new LogOptions(pods, containers, tail, requireNonNull(time), cursor, masked);
  }

  /** Goes on behind the line that gave this {@link LogLine#cursor()}. */
  public LogOptions after(String cursor) {
    return new LogOptions(pods, containers, tail, since, Require.text(cursor, "cursor"), masked);
  }

  /**
   * Puts {@code <redacted>} in place of the run's secret values, and those of the Secrets that it
   * refers to. See {@link LogLine#mayHoldSecrets}.
   */
  public LogOptions masked() {
    return new LogOptions(pods, containers, tail, since, cursor, true);
  }

  public boolean isMasked() {
    return masked;
  }

  /** Returns whether this container is to be read. */
  public boolean includes(String pod, String container) {
    return (pods.isEmpty() || pods.contains(pod))
        && (containers.isEmpty() || containers.contains(container));
  }

  public OptionalInt tail() {
    return tail == 0 ? OptionalInt.empty() : OptionalInt.of(tail);
  }

  public Optional<Instant> since() {
    return Optional.ofNullable(since);
  }

  public Optional<String> cursor() {
    return Optional.ofNullable(cursor);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof LogOptions that
        && pods.equals(that.pods)
        && containers.equals(that.containers)
        && tail == that.tail
        && Objects.equals(since, that.since)
        && Objects.equals(cursor, that.cursor)
        && masked == that.masked;
  }

  @Override
  public int hashCode() {
    return Objects.hash(pods, containers, tail, since, cursor, masked);
  }

  @Override
  public String toString() {
    return "LogOptions{pods=%s, containers=%s, tail=%s, since=%s, cursor=%s, masked=%s}"
        .formatted(pods, containers, tail, since, cursor, masked);
  }
}
