package dev.launch.k8s.internal.logs;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.stream.JsonReader;
import dev.launch.LogLine;
import dev.launch.internal.logs.LineReader;
import dev.launch.k8s.internal.api.Lifetime;
import dev.launch.k8s.internal.api.Resource;
import dev.launch.k8s.internal.json.Times;
import dev.launch.k8s.internal.model.Pod;
import dev.launch.k8s.internal.model.PodReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.net.SocketTimeoutException;
import java.time.Duration;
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

  /** A reader that comes this soon after the container's start is there before any rotation. */
  private static final long EARLY_READER_MILLIS = 4000;

  /**
   * A response may be cut so that it looks whole. After so many that lack our position, the log
   * does not have it.
   */
  private static final int MAX_ENDS_SHORT_OF_POSITION = 3;

  /** How long a restart may take to show in the pod's status. */
  private static final Duration STATUS_LAG = Duration.ofSeconds(3);

  /** The server takes no time after the year 9999. */
  private static final Instant LATEST_TIME = Instant.parse("9999-01-01T00:00:00Z");

  private final LogSession session;
  private final Lifetime following;
  private final Pod pod;
  private final String container;
  private final String source;
  private final String path;
  private volatile Position position;
  private int tail;
  private boolean gap;
  private boolean progress;
  private boolean stuck;
  private boolean watchedFromStart;
  private String unfinished = "";
  private Rotations rotations;
  private int endsShortOfPosition;

  /** Whether the container runtime gives one time to several lines, as CRI-O does. */
  private boolean timesRepeat;

  /** Where we broke off a request because the next line was the same as the last. */
  private @Nullable Position doubted;

  /** The time of the first line after the last file that the kubelet may have skipped. */
  private Instant afterSkip = Instant.MIN;

  /** The last position that an answer lacked, and when one first did. */
  private @Nullable Position missed;

  private long missedAt;

  // The state of the request under way.
  private @Nullable Instant continued;
  private boolean caughtUp;
  private int repeats;
  private boolean sawLog;
  private boolean complained;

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
    rotations = new Rotations(session, path + "/log", container);
  }

  /** Any thread may call it. */
  Position position() {
    return position;
  }

  int restart() {
    return position.restart();
  }

  boolean madeProgress() {
    return progress;
  }

  /**
   * Returns whether the last answer was the log. For a container that it has removed, the kubelet
   * answers 200 with only a complaint.
   */
  boolean sawLog() {
    return sawLog;
  }

  /**
   * Returns whether the last answer ended with the last line that was delivered. A kubelet that
   * cannot follow a log, as when it has too many open files, ends it with a complaint.
   */
  boolean endedAtItsPosition() {
    return caughtUp && !position.isStart() && !complained && unfinished.isEmpty();
  }

  void moveTo(int restart) {
    position = Position.start(restart);
    tail = 0;
    watchedFromStart = false;
    rotations = new Rotations(session, path + "/log", container);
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
    Map<String, String> query = query(previous, follow);
    boolean fromTheTop = !query.containsKey("sinceTime") && !query.containsKey("tailLines");
    boolean searched = query.containsKey("tailLines") && !position.isStart();
    long openedAt = session.api.now();
    watchedFromStart |= follow && openedAt - startedAt < EARLY_READER_MILLIS;
    rotations.requested(fromTheTop);
    continued = null;
    caughtUp = position.isStart();
    repeats = 0;
    stuck = false;
    sawLog = false;
    complained = false;
    boolean first = true;
    try (InputStream in =
        session.api.open(path + "/log", query, 0, follow ? following : session.lifetime)) {
      if (restarts >= 0 && restarts != restartsNow()) {
        return Result.OUT_OF_DATE;
      }
      LineReader lines = new LineReader(in);
      RecentLines recent = new RecentLines();
      while (!session.lifetime.isOver()) {
        long asked = System.nanoTime();
        String line = lines.next();
        long waited = System.nanoTime() - asked;
        if (line == null) {
          break;
        }
        Instant time = continued != null ? continued : timeOf(line);
        complained |= time == null;
        if (time != null) {
          if (first && searched && !time.isBefore(position.newest())) {
            stuck = true; // the log grew while we measured it
            return Result.PROGRESS;
          }
          if (first && restarts >= 0 && mayBeOfTheNextRun(time)) {
            return Result.OUT_OF_DATE;
          }
          if (first && fromTheTop) {
            gap |=
                lacksItsStart(
                    time,
                    startedAt == 0 ? 0 : Math.min(openedAt, time.toEpochMilli()) - startedAt,
                    previous);
          }
          first = false;
          String text = continued != null ? line : textOf(line);
          if (follow && continued == null && !checkContinuity(time, text, waited, recent)) {
            return Result.PROGRESS;
          }
          rotations.lineRead(line.length(), waited);
          offer(time, text);
        }
        continued = lines.endedLine() ? null : time;
      }
      String rest =
          continued == null || lines.rest().isEmpty()
              ? lines.rest()
              : continued + " " + lines.rest();
      sawLog =
          !first || timeOf(rest) != null || (position.isStart() && rest.isEmpty() && !complained);
      progress |= rest.length() > unfinished.length();
      unfinished = rest;
      stuck = !caughtUp && !first && rest.isEmpty();
      gap |= first && !position.isStart() && rest.isEmpty() && !follow;
    } catch (IOException e) {
      stuck = !progress && !first && !(caughtUp && e instanceof SocketTimeoutException);
      throw e;
    }
    tail = unfinished.isEmpty() ? 0 : tail; // a line with no newline gives no position yet
    endsShortOfPosition = stuck && !progress ? endsShortOfPosition + 1 : 0;
    if (endsShortOfPosition >= MAX_ENDS_SHORT_OF_POSITION) {
      gap = true;
      stuck = false;
    }
    return progress || stuck ? Result.PROGRESS : Result.NOTHING_NEW;
  }

  private Map<String, String> query(boolean previous, boolean follow) throws IOException {
    Map<String, String> query =
        new HashMap<>(
            Map.of(
                "container",
                container,
                "timestamps",
                "true",
                "previous",
                Boolean.toString(previous)));
    int lines =
        position.isStart()
            ? tail
            : stuck ? new TailSearch(session, path + "/log", query, position.newest()).lines() : 0;
    Instant since =
        position.isStart() ? session.options.since().orElse(Instant.EPOCH) : position.justBefore();
    query.put("follow", Boolean.toString(follow));
    if (lines > 0) {
      query.put("tailLines", Integer.toString(lines));
    } else if (since.isAfter(Instant.EPOCH)) {
      query.put(
          "sinceTime",
          (since.isAfter(LATEST_TIME) ? LATEST_TIME : since)
              .truncatedTo(ChronoUnit.SECONDS)
              .toString());
    }
    return query;
  }

  /**
   * Returns whether to ask again, because an answer starts after our position. The kubelet serves a
   * restarted container's log before the pod's status shows the restart. If none shows in time, the
   * log was rotated.
   */
  private boolean mayBeOfTheNextRun(Instant first) {
    if (caughtUp || !first.isAfter(position.newest())) {
      return false;
    }
    if (!position.equals(missed)) {
      missed = position;
      missedAt = System.nanoTime();
    }
    return System.nanoTime() - missedAt < STATUS_LAG.toNanos();
  }

  private boolean lacksItsStart(Instant first, long delayMillis, boolean previous) {
    return session.run.earliestLine(source + "/" + position.restart(), first).isBefore(first)
        || (!watchedFromStart && rotations.mayHaveLostStart(first, delayMillis, previous));
  }

  /**
   * Looks for what the kubelet does to a followed stream after rotations: it skips a file, and it
   * sends the newest one again for each rotation that it missed. Returns false if only a new
   * request can tell whether this line is a repeat.
   */
  private boolean checkContinuity(Instant time, String text, long nanosWaited, RecentLines recent) {
    // A file that comes again may start with a line that we were never sent, or that the kubelet
    // joined to the unfinished last line of an older file.
    boolean farBack =
        rotations.mayHaveHappened()
            && (time.isBefore(position.newest().minusSeconds(1)) || time.isBefore(afterSkip));
    if (caughtUp && (farBack || recent.startsReplay(time, text))) {
      caughtUp = false;
      repeats = 0;
    } else if (caughtUp && recent.hasTimeOfLast(time)) {
      // A file of one line, sent again, looks the same as a line that was written twice at once.
      if (!timesRepeat
          && recent.hasTextOfLast(text)
          && rotations.mayHaveHappened()
          && !position.equals(doubted)) {
        doubted = position;
        return false;
      }
      timesRepeat = true;
    } else if (caughtUp
        && !position.isStart()
        && rotations.mayHaveSkipped(position.newest(), time, nanosWaited)) {
      gap = true;
      afterSkip = time;
    }
    if (caughtUp || !time.isBefore(position.newest())) {
      recent.add(time, text);
    }
    return true;
  }

  private void offer(Instant time, String text) throws InterruptedException {
    if (!caughtUp) {
      if (repeats == 0 && time.isBefore(position.newest())) {
        return;
      }
      if (!time.isAfter(position.newest())) {
        caughtUp = ++repeats == position.lines();
        return;
      }
      gap = true; // the line that we stopped at has been rotated away, or never was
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
