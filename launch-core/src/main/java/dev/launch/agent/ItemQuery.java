package dev.launch.agent;

import static java.util.Objects.requireNonNull;

import dev.launch.internal.errors.Require;
import dev.launch.internal.item.Item;
import dev.launch.internal.store.Filter;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Which items to list, count or add up. An item must meet every condition. Immutable: each option
 * gives a new value.
 */
public final class ItemQuery {
  private static final int MAX_PAGE_SIZE = 10_000;

  // Set only while a new value is made.
  private @Nullable String queue;
  private Set<ItemState> states = Set.of();
  private Map<String, String> labels = Map.of();
  private @Nullable String group;
  private @Nullable Instant enqueuedFrom;
  private @Nullable Instant enqueuedBefore;
  private @Nullable Instant endedBefore;
  private @Nullable Instant notEndedBefore;
  private Item.@Nullable Stored after;
  private boolean newestFirst;
  private int pageSize = 1000;

  private ItemQuery() {}

  /** Returns the query for every item, the oldest first, in pages of 1,000. */
  public static ItemQuery all() {
    return new ItemQuery();
  }

  private ItemQuery with(Consumer<ItemQuery> change) {
    ItemQuery copy = new ItemQuery();
    copy.queue = queue;
    copy.states = states;
    copy.labels = labels;
    copy.group = group;
    copy.enqueuedFrom = enqueuedFrom;
    copy.enqueuedBefore = enqueuedBefore;
    copy.endedBefore = endedBefore;
    copy.notEndedBefore = notEndedBefore;
    copy.after = after;
    copy.newestFirst = newestFirst;
    copy.pageSize = pageSize;
    change.accept(copy);
    return copy;
  }

  public ItemQuery queue(String name) {
    return with(query -> query.queue = RunQueue.name(name, "A queue's name"));
  }

  /** Takes only items in one of these states, in place of any that were named before. */
  public ItemQuery state(ItemState... any) {
    Require.atLeast(1, any.length, "The number of states");
    return with(query -> query.states = Set.copyOf(List.of(any)));
  }

  /** Takes only items that have not ended. */
  public ItemQuery notEnded() {
    return state(ItemState.WAITING, ItemState.RUNNING);
  }

  /** Takes only items that have ended. */
  public ItemQuery ended() {
    return state(
        Stream.of(ItemState.values()).filter(ItemState::isFinal).toArray(ItemState[]::new));
  }

  /** Takes only items whose spec has this label, and any that were named before. */
  public ItemQuery label(String key, String value) {
    Map<String, String> more = new TreeMap<>(labels);
    more.put(Require.key(key, "A label's key"), Require.key(value, "A label's value"));
    return with(query -> query.labels = more);
  }

  /** Takes only the trials of this sweep, or the items of the {@link ItemGroup} of this name. */
  public ItemQuery sweep(String id) {
    return with(query -> query.group = RunQueue.name(id, "A sweep's id"));
  }

  /** Takes only items that were enqueued at or after this time. */
  public ItemQuery enqueuedSince(Instant time) {
    return with(query -> query.enqueuedFrom = requireNonNull(time));
  }

  public ItemQuery enqueuedBefore(Instant time) {
    return with(query -> query.enqueuedBefore = requireNonNull(time));
  }

  public ItemQuery endedBefore(Instant time) {
    return with(query -> query.endedBefore = requireNonNull(time));
  }

  public ItemQuery newestFirst() {
    return with(query -> query.newestFirst = true);
  }

  /** Sets how many items a page has at most, up to 10,000. */
  public ItemQuery pageSize(int items) {
    Require.that(
        items >= 1 && items <= MAX_PAGE_SIZE,
        "pageSize must be from 1 to " + MAX_PAGE_SIZE + ", not " + items);
    return with(query -> query.pageSize = items);
  }

  /**
   * Asks for the page after this item, which is the last of the page before. It may have been
   * deleted since.
   */
  public ItemQuery after(QueueItem last) {
    return with(query -> query.after = last.item.stored());
  }

  /** Takes only items that were open at some time in this period. */
  ItemQuery openWithin(Instant from, Instant to) {
    return with(
        query -> {
          query.notEndedBefore = from;
          query.enqueuedBefore =
              enqueuedBefore != null && enqueuedBefore.isBefore(to) ? enqueuedBefore : to;
        });
  }

  Filter toFilter() {
    return new Filter(
        queue,
        states,
        labels,
        group,
        enqueuedFrom,
        enqueuedBefore,
        endedBefore,
        notEndedBefore,
        after,
        newestFirst,
        pageSize);
  }

  @Override
  public String toString() {
    return "ItemQuery{" + toFilter() + "}";
  }
}
