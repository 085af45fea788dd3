package dev.launch.internal.queue;

import java.time.Duration;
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
   * Leases up to {@code max} items that are due and that nobody holds, except those of the named
   * runners.
   */
  List<Row> claim(String queue, int max, Duration lease, Set<String> exceptRunners);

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

  /** Returns the group's state, or nothing if it was deleted or never made. */
  Optional<String> groupState(String group);

  /** Changes the group's state if it is one of {@code from}. */
  void changeGroup(String group, Set<String> from, String to);
}
