package dev.launch.k8s.internal.logs;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.launch.Cause;
import dev.launch.internal.concurrent.Backoff;
import dev.launch.k8s.internal.api.Lifetime;
import dev.launch.k8s.internal.api.Refusal;
import dev.launch.k8s.internal.model.Pod;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reads one container through all its restarts, so that each line arrives once and in order. */
final class ContainerLog {
  private static final Logger log = LoggerFactory.getLogger(ContainerLog.class);
  private static final Backoff BACKOFF = new Backoff(100, 5000);

  private final LogSession session;
  private final String podUid;
  private final String name;
  private final LogPass pass;
  private final PromptEnds promptEnds = new PromptEnds();

  /** For requests that follow, and the {@link EndCheck}, which is of no use once they are done. */
  private final Lifetime following = new Lifetime();

  /** Whether lines are missing if the log goes now: no request has read it, or the last was cut. */
  private boolean hasUnreadLines;

  /** False for a container that has only an exit which the kubelet made up, and so no log. */
  private boolean hasRun;

  private volatile boolean isFollowing;
  private volatile boolean hasReadAll;
  private int failures;
  private boolean warned;
  private long failingSince;

  ContainerLog(
      LogSession session,
      Pod pod,
      Pod.Container container,
      @Nullable Position resumeFrom,
      boolean atOpening) {
    this.session = session;
    podUid = pod.uid();
    name = container.name();
    hasRun = container.hasRun() || resumeFrom != null;
    hasUnreadLines = session.follow && container.hasRun();
    int tail = resumeFrom == null && atOpening ? session.options.tail().orElse(0) : 0;
    pass =
        new LogPass(
            session,
            following,
            pod,
            name,
            resumeFrom != null ? resumeFrom : Position.start(tail > 0 ? container.restarts() : 0),
            tail);
  }

  void read() throws InterruptedException {
    try (following) {
      for (boolean done = false; !done; ) {
        done = readUntilTrouble();
      }
    }
  }

  /**
   * Returns true once nothing more can come, and false after a request that failed and is to be
   * made again.
   */
  boolean readUntilTrouble() throws InterruptedException {
    while (!session.lifetime.isOver()) {
      long seen = session.changeCount();
      boolean runEnded = session.run.hasEnded();
      Pod pod = pod();
      if (pod == null) {
        end(hasUnreadLines);
        return true;
      }
      try {
        if (step(pod, runEnded, seen)) {
          return true;
        }
      } catch (IOException e) {
        return !retry(e, runEnded);
      }
    }
    return true;
  }

  private @Nullable Pod pod() {
    return session.run.pod(podUid);
  }

  /**
   * Returns whether the container may still print, so that following it takes a thread for as long.
   */
  boolean mayGoOn() {
    Pod pod = pod();
    return pod != null
        && !pod.hasEnded()
        && !session.run.hasEnded()
        && (containerOf(pod).isRunning()
            || pod.restarts()
            || containerOf(pod).role() == Pod.Role.NATIVE_SIDECAR);
  }

  private Pod.Container containerOf(Pod pod) {
    return pod.containers().stream()
        .filter(container -> container.name().equals(name))
        .findAny()
        .orElseThrow();
  }

  /**
   * Stops following a container that outlives its run, or whose node may never answer. Any other
   * stream ends by itself, but up to a second late, which would delay a retry. It may hold the last
   * copy of its lines, so it is cut only once a second request has shown that it has no more.
   */
  void runEnded() {
    Pod pod = pod();
    boolean nodeLost = session.run.status().cause().equals(Optional.of(Cause.NODE_LOST));
    if (nodeLost || (pod != null && !pod.hasEnded() && containerOf(pod).isRunning())) {
      close();
    } else if (isFollowing
        && pod != null
        && new EndCheck(session.api, pod, name).isAt(pass.position(), following)) {
      hasReadAll = true;
      close();
    }
  }

  void close() {
    following.close();
  }

  void flagLoss() throws InterruptedException {
    pass.lost();
  }

  private void end(boolean linesAreLost) throws InterruptedException {
    if (linesAreLost && hasRun && !promptEnds.showThatItStopped()) {
      pass.lost();
    } else {
      pass.finish();
    }
  }

