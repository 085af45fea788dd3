package dev.launch.internal.queue;

import static java.util.Objects.requireNonNullElse;

import dev.launch.agent.ItemState;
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
    Row.@Nullable Times after,
    boolean newestFirst,
    int pageSize) {
  boolean wantsOnlyOpen() {
    return !states.isEmpty() && states.stream().noneMatch(ItemState::isFinal);
  }

  /** Tests all but the page. */
  boolean matches(Row row) {
    Instant enqueued = row.times().enqueued();
    Instant ended = requireNonNullElse(row.times().ended(), Instant.MAX);
    return (queue == null || queue.equals(row.queue()))
        && (states.isEmpty() || states.contains(row.state()))
        && (group == null || group.equals(row.group()))
        && (enqueuedFrom == null || !enqueued.isBefore(enqueuedFrom))
        && (enqueuedBefore == null || enqueued.isBefore(enqueuedBefore))
        && (endedBefore == null || ended.isBefore(endedBefore))
        && (notEndedBefore == null || !ended.isBefore(notEndedBefore))
        && (labels.isEmpty() || row.toSpec().labels().entrySet().containsAll(labels.entrySet()));
  }
}
