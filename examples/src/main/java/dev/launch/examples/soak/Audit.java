package dev.launch.examples.soak;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.launch.Cause;
import dev.launch.LogLine;
import dev.launch.Metrics;
import dev.launch.RunStatus;
import dev.launch.agent.ItemState;
import dev.launch.agent.LogStore;
import dev.launch.agent.QueueItem;
import dev.launch.agent.RunQueue;
import java.time.Instant;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Compares what the queue and the kept logs say with the plans, and with what the cluster showed.
 */
final class Audit {
  private static final Pattern STEP = Pattern.compile("'step': (\\d+)");

  /** The names are those of the counts in the JSON result. */
  enum Problem {
    LOST("lost", "lost"),
    DUPLICATED("duplicated", "duplicated"),
    MISJUDGED("misjudged", "misjudged"),
    HUNG("hung", "hung"),
    FAILED_BY_TROUBLE("failedByTrouble", "failed by passing trouble"),
    OVER_LIMIT("overLimit", "over a limit"),
    OVERLAPPED("overlapped", "overlapped"),
    LINE_REPEATED("linesRepeated", "with lines repeated"),
    LINE_LOST("linesLost", "with lines lost and no flag"),
    LOST_IN_CALM("linesLostWhileConnected", "with lines lost while the agents were connected"),
    LEFT_BEHIND("jobsLeftBehind", "Jobs left behind"),
    END_TWICE("endsHandledTwice", "ends handled twice"),
    END_NEVER("endsNeverHandled", "ends never handled");

    final String key;
    final String words;

    Problem(String key, String words) {
      this.key = key;
      this.words = words;
    }
  }

  final Map<Problem, List<String>> found = new EnumMap<>(Problem.class);
  final Map<String, Integer> attemptsByRunner = new TreeMap<>();
  int lines;
  int flaggedGaps;
  int podsInCalms;

  /** The flags where no line is known to be missing. */
  final List<String> falseFlags = new ArrayList<>();

  private final NavigableMap<Instant, Instant> calms;
  private final RunQueue queue;
  private final LogStore logs;
  private final Witness witness;

  Audit(RunQueue queue, LogStore logs, Witness witness, NavigableMap<Instant, Instant> calms) {
    this.calms = calms;
    this.queue = queue;
    this.logs = logs;
    this.witness = witness;
    Stream.of(Problem.values()).forEach(problem -> found.put(problem, new ArrayList<>()));
    witness.duplicated().forEach(run -> add(Problem.DUPLICATED, run));
    witness.overlapped().forEach(run -> add(Problem.OVERLAPPED, run));
    witness.presentJobs().forEach(run -> add(Problem.LEFT_BEHIND, run));
    witness.overLimit().forEach(run -> add(Problem.OVER_LIMIT, run));
  }

  void add(Problem problem, String what) {
    requireNonNull(found.get(problem)).add(what);
  }

  void check(QueueItem item, int timesHandled) {
    if (item.state().isFinal() && timesHandled != 1) {
      add(timesHandled == 0 ? Problem.END_NEVER : Problem.END_TWICE, item.toString());
    }
    item.attempts()
        .forEach(
            attempt ->
                attempt.runner().ifPresent(name -> attemptsByRunner.merge(name, 1, Integer::sum)));
    List<String> endings =
        item.attempts().stream()
            .map(attempt -> attempt.status().map(Audit::ending).orElse("none"))
            .toList();
    String described =
        item + " " + item.spec().labels().get(Plan.LABEL) + " " + endings + " " + item.warnings();
    if (!item.state().isFinal()) {
      add(Problem.HUNG, described);
      return;
    }
    if (item.state() == ItemState.LOST) {
      add(Problem.LOST, described);
    } else if (item.failure()
        .filter(
            failure ->
                failure.stage() == QueueItem.Stage.VALIDATION
                    || failure.stage() == QueueItem.Stage.SUBMIT)
        .isPresent()) {
      add(Problem.FAILED_BY_TROUBLE, described);
    } else if (!isAsPlanned(item, endings)) {
      add(Problem.MISJUDGED, described);
    }
    item.attempts().forEach(attempt -> checkLog(item.id(), attempt.number(), described));
  }