  /** Returns true once nothing more can come. */
  private boolean step(Pod pod, boolean runEnded, long seen)
      throws IOException, InterruptedException {
    Pod.Container container = containerOf(pod);
    hasRun |= container.hasRun();
    if (pass.restart() != container.restarts()) {
      promptEnds.clear();
    }
    // The kubelet serves two runs of a container, but only its last while it waits to restart.
    int earliest = container.restarts() - (container.waitingReason().isEmpty() ? 1 : 0);
    if (pass.restart() < earliest) {
      pass.skipTo(earliest);
    }
    boolean previous = pass.restart() < container.restarts();
    boolean over = previous || !container.isRunning() || pod.hasEnded();
    boolean live = session.follow && !over && !runEnded;

    Pod.Exit exit = previous || container.exit() == null ? container.lastExit() : container.exit();
    long startedAt =
        !previous && container.isRunning()
            ? container.runningSince()
            : exit == null ? 0 : exit.startedAt();
    boolean mayRestart =
        !pod.hasEnded() && (pod.restarts() || container.role() == Pod.Role.NATIVE_SIDECAR);

    LogPass.Result result;
    boolean cameToItsEnd = false;
    long began = System.nanoTime();
    isFollowing = live;
    try {
      result = pass.run(previous, live, startedAt, mayRestart ? container.restarts() : -1);
      cameToItsEnd = live && !mayRestart && pass.sawLog() && pass.endedAtItsPosition();
    } finally {
      isFollowing = false;
      hasRun |= pass.madeProgress();
      Duration took = Duration.ofNanos(System.nanoTime() - began);
      promptEnds.add(took, pass.madeProgress(), cameToItsEnd);
    }
    if (pass.sawLog()) {
      hasUnreadLines = false;
      failures = 0;
    }
    if (result == LogPass.Result.OUT_OF_DATE || (live && result == LogPass.Result.NOTHING_NEW)) {
      session.awaitChange(seen, 1000);
      return false;
    }
    // A cut between the kubelet and the API server looks like the end, so the end is read twice.
    if (live || (result == LogPass.Result.PROGRESS && over)) {
      return false;
    }
    if (over) {
      end(hasUnreadLines);
      hasUnreadLines = false;
    } else if (session.follow && pod.killAt() != 0) {
      pass.lost(); // the run has ended without it, and it prints until its node stops it
    }
    if (previous) {
      hasUnreadLines = session.follow;
      pass.moveTo(pass.restart() + 1);
      return false;
    }
    if (!session.follow || runEnded || !mayRestart) {
      return true;
    }
    for (long count = seen;
        isStill(container) && !session.lifetime.isOver();
        count = session.changeCount()) {
      session.awaitChange(count, 1000);
      session.api.pause(0);
    }
    return false;
  }

  private boolean isStill(Pod.Container container) {
    Pod pod = pod();
    return pod != null
        && !pod.hasEnded()
        && !session.run.hasEnded()
        && containerOf(pod).equals(container);
  }

  private boolean retry(IOException failure, boolean runEnded) throws InterruptedException {
    int code = Refusal.code(failure);
    boolean discarded =
        code == 400
            && failure
                .toString()
                .matches("(?s).*(is terminated|is not available|previous terminated container).*");
    if (session.lifetime.isOver()) {
      return false;
    }
    if (hasReadAll) {
      pass.finish();
      return false;
    }
    if (code == 404 || discarded) {
      // The kubelet also calls terminated a container that it never started.
      end(failures > 0 || following.isOver() || (code == 404 && hasUnreadLines));
      pass.skipTo(pass.restart() + 1);
      return discarded && failure.toString().contains("previous");
    }
    hasUnreadLines = true;
    if (!runEnded && following.isOver()) {
      return true; // we cut the request ourselves
    }
    if (failure instanceof SocketTimeoutException && session.follow && !runEnded) {
      return true; // a quiet container looks like a dead connection, and may end at any moment
    }
    if (pass.madeProgress() || failures == 0) {
      failures = 0;
      failingSince = System.nanoTime();
      warned = false;
    }
    failures++;
    boolean patient = session.follow && !runEnded;
    boolean overdue =
        System.nanoTime() - failingSince > MILLISECONDS.toNanos(session.api.deadlineMillis());
    if (code == 403 || (overdue && !patient && code != 500 && code != 400)) {
      throw Refusal.explain("read the log of container " + name, failure);
    }
    if (overdue && patient && !warned) {
      warned = true;
      log.warn(
          "Cannot read the log of container {}, and will keep trying: {}",
          name,
          failure.toString());
    }
    if (overdue && !patient) {
      // Its node cannot be reached, which must not cost the other containers' lines.
      if (promptEnds.showThatItStopped()) {
        pass.finish();
      } else {
        pass.lost();
      }
      return false;
    }
    session.api.pause(0);
    return session.lifetime.pause(
        Math.max(BACKOFF.millis(failures), Refusal.retryAfterMillis(failure)));
  }
}
