package dev.launch.k8s.internal.logs;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.stream.JsonReader;
import dev.launch.LogLine;
import dev.launch.internal.LineReader;
import dev.launch.k8s.internal.api.Lifetime;
import dev.launch.k8s.internal.api.Resource;
import dev.launch.k8s.internal.api.Times;
import dev.launch.k8s.status.internal.Pod;
import dev.launch.k8s.status.internal.PodReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One request for a container's log, which drops what earlier requests have delivered. */
final class LogPass {
  enum Result {
    PROGRESS,
    NOTHING_NEW,
    /** The container restarted meanwhile, so the answer is about another of its runs. */
    OUT_OF_DATE
  }

  /** A line may be stamped a little earlier than the one before it. */
  private static final long DISORDER_MILLIS = 250;

  /** A log that starts this long after its container did may have been rotated. */
  private static final long LATE_START_MILLIS = 2000;

  private final LogSession session;
  private final Lifetime following;
  private final Pod pod;
  private final String container;
  private final String source;
  private final String path;
  private Position position;
  private int tail;
  private boolean gap;
  private boolean progress;
  private boolean stuck;
  private boolean watchedFromStart;
  private String unfinished = "";

  // The state of the request under way.
  private @Nullable Instant continued;
  private boolean caughtUp;
  private int repeats;

  LogPass(
      LogSession session,
      Lifetime following,
      Pod pod,
      String container,
      Position position,
      int tail) {
    this.session = session;
    this.following = following;
    this.pod = pod;
    this.container = container;
    this.position = position;
    this.tail = tail;
    source = Cursor.source(pod.uid(), container);
    path = Resource.PODS.path(pod.namespace(), pod.name());
  }

  int restart() {
    return position.restart();
  }

  boolean madeProgress() {
    return progress;
  }

  void moveTo(int restart) {
    position = Position.start(restart);
    tail = 0;
    watchedFromStart = false;
    unfinished = "";
  }

  /** Moves on, past output that the cluster no longer has. */
  void skipTo(int restart) {
    moveTo(restart);
    gap = true;
  }

  /**
   * Makes one request, and delivers what is new.
   *
   * @param restarts how often the container is believed to have restarted, or -1 if it never does
   */
  Result run(boolean previous, boolean follow, long startedAt, int restarts)
      throws IOException, InterruptedException {
    progress = false;
    Map<String, String> query =
        new HashMap<>(
            Map.of(
                "container",
                container,
                "timestamps",
                "true",
                "previous",
                Boolean.toString(previous)));
    int distance =
        stuck && !position.isStart()
            ? new TailSearch(session, path + "/log", query, position.newest()).lines()
            : 0;
    query.put("follow", Boolean.toString(follow));
    if (distance > 0 || (position.isStart() && tail > 0)) {
      query.put("tailLines", Integer.toString(distance > 0 ? distance : tail));
    } else if (!position.isStart()) {
      query.put(
          "sinceTime",
          position
              .newest()
              .minusMillis(DISORDER_MILLIS)
              .truncatedTo(ChronoUnit.SECONDS)
              .toString());
    } else {
      session
          .options
          .since()
          .ifPresent(
              since -> query.put("sinceTime", since.truncatedTo(ChronoUnit.SECONDS).toString()));
    }
    boolean fromTheTop = !query.containsKey("sinceTime") && !query.containsKey("tailLines");
    watchedFromStart |= follow && session.api.now() - startedAt < 2 * LATE_START_MILLIS;
    continued = null;
    caughtUp = position.isStart();
    repeats = 0;
    stuck = false;
    boolean first = true;
    try (InputStream in =
        session.api.open(path + "/log", query, 0, follow ? following : session.lifetime)) {
      if (restarts >= 0 && restarts != restartsNow()) {
        return Result.OUT_OF_DATE;
      }
      LineReader lines = new LineReader(in);
      for (String line = lines.next();
          line != null && !session.lifetime.isOver();
          line = lines.next()) {
        Instant time = continued != null ? continued : timeOf(line);
        if (time != null && first) {
          if (distance > 0 && !time.isBefore(position.newest())) {
            stuck = true; // the log grew while we measured it
            return Result.PROGRESS;
          }
          gap |=
              fromTheTop
                  && !watchedFromStart
                  && startedAt > 0
                  && time.toEpochMilli() - startedAt > LATE_START_MILLIS;
          first = false;
        }
        if (time != null) {
          offer(time, continued != null ? line : textOf(line));
        }
        continued = lines.endedLine() ? null : time;
      }
      String rest =
          continued == null || lines.rest().isEmpty()
              ? lines.rest()
              : continued + " " + lines.rest();
      progress |= rest.length() > unfinished.length();
      unfinished = rest;
      stuck = !caughtUp && !first && rest.isEmpty();
      gap |= first && !position.isStart() && rest.isEmpty() && !follow;
    } catch (IOException e) {
      stuck = !progress && !first;
      throw e;
    }
    tail = unfinished.isEmpty() ? 0 : tail; // a line with no newline gives no position yet
    return progress || (stuck && distance == 0) ? Result.PROGRESS : Result.NOTHING_NEW;
  }

  private void offer(Instant time, String text) throws InterruptedException {
    if (!caughtUp) {
      if (repeats == 0 && time.isBefore(position.newest())) {
        return;
      }
      if (repeats > 0 || time.equals(position.newest())) {
        caughtUp = ++repeats == position.lines();
        return;
      }
      gap = true; // the line that we stopped at has been rotated away
      caughtUp = true;
    }
    position = position.after(time);
    progress = true;
    unfinished = "";
    if (session.options.since().filter(time::isBefore).isEmpty()) {
      deliver(time, text);
    }
  }

  private void deliver(Instant time, String text) throws InterruptedException {
    session.deliver(
        LogLine.builder(time, text).source(pod.name(), container, position.restart()).afterGap(gap),
        source,
        position);
    gap = false;
  }

  /** Delivers a last line that has no newline, and tells of a gap that no line follows. */
  void finish() throws InterruptedException {
    Instant time = timeOf(unfinished);
    if (time != null) {
      offer(time, textOf(unfinished));
    }
    unfinished = "";
    if (gap && !position.isStart()) {
      lost();
    }
  }

  void lost() throws InterruptedException {
    gap = true;
    deliver(position.isStart() ? Instant.ofEpochMilli(pod.created()) : position.newest(), "");
  }

  /** The kubelet puts its own complaints into the stream, with no time. */
  static @Nullable Instant timeOf(String line) {
    return Times.parse(line, line.indexOf(' '));
  }

  private static String textOf(String line) {
    return line.substring(line.indexOf(' ') + 1);
  }

  private int restartsNow() throws IOException {
    try (InputStream in =
        session.api.open(path, Map.of(), session.api.requestMillis(), session.lifetime)) {
      Pod now = new PodReader("", Set.of()).read(new JsonReader(new InputStreamReader(in, UTF_8)));
      return now.containers().stream()
          .filter(other -> other.name().equals(container) && now.uid().equals(pod.uid()))
          .mapToInt(Pod.Container::restarts)
          .findAny()
          .orElse(-1);
    }
  }
}
