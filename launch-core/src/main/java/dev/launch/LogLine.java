package dev.launch;

import static java.util.Objects.requireNonNull;

import java.time.Instant;
import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One line of a run's output. Immutable. */
public final class LogLine {
  private final String pod;
  private final String container;
  private final int restart;
  private final Instant time;
  private final String text;
  private final boolean afterGap;
  private final boolean mayHoldSecrets;
  private final Supplier<String> cursor;

  private LogLine(Builder builder) {
    pod = builder.pod;
    container = builder.container;
    restart = builder.restart;
    time = builder.time;
    text = builder.text;
    afterGap = builder.afterGap;
    mayHoldSecrets = builder.mayHoldSecrets;
    cursor = builder.cursor;
  }

  /** Starts a line, for tests and your own runners. */
  public static Builder builder(Instant time, String text) {
    return new Builder(time, text);
  }

  public String pod() {
    return pod;
  }

  public String container() {
    return container;
  }

  /** Returns how often the container had been restarted when it wrote this line. */
  public int restart() {
    return restart;
  }

  public Instant time() {
    return time;
  }

  /**
   * Returns the text without its newline. Bytes that are not UTF-8 read as U+FFFD. A line of more
   * than 8 MiB arrives as several.
   */
  public String text() {
    return text;
  }

  /** Returns whether lines of this container may be missing just before this one. */
  public boolean isAfterGap() {
    return afterGap;
  }

  /**
   * Returns whether it was to be {@linkplain LogOptions#masked masked}, and some of the run's
   * secret values could not be read.
   */
  public boolean mayHoldSecrets() {
    return mayHoldSecrets;
  }

  /** Returns text to store, with which {@link LogOptions#after} goes on behind this line. */
  public String cursor() {
    return cursor.get();
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof LogLine that
        && pod.equals(that.pod)
        && container.equals(that.container)
        && restart == that.restart
        && time.equals(that.time)
        && text.equals(that.text)
        && afterGap == that.afterGap;
  }

  @Override
  public int hashCode() {
    return Objects.hash(pod, container, restart, time, text, afterGap);
  }

  @Override
  public String toString() {
    return "[" + pod + "/" + container + "] " + text;
  }

  /** Builds a {@link LogLine}. Not thread-safe. */
  public static final class Builder {
    private final Instant time;
    private final String text;
    private String pod = "";
    private String container = "main";
    private int restart;
    private boolean afterGap;
    private boolean mayHoldSecrets;
    private Supplier<String> cursor = () -> "";

    private Builder(Instant time, String text) {
      this.time = requireNonNull(time);
      this.text = requireNonNull(text);
    }

    public Builder source(String pod, String container, int restart) {
      this.pod = requireNonNull(pod);
      this.container = requireNonNull(container);
      this.restart = restart;
      return this;
    }

    public Builder afterGap(boolean afterGap) {
      this.afterGap = afterGap;
      return this;
    }

    public Builder mayHoldSecrets(boolean mayHoldSecrets) {
      this.mayHoldSecrets = mayHoldSecrets;
      return this;
    }

    /** Sets the cursor, which is worked out only for the few lines that are asked for it. */
    public Builder cursor(Supplier<String> cursor) {
      this.cursor = requireNonNull(cursor);
      return this;
    }

    public LogLine build() {
      return new LogLine(this);
    }
  }
}
