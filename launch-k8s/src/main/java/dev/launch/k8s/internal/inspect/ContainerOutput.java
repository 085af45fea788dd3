package dev.launch.k8s.internal.inspect;

import dev.launch.internal.logs.LogSettings;
import dev.launch.k8s.internal.api.Refusal;
import dev.launch.k8s.internal.logs.LogProbe;
import java.io.IOException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Tells whether one running container has printed since the last look. */
final class ContainerOutput implements AutoCloseable {
  private final LogProbe log;
  private final LogSettings settings;
  private final Predicate<String> isProgress;

  /** The time of the log's last piece, by the node's clock. */
  private Instant readUntil = Instant.EPOCH;

  private String lastProgress = "";
  private boolean heard;
  private int listeners;
  private volatile @Nullable OutputListener listener;
  private volatile boolean closed;

  /** Why we cannot listen, or empty. */
  String deafBecause = "";

  ContainerOutput(LogProbe log, LogSettings settings) {
    this.log = log;
    this.settings = settings;
    isProgress = settings.isProgress();
  }

  boolean hadOutput() {
    return heard || !lastProgress.isEmpty();
  }

  /** Reads the log, and returns whether output that counts has come since the last time. */
  boolean readLog() throws IOException {
    String before = lastProgress;
    Instant end = log.lastTime();
    if (settings.progressPattern() == null) {
      // A log that has just been rotated is empty.
      lastProgress = end.equals(readUntil) ? lastProgress : end.toString();
    } else if (!end.equals(readUntil)) {
      log.read(
          Map.of(
              "sinceTime",
              Collections.min(List.of(readUntil, end)).truncatedTo(ChronoUnit.SECONDS).toString()),
          log.api().deadlineMillis(),
          (text, time) ->
              lastProgress = isProgress.test(text) ? time + " " + text.hashCode() : lastProgress);
    }
    readUntil = end;
    return !lastProgress.equals(before);
  }

  /** Listens from now on, unless it does already. */
  void listen() {
    OutputListener last = listener;
    if (last != null && last.isListening()) {
      return;
    }
    stopListening();
    try {
      listener = new OutputListener(log.api(), log.pod(), log.container(), isProgress);
      listeners++;
      deafBecause = "";
    } catch (IOException e) {
      deafBecause =
          Refusal.code(e) == 403
              ? "the runner lacks the right to pods/attach"
              : "pods/attach failed: " + e.getMessage();
    }
    if (closed) {
      close();
    }
  }

  void stopListening() {
    OutputListener last = listener;
    listener = null;
    if (last != null) {
      heard |= last.hasHeard();
      last.close();
    }
  }

  /** Returns a text that stays the same only while we can vouch for the container's silence. */
  String fingerprint() throws IOException {
    boolean listens = listener != null;
    // Unless we listen, a line that matches may have been rotated away between two looks.
    boolean mayMiss = !listens && settings.progressPattern() != null && !deafBecause.isEmpty();
    return lastProgress + " " + listeners + " " + listens + (mayMiss ? " " + log.firstTime() : "");
  }

  @Override
  public void close() {
    closed = true;
    OutputListener last = listener;
    if (last != null) {
      last.close();
    }
  }
}
