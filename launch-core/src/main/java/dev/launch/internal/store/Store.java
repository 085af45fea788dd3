package dev.launch.internal.store;

import dev.launch.agent.ItemGroup;
import dev.launch.agent.ItemState;
import dev.launch.internal.concurrent.Backoff;
import dev.launch.internal.item.Item;
import dev.launch.internal.item.Lease;
import java.sql.Connection;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Where items are kept. Each method is atomic, across JVMs too. */
public interface Store {
  /**
   * Adds the items whose ids are not there, and returns what is stored for each, in order.
   *
   * @param mustMatch whether to add none, and throw, if an id is there with another spec
   * @param transaction the caller's own, or null
   */
  List<Item> insert(List<Item> items, boolean mustMatch, @Nullable Connection transaction);

  List<Item> get(Collection<String> ids);

  /**
   * Writes an item unless it has changed since it was read. One that is opened again or asked to
   * stop becomes due at once, unless it is held.
   */
  boolean replace(Item read, Item changed);

  /** Deletes an item that has ended and is in no group, and returns whether it did. */
  boolean delete(String id);

  /** Returns one page. */
  List<Item> page(Filter filter);

  Map<String, Map<ItemState, Long>> counts(Filter filter);

  /** Returns how many items of its queue are due, and come before this one. */
  long countAhead(Item item);

  /** Changed items, and the cursor from which to ask next. */
  record Changes(List<String> ids, String cursor) {}

  /** With a null cursor, it returns only the present one. */
  Changes changedSince(@Nullable String cursor);

  Leases leases();

  Groups groups();

  Chunks metrics();

  Ends ends();

  /** Named groups of items. */
  interface Groups {
    /** Makes it, as {@code RUNNING}, unless it is there. */
    void add(String name);

    /** Returns the names, sorted. */
    List<String> names();

    Optional<Group> get(String name);

    /** Writes it if it still is as it was read. */
    boolean replace(String name, Group read, Group changed);

    /** Deletes it with its items if it and all of them have ended, and returns whether it did. */
    boolean deleteWithItems(String name);
  }

  record Group(ItemGroup.State state, String description) {}

  /** The stored metrics. Writes do nothing once the lease has passed to someone else. */
  interface Chunks {
    /** Returns whether it did. */
    boolean append(Lease lease, int attempt, String json);

    /** Returns those of one attempt, or with 0 those of all, in the order of their appending. */
    List<Chunk> chunks(String id, int attempt);

    /** Replaces an attempt's chunks up to and including {@code last} with that one. */
    void compact(Lease lease, Chunk last);
  }

  /** Some reports of one attempt. */
  record Chunk(int attempt, long number, String json) {}

  /** The ends of items that handlers have yet to hear. Each write that ends an item adds them. */
  interface Ends {
    /** Keeps every end from now on for this name. */
    void addHandler(String name);

    /** Forgets the name, and the ends that it has not handled. */
    void removeHandler(String name);

    /**
     * Hands the oldest end that is due to the handler, and returns false if there is none. If the
     * handler throws, the end is due again after a back-off, and the failure is thrown on.
     */
    boolean handleNext(String name, Handler handler, Backoff backoff) throws Exception;
  }

  /** Handles one end, within the transaction that removes it. */
  interface Handler {
    void handle(Connection transaction, Item item) throws Exception;
  }
}
