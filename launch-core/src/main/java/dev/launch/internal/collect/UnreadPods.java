package dev.launch.internal.collect;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.launch.Cause;
import dev.launch.LogLine;
import dev.launch.PodSummary;
import dev.launch.RunState;
import dev.launch.RunStatus;
import dev.launch.internal.status.Causes;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Works out which pods of a run may have printed lines that were never read. Thread-safe. */
final class UnreadPods {
  /** Stands for pods that were never seen. */
  static final String UNSEEN = "";

  private final Supplier<RunStatus> status;

  @GuardedBy("this")
  private final Set<String> printed = new HashSet<>();

  /** The pods whose last line in this stream only flags a gap. They need no second flag. */
  @GuardedBy("this")
  private final Set<String> flagged = new HashSet<>();

  @GuardedBy("this")
  private final Set<String> seenRunning = new HashSet<>();

  /**
   * The pods that the latest stream that follows is known to have had, or null if there was none. A
   * stream leaves out the pods that had gone when it was opened.
   */
  @GuardedBy("this")
  private @Nullable Set<String> followed;

  /** The one pod of that stream, or null if it has all. */
  @GuardedBy("this")
  private @Nullable String only;

  /** Takes the source of the run's present status, which must not block. */
  UnreadPods(Supplier<RunStatus> status) {
    this.status = status;
  }

  /** Notes the pods that are there now. */
  synchronized void look() {
    for (PodSummary pod : status.get().pods()) {
      if (pod.isRunning()) {
        seenRunning.add(pod.name());
      }
      if (followed != null
          && (only == null || only.equals(pod.name()))
          && (pod.isRunning() || isPending(pod))) {
        followed.add(pod.name());
      }
    }
  }

  /** Notes that a stream has just been opened, of one pod or with null of all. */
  synchronized void following(@Nullable String onlyPod) {
    only = onlyPod;
    flagged.clear(); // what the last stream gave may not have been stored
    followed = new HashSet<>();
    look();
  }

  synchronized void printed(LogLine line) {
    String pod = line.pod();
    printed.add(pod);
    if (isOnlyAFlag(line)) {
      flagged.add(pod);
    } else {
      flagged.remove(pod);
    }
    if (followed != null) {
      followed.add(pod);
    }
  }

  /**
   * Returns the pods of an ended run whose last lines are lost if their logs have gone. The latest
   * stream went on to the run's end, and so has flagged the losses of its own pods.
   */
  synchronized Set<String> atEnd() {
    RunStatus end = status.get();
    boolean ownEnd =
        end.state() == RunState.FINISHED || end.cause().equals(Optional.of(Cause.EXIT_CODE));
    boolean neverStarted = Causes.neverStarted(end);
    Set<String> pods = new TreeSet<>(seenRunning);
    for (PodSummary pod : end.pods()) {
      if (isPending(pod) || (ownEnd && pod.exitCode().isPresent())) {
        pods.remove(pod.name());
      } else if (!neverStarted) {
        pods.add(pod.name());
      }
    }
    pods.addAll(printed);
    if (followed != null) {
      pods.removeAll(followed);
    }
    // A pod may start, print and be deleted while the watch is behind, or no agent is there.
    if (!ownEnd && !neverStarted) {
      end.pods().stream().filter(UnreadPods::isPending).forEach(pod -> pods.add(pod.name()));
      if (printed.isEmpty() && end.pods().isEmpty()) {
        pods.add(UNSEEN);
      }
    }
    pods.removeAll(flagged);
    return pods;
  }

  /** Takes each pod's last line. An empty one behind a gap only says that its log has gone. */
  static void removeThoseWithLogs(Set<String> pods, Stream<LogLine> lastLines) {
    lastLines
        .filter(line -> !isOnlyAFlag(line))
        .forEach(
            line -> {
              pods.remove(line.pod());
              pods.remove(UNSEEN);
            });
  }

  private static boolean isOnlyAFlag(LogLine line) {
    return line.isAfterGap() && line.text().isEmpty();
  }

  static boolean isPending(PodSummary pod) {
    return pod.phase().equals("Pending");
  }
}