  private static String ending(RunStatus status) {
    return status.state()
        + " "
        + status.cause().map(Cause::name).orElse("-")
        + " "
        + status.exitCode().orElse(-1)
        + " "
        + status.message();
  }

  private static boolean isAsPlanned(QueueItem item, List<String> endings) {
    if (item.sweep().isPresent()) {
      return endings.size() == 1
          && (item.state() == ItemState.FINISHED
              ? item.objective().isPresent()
              : item.state() == ItemState.STOPPED
                  && item.cancelCause().filter(Cause.of("PRUNED")::equals).isPresent());
    }
    List<String> planned =
        Plan.valueOf(requireNonNull(item.spec().labels().get(Plan.LABEL))).endings;
    return endings.size() == planned.size()
        && IntStream.range(0, planned.size())
            .allMatch(i -> endings.get(i).startsWith(planned.get(i)))
        && planned.get(planned.size() - 1).startsWith(item.state().name());
  }

  private void checkLog(String item, int attempt, String described) {
    String run = item + "/" + attempt;
    Map<String, Integer> lastStep = new HashMap<>();
    Set<String> ended = new HashSet<>();
    Set<String> withHoles = new HashSet<>();
    List<String> flaggedAtEnd = new ArrayList<>();
    int reports = 0;
    try (Stream<LogLine> stored = logs.read(item, attempt)) {
      for (LogLine line : stored.toList()) {
        lines++;
        flaggedGaps += line.isAfterGap() ? 1 : 0;
        Matcher report = STEP.matcher(line.text());
        if (report.find()) {
          reports++;
          int step = Integer.parseInt(report.group(1));
          int expected = requireNonNullElse(lastStep.put(line.pod(), step), 0) + 1;
          if (step < expected || (step > expected && !line.isAfterGap())) {
            add(
                step < expected ? Problem.LINE_REPEATED : Problem.LINE_LOST,
                run + " at step " + step);
          }
          if (step > expected) {
            withHoles.add(line.pod());
          } else if (line.isAfterGap()) {
            falseFlags.add(run + " at step " + step);
          }
        } else if (line.isAfterGap()) {
          flaggedAtEnd.add(line.pod());
        } else if (line.text().equals("end")) {
          ended.add(line.pod());
        }
      }
    }
    List<Witness.Life> lives = witness.lives(run);
    // A program that was killed prints no end, so it is taken to be whole if it has any line.
    List<Witness.Life> cut =
        lives.stream()
            .filter(
                life ->
                    life.printedItsEnd()
                        ? !ended.contains(life.pod())
                        : !lastStep.containsKey(life.pod()))
            .toList();
    flaggedAtEnd.stream()
        .filter(pod -> cut.stream().noneMatch(life -> pod.isEmpty() || life.pod().equals(pod)))
        .forEach(pod -> falseFlags.add(run + " at the end of '" + pod + "'. " + described));
    long unaccounted =
        cut.stream()
            .filter(life -> life.printedItsEnd() && !flaggedAtEnd.contains(life.pod()))
            .count();
    // A pod that Kubernetes made by mistake may have gone before any agent could see it.
    int excused = witness.wasDoubled(run) ? 1 : 0;
    if (!flaggedAtEnd.contains("") && unaccounted > excused) {
      add(Problem.LINE_LOST, run + " at its end, after " + lastStep + ". " + described);
    }
    for (Witness.Life life : lives) {
      Map.Entry<Instant, Instant> calm = calms.floorEntry(life.from());
      if (calm != null && life.until().isBefore(calm.getValue())) {
        podsInCalms++;
        if (withHoles.contains(life.pod()) || (life.printedItsEnd() && cut.contains(life))) {
          add(Problem.LOST_IN_CALM, life + ", after " + lastStep + ". " + described);
        }
      }
    }
    List<Metrics.Point> points = queue.metrics(item, attempt).series("loss");
    long distinct =
        points.stream().map(point -> point.pod() + " " + point.step()).distinct().count();
    if (distinct < points.size() || distinct < reports) {
      add(distinct < reports ? Problem.LINE_LOST : Problem.LINE_REPEATED, run + " in its metrics");
    }
  }
}
