package dev.launch.k8s.internal.logs;

import dev.launch.internal.logs.LineReader;
import dev.launch.k8s.internal.api.Api;
import dev.launch.k8s.internal.api.Lifetime;
import dev.launch.k8s.internal.api.Refusal;
import dev.launch.k8s.internal.api.Resource;
import dev.launch.k8s.internal.model.Pod;
import java.io.IOException;
import java.io.InputStream;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Single requests for a part of a container's log, with no retry. They serve the runner itself,
 * which must not wait long for a log.
 */
public record LogProbe(Api api, Pod pod, String container) {
  /** Hears each line, and each piece of one that is too long. */
  public interface Lines {
    void accept(String text, Instant time);
  }

  /** Returns the time of the first line, or the epoch if the log is empty. */
  public Instant firstTime() throws IOException {
    return timeOfFirst(Map.of("limitBytes", "64"));
  }

  /**
   * Returns the time of the last output, or the epoch. For {@code tailLines} each piece of 16 kB is
   * a line.
   */
  public Instant lastTime() throws IOException {
    return timeOfFirst(Map.of("limitBytes", "64", "tailLines", "1"));
  }

  /** Returns whether the kubelet gives the log, or says that the container has yet to start. */
  public boolean kubeletAnswers(long limitMillis) {
    try {
      read(Map.of("limitBytes", "64"), limitMillis, (text, time) -> {});
      return true;
    } catch (IOException e) {
      return Refusal.code(e) == 400;
    }
  }

  private Instant timeOfFirst(Map<String, String> options) throws IOException {
    List<Instant> times = new ArrayList<>();
    read(options, api.requestMillis(), (text, time) -> times.add(time));
    return times.isEmpty() ? Instant.EPOCH : times.get(0);
  }

  /**
   * Reads what the options ask for.
   *
   * @throws IOException also if the kubelet sends a complaint in place of the log
   */
  public void read(Map<String, String> options, long limitMillis, Lines lines) throws IOException {
    Map<String, String> query = new HashMap<>(options);
    query.putAll(Map.of("container", container, "timestamps", "true"));
    try (Lifetime once = new Lifetime();
        InputStream in =
            api.open(
                Resource.PODS.path(pod.namespace(), pod.name()) + "/log",
                query,
                limitMillis,
                once)) {
      LineReader reader = new LineReader(in);
      Instant last = null;
      for (boolean more = true; more; ) {
        String whole = reader.next();
        more = whole != null;
        String line = whole != null ? whole : reader.rest();
        Instant time = LogPass.timeOf(line);
        if (time != null) {
          last = time;
          lines.accept(line.substring(line.indexOf(' ') + 1), time);
        } else if (!line.isEmpty() && last == null && options.containsKey("sinceTime")) {
          // The rest of a line that began earlier comes with no time.
          last = Instant.parse(options.get("sinceTime"));
          lines.accept(line, last);
        } else if (!line.isEmpty() && last == null) {
          throw new IOException(line);
        } else if (line.length() > 1024 && last != null) {
          lines.accept(line, last);
        }
      }
    }
  }
}
