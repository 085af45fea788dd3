package dev.launch.internal.queue;

import dev.launch.agent.ItemState;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Where items are kept. Each method is atomic, across JVMs too. */
public interface Store {
  /** Items of a group in any other state are not started. */
  String GROUP_RUNNING = "RUNNING";

  String GROUP_PAUSED = "PAUSED";

  /** Adds the row unless its id is there, and returns the one that is stored. */
  Row insert(Row row);

  List<Row> get(Collection<String> ids);

  /**
   * Leases up to {@code max} items that are due and that nobody holds. It takes none from a queue
   * that has a limit: see {@link Admission}.
   */
  List<Row> claim(String queue, int max, Duration lease, RunnerStates runners);

  /** As {@link #claim}, for items of any runner that are to be stopped. */
  List<Row> claimStopped(String queue, int max, Duration lease);

  /**
   * Extends the leases that are still held, and returns them, each with its item's stop request.
   */
  Map<Lease, Optional<StopRequest>> renew(Collection<Lease> held, Duration lease);

  /**
   * Writes a held item, and returns false if the lease has passed to someone else.
   *
   * @param dueAfter if not null, ends the lease; the item can be claimed again after this time
   */
  boolean save(Row row, @Nullable Duration dueAfter);

  /**
   * Writes the placement, state, stop request and progress of an item that nobody holds, and
   * returns false if it has changed since it was read. An ended item that opens again is due at
   * once.
   */
  boolean replace(Row read, Row changed);

  /** Ends an item that was never claimed, and else marks it, unless {@code onlyIfWaiting}. */
  void requestStop(String id, StopRequest stop, boolean onlyIfWaiting);

  /** Deletes an item that has ended and is in no group, and returns whether it did. */
  boolean delete(String id);

  /**
   * Deletes a group with its items if all of them, and the group, have ended. Returns whether it
   * did.
   */
  boolean deleteGroup(String group);

  /**
   * Has the waiting items of this queue and runner show the problem, for as long as {@code
   * validFor}.
   */
  void setRunnerProblem(String queue, String runner, String problem, Duration validFor);

  /** Makes the group, in the state {@link #GROUP_RUNNING}, unless it is there. */
  void addGroup(String group);

  /** Returns the groups' names, sorted. */
  List<String> groups();

  /** Returns the group's description, which is empty if it has none. */
  String groupDescription(String group);

  /** Sets the description if it still is {@code expected}, and returns whether it did. */
  boolean describeGroup(String group, String expected, String description);

  /** Returns the group's state, or nothing if it was deleted or never made. */
  Optional<String> groupState(String group);

  /** Changes the group's state if it is one of {@code from}. */
  void changeGroup(String group, Set<String> from, String to);

  Listing listing();

  Limits limits();

  Chunks metrics();

  Agents agents();

  /** Finds items. */
  interface Listing {
    List<Row> page(Filter filter);

    Map<String, Map<ItemState, Long>> counts(Filter filter);

    /** Returns how many items of its queue are due, and come before this one. */
    long countAhead(Row row);

    /**
     * Returns the items that have changed since the mark of an earlier answer, or with null only a
     * mark.
     */
    Changes changedSince(@Nullable String mark);
  }

  /** Changed items, and the mark from which to ask next. */
  record Changes(List<String> ids, String mark) {}

  /** Queues' limits. An item counts against one while it is {@code RUNNING} or may have a run. */
  interface Limits {
    void setLimit(String queue, @Nullable String limit);

    Optional<StoredLimit> limit(String queue);

    List<Demand> counted(String queue);

    Demand demand(Lease lease);

    /** As {@link Store#claim}, for items that count already. */
    List<Row> claimCounted(String queue, int max, Duration lease, RunnerStates runners);

    /** Returns a page of the items that are due and do not count yet, in their order. */
    List<Demand> nextInLine(String queue, RunnerStates runners, int skip, int max);

    /** Notes what an item needs, until it is next released with no run. */
    void setDemand(Demand demand);

    /**
     * Leases these items, unless the limit was set or used to admit others since it had this
     * version.
     */
    List<Row> admit(String queue, long version, List<Lease> items, Duration lease);
  }

  /** A limit as JSON. Its version rises with each change and each admission. */
  record StoredLimit(String json, long version) {}

  /** What an item's run needs in all, as JSON, or null if no agent has worked that out. */
  record Demand(Lease lease, boolean counted, @Nullable String json) {}

  /** The stored metrics. Writes do nothing once the lease has passed to someone else. */
  interface Chunks {
    /** Returns whether it did. */
    boolean append(Lease lease, int attempt, String json);

    /**
     * Returns the chunks of one attempt, or with 0 those of all, in the order in which they were
     * appended.
     */
    List<Chunk> chunks(String id, int attempt);

    /** Replaces an attempt's chunks up to and including {@code last} with that one. */
    void compact(Lease lease, Chunk last);
  }

  /** Some reports of one attempt. */
  record Chunk(int attempt, long number, String json) {}

  /** The agents that use this store. One that has died is forgotten after a day. */
  interface Agents {
    void heartbeat(String id, String json, Duration validFor);

    void remove(String id);

    List<StoredAgent> list();
  }

  /** An agent's last heartbeat, and what it said then. */
  record StoredAgent(String id, String json, Instant heartbeat, boolean alive) {}
}
