package dev.launch.k8s.internal.inspect;

import dev.launch.internal.logs.Terminal;
import dev.launch.k8s.internal.api.Api;
import dev.launch.k8s.internal.api.Channels;
import dev.launch.k8s.internal.model.Pod;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import okio.ByteString;

/**
 * Listens to one container until it prints something that counts. Unlike the log, which gets an
 * unfinished line only in pieces of 16 kB, this hears a progress bar at once. Thread-safe.
 */
final class OutputListener implements AutoCloseable {
  private static final int MAX_LINE_CHARS = 4096;

  private final Predicate<String> isProgress;
  private final CompletableFuture<Boolean> heard = new CompletableFuture<>();

  /** The start of each channel's present line. */
  private final Map<Byte, String> unfinished = new ConcurrentHashMap<>();

  private final Channels channels;

  OutputListener(Api api, Pod pod, String container, Predicate<String> isProgress)
      throws IOException {
    this.isProgress = isProgress;
    channels =
        api.connect(pod.namespace(), pod.name(), container, List.of(), false, this::received);
    // A listener that fell behind would hold up the program.
    CompletableFuture<?> unused = heard.thenRun(channels::close);
  }

  private void received(byte channel, ByteString data) {
    List<String> lines =
        List.of((unfinished.getOrDefault(channel, "") + data.utf8()).split("[\r\n]", -1));
    unfinished.put(channel, Terminal.end(lines.get(lines.size() - 1), MAX_LINE_CHARS));
    if (channel != Channels.STATUS && lines.stream().anyMatch(isProgress)) {
      heard.complete(true);
    }
  }

  boolean hasHeard() {
    return heard.isDone();
  }

  boolean isListening() {
    return !hasHeard() && !channels.end().isDone();
  }

  @Override
  public void close() {
    channels.close();
  }
}
