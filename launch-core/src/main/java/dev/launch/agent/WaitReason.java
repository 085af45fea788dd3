package dev.launch.agent;

import dev.launch.Health;
import dev.launch.internal.queue.Admission;
import dev.launch.internal.queue.Row;
import dev.launch.internal.queue.Store;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** What a waiting item waits for. Immutable. */
public final class WaitReason {
  /** Where several hold, the first is given. Later releases may add kinds. */
  public enum Kind {
    /** Its sweep or group starts no items now. */
    SWEEP_PAUSED,
    /** It needs more than its queue's whole limit. Other items go past it. */
    EXCEEDS_LIMIT,
    /** No live agent serves its queue with its runner. */
    NO_AGENT,
    /** Its runner is paused. */
    RUNNER_PAUSED,
    /** It was tried, and its next try is not due yet. */
    BACK_OFF,
    /** Its queue's limit has no room for it. */
    LIMIT,
    /** Only the items before it, or for an agent to have room. */
    TURN
  }

  private final Kind kind;
  private final String message;
  private final long place;

  private WaitReason(Kind kind, String message, long place) {
    this.kind = kind;
    this.message = message;
    this.place = place;
  }

  static WaitReason of(Store store, QueueItem item) {
    Row row = item.row;
    long place = store.listing().countAhead(row) + 1;
    String group =
        row.group().isEmpty()
            ? Store.GROUP_RUNNING
            : store.groupState(row.group()).orElse(Store.GROUP_RUNNING);
    if (!group.equals(Store.GROUP_RUNNING) && item.attempt() == 1) {
      return new WaitReason(
          Kind.SWEEP_PAUSED, "Its sweep '" + row.group() + "' is " + group, place);
    }

    Admission admission = Admission.reading(store);
    Optional<Admission.Amounts> limit =
        store
            .limits()
            .limit(row.queue())
            .filter(any -> !row.saved().mayRun())
            .map(stored -> Admission.Amounts.parse(stored.json()));
    Admission.Amounts need = admission.need(store.limits().demand(row.lease()));
    String ofQueue = "The limit of queue '" + row.queue() + "' is ";
    return limit
        .flatMap(amounts -> amounts.tooSmallFor(need))
        .map(why -> new WaitReason(Kind.EXCEEDS_LIMIT, "It can never fit. " + ofQueue + why, place))
        .or(() -> ofAgents(store, row, place))
        .or(
            () ->
                Optional.of(row.times().dueIn())
                    .filter(left -> !left.isZero())
                    .map(
                        left ->
                            new WaitReason(
                                Kind.BACK_OFF,
                                "It backs off, and attempt "
                                    + item.attempt()
                                    + " is due in "
                                    + (left.toSeconds() + 1)
                                    + " s",
                                place)))
        .or(
            () ->
                limit
                    .flatMap(amounts -> amounts.exceededBy(admission.used(row.queue()), need))
                    .map(
                        why ->
                            new WaitReason(
                                Kind.LIMIT,
                                ofQueue + why + ". It is number " + place + " in that queue",
                                place)))
        .orElseGet(
            () ->
                new WaitReason(
                    Kind.TURN, "It is number " + place + " in queue '" + row.queue() + "'", place));
  }

  private static Optional<WaitReason> ofAgents(Store store, Row row, long place) {
    List<AgentInfo> agents =
        store.agents().list().stream()
            .map(AgentInfo::new)
            .filter(agent -> agent.isAlive() && agent.queues().contains(row.queue()))
            .toList();
    List<String> names =
        row.hasChoiceOfRunners() ? row.placement().runners() : List.of(row.saved().runner());
    List<Health> runners =
        agents.stream()
            .flatMap(
                agent ->
                    names.stream().flatMap(name -> Stream.ofNullable(agent.runners().get(name))))
            .toList();
    if (runners.isEmpty()) {
      return Optional.of(
          new WaitReason(
              Kind.NO_AGENT,
              "No agent serves queue '"
                  + row.queue()
                  + "'"
                  + (agents.isEmpty() ? "" : " with runner " + String.join(" or ", names)),
              place));
    }
    boolean paused = !row.runnerProblem().isEmpty() && runners.stream().noneMatch(Health::isFresh);
    return paused
        ? Optional.of(new WaitReason(Kind.RUNNER_PAUSED, row.runnerProblem(), place))
        : Optional.empty();
  }

  public Kind kind() {
    return kind;
  }

  /** Returns a sentence for people. */
  public String message() {
    return message;
  }

  /** Returns its place, from 1, among the items of its queue that are due. */
  public long place() {
    return place;
  }

  @Override
  public String toString() {
    return message;
  }
}
