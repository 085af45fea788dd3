package dev.launch.internal.diagnosis;

import dev.launch.Cause;
import java.time.Instant;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Follows the lines of one rank, or those of a pod that name no rank, and keeps the error that it
 * has not got over.
 */
final class ProcessOutput {
  private static final Pattern EXCEPTION =
      Pattern.compile("(?:[\\w.<>]{1,200}\\.)?_?[A-Z]\\w*(:.*)?");
  private static final Pattern NAMED_AS_ERROR =
      Pattern.compile("(?:[\\w.]{1,200}\\.)?\\w*(Error|Exception): .*");
  private static final Pattern CHAINED =
      Pattern.compile(
          "^(During handling of the above|The above exception was the direct|Original Traceback)");
  private static final Pattern TORCHRUN_FRAME =
      Pattern.compile("torch/distributed/(run\\.py|launcher/|elastic/(agent|rendezvous)/)");
  private static final Pattern GOES_ON =
      Pattern.compile("(?i)\\b(retrying|will retry|skipping|ignoring|falling back)\\b");

  /** A message may go on for this many lines, as NCCL's does with its real cause. */
  private static final int MESSAGE_LINES = 12;

  private final ErrorPatterns patterns;
  private final @Nullable Integer rank;

  private @Nullable Finding finding;
  private boolean inTraceback;
  private boolean chained;
  private boolean ignored;
  private boolean ofTorchrun;
  private int linesSinceError = MESSAGE_LINES;
  private int progressSinceError;

  ProcessOutput(ErrorPatterns patterns, @Nullable Integer rank) {
    this.patterns = patterns;
    this.rank = rank;
  }

  @Nullable Finding finding() {
    return finding;
  }

  /**
   * Notes that training went on, so that an error before it was caught. PyTorch puts a rank before
   * an exception only if nothing caught it, so that takes more.
   */
  void progressed() {
    linesSinceError = MESSAGE_LINES;
    if (++progressSinceError >= (finding != null && finding.raised() && rank != null ? 50 : 2)) {
      finding = null;
    }
  }

  /** Notes that a rank has since raised an exception that nothing caught. */
  void outlived() {
    if (!outlastsLaterErrors()) {
      finding = null;
    }
  }

  /** Libraries log these faults first, and the program then fails with some other error. */
  private boolean outlastsLaterErrors() {
    return finding != null
        && !finding.raised()
        && finding.kind() != null
        && Set.of(Cause.HARDWARE, Cause.SHARED_MEMORY, Cause.NETWORK).contains(finding.kind());
  }

  /** Takes a line, and returns whether it belongs to an error. */
  boolean accept(String line, Instant time) {
    if (CHAINED.matcher(line).find()) {
      chained = true;
      inTraceback = line.startsWith("Original");
      return true;
    }
    if (line.startsWith("Exception ignored")) {
      ignored = true;
      return true;
    }
    if (line.contains("Traceback (most recent call last)")) {
      inTraceback = true;
      ofTorchrun = false;
      return true;
    }
    if (inTraceback && (line.isEmpty() || Character.isWhitespace(line.charAt(0)))) {
      ofTorchrun |= TORCHRUN_FRAME.matcher(line).find();
      return true;
    }
    boolean raised = (inTraceback ? EXCEPTION : NAMED_AS_ERROR).matcher(line).matches();
    ErrorPatterns.Row row = patterns.find(line);
    boolean harmless =
        (row != null && row.meaning() == ErrorPatterns.Meaning.HARMLESS)
            || (inTraceback ? ignored : GOES_ON.matcher(line).find());
    linesSinceError++;
    if ((raised || row != null) && !harmless) {
      take(
          new Finding(
              row == null ? Cause.PROGRAM_ERROR : row.kind(),
              row != null && row.meaning() == ErrorPatterns.Meaning.TIMED_OUT,
              raised && inTraceback,
              line.strip(),
              rank,
              time));
    }
    if (raised) {
      inTraceback = false;
      chained = false;
      ignored = false;
    }
    return raised || row != null;
  }

  private void take(Finding next) {
    Finding last = finding;
    if (last == null) {
      finding = next;
    } else if (outlastsLaterErrors() && !(next.isSpecific() && next.raised())) {
      return;
    } else if (next.raised() && ofTorchrun) {
      return;
    } // torchrun stumbles after its worker has failed
    else if (next.raised() ? chained : linesSinceError <= MESSAGE_LINES) {
      finding = ofOneError(last, next);
    } else if (next.raised() || rank == null || !last.raised()) {
      finding = next;
    }
    linesSinceError = 0;
    progressSinceError = 0;
  }

  /**
   * Picks the telling part of one error: of a chain of exceptions, or of a message of several
   * lines.
   */
  private static Finding ofOneError(Finding earlier, Finding later) {
    if (earlier.isSpecific() || later.isSpecific()) {
      return earlier.isSpecific() ? earlier : later;
    }
    if (earlier.isVictim() || Cause.KILLED.equals(earlier.kind())) {
      return earlier;
    }
    // An error of NCCL says only on a later line that a peer has gone.
    boolean wrapper = earlier.line().contains("NCCL") || earlier.line().contains("nccl");
    return later.isVictim() && !wrapper && earlier.raised()
        ? earlier
        : later.raised() || wrapper || !earlier.raised() ? later : earlier;
  }
}
