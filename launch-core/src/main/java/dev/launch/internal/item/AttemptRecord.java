package dev.launch.internal.item;

import com.google.gson.JsonObject;
import dev.launch.RunState;
import dev.launch.RunStatus;
import dev.launch.Timeline;
import dev.launch.internal.status.StatusJson;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One attempt that was submitted. The names are a stored format, and times are epoch milliseconds.
 *
 * @param status the latest, in brief. Nobody changes it
 * @param advanced whether its curve came further than the earlier attempts', in a way that {@code
 *     lastStep} does not show
 * @param nextSpec the spec of the attempts after this one, if a retry policy changed it
 */
public record AttemptRecord(
    int number,
    String run,
    String runner,
    List<String> nodes,
    Map<String, BigDecimal> resources,
    List<Span> spans,
    @Nullable JsonObject status,
    @Nullable Long lastStep,
    boolean advanced,
    @Nullable String nextSpec) {
  /** The state of the first span, before the submit. */
  public static final String WAITING = "WAITING";

  private static final int MAX_NODES = 64;

  /** A run is in this {@link RunState} until the next span begins. */
  public record Span(String state, long from) {}

  public static AttemptRecord begin(
      int number, String run, String runner, Map<String, BigDecimal> resources, long waitingSince) {
    return new AttemptRecord(
        number,
        run,
        runner,
        List.of(),
        resources,
        List.of(new Span(WAITING, waitingSince)),
        null,
        null,
        false,
        null);
  }

  public String state() {
    return spans.get(spans.size() - 1).state();
  }

  public boolean hasEnded() {
    return !state().equals(WAITING) && RunState.valueOf(state()).isFinal();
  }

  public Optional<Instant> firstIn(RunState state) {
    return spans.stream()
        .filter(span -> span.state().equals(state.name()))
        .map(span -> Instant.ofEpochMilli(span.from()))
        .findFirst();
  }

  /** Returns the time from its first {@code RUNNING} to its latest span. */
  public Duration runningTime() {
    return firstIn(RunState.RUNNING)
        .map(start -> Duration.ofMillis(spans.get(spans.size() - 1).from() - start.toEpochMilli()))
        .orElse(Duration.ZERO);
  }

  /** Begins a span. Clocks of different agents may disagree, so none begins before the last. */
  public AttemptRecord entering(RunState state, long time) {
    if (hasEnded() || state.name().equals(state())) {
      return this;
    }
    Span next = new Span(state.name(), Math.max(time, spans.get(spans.size() - 1).from()));
    List<Span> all = Stream.concat(spans.stream(), Stream.of(next)).toList();
    return new AttemptRecord(
        number, run, runner, nodes, resources, all, status, lastStep, advanced, nextSpec);
  }

  /** Notes the run's latest status. A final one stands. */
  public AttemptRecord withStatus(RunStatus latest, long time) {
    if (hasEnded()) {
      return this;
    }
    List<String> allNodes =
        Stream.concat(nodes.stream(), latest.pods().stream().flatMap(pod -> pod.node().stream()))
            .distinct()
            .limit(MAX_NODES)
            .toList();
    return new AttemptRecord(
        number,
        run,
        runner,
        allNodes,
        resources,
        entering(latest.state(), time).spans,
        StatusJson.writeBrief(latest),
        lastStep,
        advanced,
        nextSpec);
  }

  /**
   * Adds what happened while no agent watched, with the run's own times. So an outage of the agents
   * does not count as GPU-hours.
   */
  AttemptRecord caughtUp(Timeline timeline, RunStatus latest) {
    AttemptRecord caught = this;
    Instant submitted = timeline.at(Timeline.Milestone.SUBMITTED).orElse(null);
    if (submitted != null && state().equals(WAITING) && latest.state() != RunState.QUEUED) {
      caught = caught.entering(RunState.STARTING, submitted.toEpochMilli());
    }
    Instant started = timeline.at(Timeline.Milestone.STARTED).orElse(null);
    if (started != null && firstIn(RunState.RUNNING).isEmpty()) {
      caught = caught.entering(RunState.RUNNING, started.toEpochMilli());
    }
    Instant ended = timeline.at(Timeline.Milestone.ENDED).orElse(null);
    return ended != null && latest.state().isFinal()
        ? caught.withStatus(latest, ended.toEpochMilli())
        : caught;
  }

  public AttemptRecord withProgress(@Nullable Long highestStep, boolean cameFurther) {
    return new AttemptRecord(
        number, run, runner, nodes, resources, spans, status, highestStep, cameFurther, nextSpec);
  }

  AttemptRecord withNextSpec(@Nullable String spec) {
    return new AttemptRecord(
        number, run, runner, nodes, resources, spans, status, lastStep, advanced, spec);
  }
}
