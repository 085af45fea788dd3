package dev.launch.agent;

import static java.util.Objects.requireNonNull;

import dev.launch.internal.item.Amounts;
import dev.launch.internal.item.Item;
import dev.launch.internal.item.Sent;
import dev.launch.internal.spec.SpecResources;
import dev.launch.internal.store.Heartbeat;
import dev.launch.internal.store.Leases;
import dev.launch.internal.store.Store;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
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

  static WaitReason of(Store store, Item item) {
    long place = store.countAhead(item) + 1;
    ItemGroup.State group =
        Optional.of(item.group())
            .filter(name -> !name.isEmpty())
            .flatMap(store.groups()::get)
            .map(Store.Group::state)
            .orElse(ItemGroup.State.RUNNING);
    int attempt = item.progress().attempt();
    if (group != ItemGroup.State.RUNNING && attempt == 1) {
      return new WaitReason(
          Kind.SWEEP_PAUSED, "Its sweep '" + item.group() + "' is " + group, place);
    }
    Optional<Leases.Line> line =
        item.sent() == Sent.NOT_SENT
            ? store.leases().line(item.queue(), new Leases.Runners(Set.of(), Set.of(), Set.of()), 0)
            : Optional.empty();
    Amounts need =
        line.flatMap(any -> store.leases().demand(item.id())).orElseGet(() -> bySpec(item));
    String ofQueue = "The limit of queue '" + item.queue() + "' is ";
    Optional<String> tooSmall = line.flatMap(limited -> limited.limit().tooSmallFor(need));
    if (tooSmall.isPresent()) {
      return new WaitReason(
          Kind.EXCEEDS_LIMIT, "It can never fit. " + ofQueue + tooSmall.get(), place);
    }
    Optional<WaitReason> ofAgents = ofAgents(store, item, place);
    if (ofAgents.isPresent()) {
      return ofAgents.get();
    }
    Duration dueIn = item.stored().dueIn();
    if (!dueIn.isZero()) {
      return new WaitReason(
          Kind.BACK_OFF,
          "It backs off, and attempt %d is due in %d s".formatted(attempt, dueIn.toSeconds() + 1),
          place);
    }
    return line.flatMap(limited -> limited.limit().exceededBy(used(limited), need))
        .map(
            why ->
                new WaitReason(
                    Kind.LIMIT,
                    ofQueue + why + ". It is number " + place + " in that queue",
                    place))
        .orElseGet(
            () ->
                new WaitReason(
                    Kind.TURN,
                    "It is number " + place + " in queue '" + item.queue() + "'",
                    place));
  }

  /** Goes by the spec's own settings, where no agent has said what an item needs. */
  private static Amounts bySpec(Item item) {
    return new Amounts(1, item.resources(SpecResources::total));
  }

  private static Amounts used(Leases.Line line) {
    return line.counted().stream()
        .map(one -> one.item() != null ? bySpec(one.item()) : requireNonNull(one.amounts()))
        .reduce(Amounts.NOTHING, Amounts::plus);
  }

  private static Optional<WaitReason> ofAgents(Store store, Item item, long place) {
    List<Heartbeat> agents =
        store.leases().agents().stream()
            .filter(Leases.Announced::alive)
            .map(Leases.Announced::heartbeat)
            .filter(agent -> agent.queues().contains(item.queue()))
            .toList();
    List<String> names =
        item.hasChoiceOfRunners() ? item.placement().runners() : List.of(item.runner());
    List<Heartbeat.RunnerHealth> runners =
        agents.stream()
            .flatMap(
                agent ->
                    names.stream().flatMap(name -> Stream.ofNullable(agent.runners().get(name))))
            .toList();
    if (runners.isEmpty()) {
      String with = agents.isEmpty() ? "" : " with runner " + String.join(" or ", names);
      return Optional.of(
          new WaitReason(
              Kind.NO_AGENT, "No agent serves queue '" + item.queue() + "'" + with, place));
    }
    return runners.stream().allMatch(Heartbeat.RunnerHealth::paused)
        ? Optional.of(
            new WaitReason(Kind.RUNNER_PAUSED, String.valueOf(runners.get(0).problem()), place))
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
