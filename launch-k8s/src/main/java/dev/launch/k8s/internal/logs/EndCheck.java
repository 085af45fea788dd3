package dev.launch.k8s.internal.logs;

import dev.launch.internal.logs.LineReader;
import dev.launch.k8s.internal.api.Api;
import dev.launch.k8s.internal.api.Lifetime;
import dev.launch.k8s.internal.api.Resource;
import dev.launch.k8s.internal.model.Pod;
import java.io.IOException;
import java.io.InputStream;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Map;

/** Finds out, by a request of its own, whether an ended container's log has been read whole. */
record EndCheck(Api api, Pod pod, String container) {
  /** Returns whether the log ends exactly at this position, and false if that is not known. */
  boolean isAt(Position read, Lifetime owner) {
    if (read.isStart()) {
      return false;
    }
    String path = Resource.PODS.path(pod.namespace(), pod.name()) + "/log";
    String since = read.justBefore().truncatedTo(ChronoUnit.SECONDS).toString();
    Map<String, String> query =
        Map.of("container", container, "timestamps", "true", "sinceTime", since);
    try (InputStream in = api.open(path, query, api.requestMillis(), owner)) {
      Position end = Position.start(read.restart());
      LineReader lines = new LineReader(in);
      for (String line = lines.next(); line != null; line = lines.next()) {
        Instant time = LogPass.timeOf(line);
        if (time == null || time.isAfter(read.newest())) {
          return false;
        }
        end = end.after(time);
      }
      return end.equals(read) && lines.rest().isEmpty();
    } catch (IOException e) {
      return false;
    }
  }
}
