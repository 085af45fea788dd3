package dev.launch.internal.collect;

import static org.assertj.core.api.Assertions.assertThat;

import dev.launch.Cause;
import dev.launch.LogLine;
import dev.launch.PodSummary;
import dev.launch.RunState;
import dev.launch.RunStatus;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class UnreadPodsTest {
  private RunStatus status = RunStatus.of(RunState.STARTING);
  private final UnreadPods unread = new UnreadPods(() -> status);

  private void sees(PodSummary... pods) {
    status = RunStatus.builder(RunState.RUNNING).pods(List.of(pods)).build();
    unread.look();
  }

  private void ends(RunStatus.Builder end, PodSummary... pods) {
    status = end.pods(List.of(pods)).build();
    unread.look();
  }

  private static RunStatus.Builder cancelled() {
    return RunStatus.builder(RunState.STOPPED).cause(Cause.CANCELLED);
  }

  private static PodSummary running(String name) {
    return PodSummary.builder(name, "Running").running(true).build();
  }

  private static PodSummary exited(String name, int code) {
    return PodSummary.builder(name, code == 0 ? "Succeeded" : "Failed").exitCode(code).build();
  }

  private static LogLine.Builder line(String pod, String text) {
    return LogLine.builder(Instant.EPOCH, text).source(pod, "main", 0);
  }

  @Test
  void aPodWhoseLogEndsInAFlagGetsNoSecond() {
    unread.printed(line("flagged", "").afterGap(true).build());
    unread.printed(line("went on", "").afterGap(true).build());
    unread.printed(line("went on", "text").build());
    ends(cancelled());

    assertThat(unread.atEnd()).containsExactly("went on");
  }

  @Test
  void aStreamDoesNotVouchForAPodThatHadGoneWhenItWasOpened() {
    sees();
    unread.following(null);
    ends(cancelled(), exited("gone", 143));

    assertThat(unread.atEnd()).containsExactly("gone");
  }

  @Test
  void aStreamVouchesForThePodsThatWereThereOrPrinted() {
    sees(running("early"), running("quiet"));
    unread.printed(line("early", "text").build());
    sees(running("quiet"));
    unread.following(null);
    sees(running("quiet"), running("late"));
    unread.printed(line("brief", "text").build());
    ends(cancelled(), exited("quiet", 143), exited("late", 143), exited("brief", 143));

    assertThat(unread.atEnd()).containsExactly("early");
  }

  @Test
  void aFlaggedLossIsNoSignThatALogIsStillThere() {
    Set<String> pods = new HashSet<>(Set.of("there", "gone", UnreadPods.UNSEEN));

    UnreadPods.removeThoseWithLogs(
        pods, Stream.of(line("there", "end").build(), line("gone", "").afterGap(true).build()));

    assertThat(pods).containsExactly("gone");
  }

  @Test
  void aPodThatWasReplacedBetweenTwoStreamsCountsThoughTheRunFinished() {
    sees(running("replaced"));
    sees(running("quiet"));
    unread.following(null);
    ends(RunStatus.builder(RunState.FINISHED), exited("quiet", 0));

    assertThat(unread.atEnd()).containsExactly("replaced");
  }
}
