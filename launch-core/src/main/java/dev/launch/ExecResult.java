package dev.launch;

import static java.util.Objects.requireNonNull;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** How a command of {@link SubmittedRun#exec} has ended. Immutable. */
public final class ExecResult {
  private final int exitCode;
  private final String output;

  private ExecResult(int exitCode, String output) {
    this.exitCode = exitCode;
    this.output = output;
  }

  /** Makes one, for tests and your own runners. */
  public static ExecResult of(int exitCode, String output) {
    return new ExecResult(exitCode, requireNonNull(output));
  }

  public int exitCode() {
    return exitCode;
  }

  /** Returns what it wrote to its standard output and error. Secret values are not masked. */
  public String output() {
    return output;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof ExecResult that
        && exitCode == that.exitCode
        && output.equals(that.output);
  }

  @Override
  public int hashCode() {
    return Objects.hash(exitCode, output);
  }

  /** Describes it without the output, which may hold a secret. */
  @Override
  public String toString() {
    return "Exit code " + exitCode + ", with " + output.length() + " characters of output";
  }
}
