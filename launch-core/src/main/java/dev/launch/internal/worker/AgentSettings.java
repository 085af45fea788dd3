package dev.launch.internal.worker;

import dev.launch.RunSpec;
import dev.launch.Runner;
import dev.launch.SubmittedRun;
import dev.launch.agent.ItemState;
import dev.launch.agent.LogStore;
import dev.launch.internal.item.Item;
import dev.launch.internal.item.ItemRules;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * What an agent's builder was given.
 *
 * @param check null if there is none
 * @param policy asks the user's retry policy about the item's last attempt
 */
public record AgentSettings(
    Map<String, Runner> runners,
    List<String> queues,
    int maxRuns,
    ItemRules rules,
    Function<Item, Decision> policy,
    @Nullable Check check,
    @Nullable LogStore logs,
    boolean keepsMetrics,
    LongSupplier nanoTime) {
  /** What a retry policy wants. {@code WAITING} means another attempt. */
  public record Decision(ItemState state, boolean renewsBudget, @Nullable RunSpec spec) {}

  /** Asks the user's result check. */
  public interface Check {
    void check(Item item, SubmittedRun run) throws Exception;
  }

  Duration pollInterval() {
    return rules.pollInterval();
  }

  Duration lease() {
    return rules.lease();
  }

  long now() {
    return nanoTime.getAsLong();
  }
}
