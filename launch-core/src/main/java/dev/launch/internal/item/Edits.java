package dev.launch.internal.item;

import dev.launch.LaunchException;
import dev.launch.agent.ItemState;
import dev.launch.agent.Placement;
import dev.launch.internal.errors.Failures;

/** What users may change in an item. Each returns the same item if there is nothing to change. */
public final class Edits {
  private Edits() {}

  /** Ends an item that no agent holds and that has no run. Otherwise its agent stops the run. */
  public static Item cancelled(Item item, StopRequest stop) {
    if (item.state().isFinal()) {
      return item;
    }
    Item marked = item.withStop(stop.after(item.stop()));
    boolean hasNoRun = item.sent() == Sent.NOT_SENT && item.progress().unreadable == null;
    return hasNoRun && !item.stored().held() ? marked.with(ItemState.STOPPED) : marked;
  }

  /** Opens an ended item again, with a whole budget of retries. */
  public static Item retried(Item item, long now) {
    if (!item.state().isFinal()) {
      throw refusal(item, "Only one that has ended can be run again");
    }
    Progress before = readable(item);
    Progress progress =
        (item.sent() == Sent.NOT_SENT ? before : before.nextAttempt(now))
            .failed(null, "", "", "")
            .with(
                next -> {
                  next.waitingSince = now;
                  next.uncounted = next.attempt - 1;
                  next.retriedAfter = next.attempt - 1;
                  next.refusals = 0;
                  next.objective = null;
                });
    return item.with(progress).with(Sent.NOT_SENT, "").withStop(null).with(ItemState.WAITING);
  }

  public static Item moved(Item item, Placement to) {
    if (item.state() != ItemState.WAITING) {
      throw refusal(item, "Only one that waits can be moved");
    }
    if (item.sent() != Sent.NOT_SENT && !to.equals(item.placement().priority(to.priority()))) {
      throw Failures.invalid(
          "Item '%s' may already have a run on runner '%s'. Until that answers, only its priority can be changed"
              .formatted(item.id(), item.runner()));
    }
    return item.with(readable(item)).with(to);
  }

  private static Progress readable(Item item) {
    if (item.progress().unreadable != null) {
      throw Failures.invalid(item.progress().warnings.get(0));
    }
    return item.progress();
  }

  private static LaunchException refusal(Item item, String rule) {
    return Failures.invalid("Item '" + item.id() + "' is " + item.state() + ". " + rule);
  }
}
