package dev.launch.internal.store;

import dev.launch.agent.ItemGroup;
import dev.launch.internal.item.Amounts;
import dev.launch.internal.item.Effect;
import dev.launch.internal.item.Item;
import dev.launch.internal.item.Lease;
import dev.launch.internal.item.StopRequest;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The part of a {@link Store} that agents use, with queues' limits. */
public interface Leases {
  /** The most items that one claim takes only in order to stop them, and the most deletions. */
  int MAX_URGENT = 256;

  /**
   * Which runners an agent gives new items to.
   *
   * @param all all that it has
   * @param healthy those that an item with a choice may go to
   * @param usable those whose items are taken now
   */
  record Runners(Set<String> all, Set<String> healthy, Set<String> usable) {
    /** Returns the runner that the item goes to. */
    public String of(Item item) {
      return item.hasChoiceOfRunners()
          ? item.placement().runners().stream()
              .filter(healthy::contains)
              .findFirst()
              .orElse(item.runner())
          : item.runner();
    }
  }

  /**
   * An item with its new lease. It is stored as {@code MAYBE_SENT} unless it has a choice of
   * runners, so that its holder can submit at once. Here its {@code sent} is still the earlier one.
   *
   * @param takenOver whether the lease before ran out
   */
  record Claimed(Item item, boolean takenOver, ItemGroup.State group) {}

  /** A run that is to be deleted. It is stored until an agent has done so. */
  record Duty(String run, String runner) {}

  /** {@code limited} names the queues with a limit in which items wait to be {@link #admit}ted. */
  record Claim(List<Claimed> items, List<Duty> duties, List<String> limited) {}

  /**
   * Leases up to {@code max} items that are due, from each queue in turn up to its share. From a
   * queue with a limit it takes only those that count against it already. Beyond that it leases the
   * items that are to be stopped, and the duties that are due.
   */
  Claim claim(Map<String, Integer> shares, int max, Runners runners, Duration lease);

  /** Extends leases. Returns those that are still held, each with its item's stop request. */
  Map<Lease, Optional<StopRequest>> renew(Collection<Lease> held, Duration lease);

  /**
   * One write of a held item. It leaves the placement and the stop request as they are.
   *
   * @param demand what its run needs. With null, what is stored stays while it may have a run
   * @param release null to keep the lease. If a stop request has come that the item does not have,
   *     it is due at once
   */
  record Write(Item item, @Nullable Amounts demand, Effect.@Nullable Release release) {}

  /**
   * Returns the leases whose writes were made: the others have passed to someone else. A deletion
   * with no delay is leased to the caller.
   *
   * @param done the runs of duties that are done
   * @param givenUp those of duties that are due again at once
   */
  Set<Lease> write(List<Write> writes, List<String> done, List<String> givenUp, Duration lease);

  void setLimit(String queue, @Nullable Amounts limit);

  Optional<Amounts> limit(String queue);

  /** What an item's run needs. If no agent has stored that, the item comes in its place. */
  record Demand(Lease lease, @Nullable Amounts amounts, @Nullable Item item) {}

  /**
   * A queue with a limit.
   *
   * @param version rises with each change of the limit, and each admission
   * @param counted the items that are {@code RUNNING} or may have a run
   * @param waiting the first others that are due, in order, less those that were passed over
   */
  record Line(Amounts limit, long version, List<Demand> counted, List<Demand> waiting) {}

  /** Returns nothing if the queue has no limit. */
  Optional<Line> line(String queue, Runners runners, int max);

  /** Returns what is stored of one item's needs. */
  Optional<Amounts> demand(String id);

  /**
   * Leases the chosen items, unless the line has another version by now.
   *
   * @param demands to store, for items whose lease has not changed
   * @param tooLarge those that are passed over until they or the limit are changed
   */
  List<Claimed> admit(
      String queue,
      long version,
      Map<Lease, Amounts> demands,
      Set<Lease> tooLarge,
      List<Lease> chosen,
      Duration lease);

  /** Stores an agent's heartbeat, or with null forgets the agent. A dead one goes after a day. */
  void announce(String id, @Nullable Heartbeat heartbeat, Duration validFor);

  /** An agent's last heartbeat. */
  record Announced(String id, Heartbeat heartbeat, Instant time, boolean alive) {}

  List<Announced> agents();
}
