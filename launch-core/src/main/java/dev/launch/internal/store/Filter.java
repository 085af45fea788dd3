package dev.launch.internal.store;

import static java.util.Objects.requireNonNullElse;

import dev.launch.agent.ItemState;
import dev.launch.internal.item.Item;
import java.time.Instant;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The conditions of an {@code ItemQuery}. Null or empty means any.
 *
 * @param after the last item of the page before
 */
public record Filter(
    @Nullable String queue,
    Set<ItemState> states,
    Map<String, String> labels,
    @Nullable String group,
    @Nullable Instant enqueuedFrom,
    @Nullable Instant enqueuedBefore,
    @Nullable Instant endedBefore,
    @Nullable Instant notEndedBefore,
    Item.@Nullable Stored after,
    boolean newestFirst,
    int pageSize) {
  public boolean wantsOnlyOpen() {
    return !states.isEmpty() && states.stream().noneMatch(ItemState::isFinal);
  }

  /** Tests all but the page. */
  boolean matches(Item item) {
    Instant enqueued = item.stored().enqueued();
    Instant ended = requireNonNullElse(item.stored().ended(), Instant.MAX);
    return (queue == null || queue.equals(item.queue()))
        && (states.isEmpty() || states.contains(item.state()))
        && (group == null || group.equals(item.group()))
        && (enqueuedFrom == null || !enqueued.isBefore(enqueuedFrom))
        && (enqueuedBefore == null || enqueued.isBefore(enqueuedBefore))
        && (endedBefore == null || ended.isBefore(endedBefore))
        && (notEndedBefore == null || !ended.isBefore(notEndedBefore))
        && (labels.isEmpty()
            || item.spec().bare().labels().entrySet().containsAll(labels.entrySet()));
  }
}
