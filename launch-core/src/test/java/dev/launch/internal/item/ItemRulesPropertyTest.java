package dev.launch.internal.item;

import static org.assertj.core.api.Assertions.assertThat;

import dev.launch.Cause;
import dev.launch.CleanUp;
import dev.launch.LaunchException;
import dev.launch.RunSpec;
import dev.launch.RunState;
import dev.launch.RunStatus;
import dev.launch.agent.ItemGroup;
import dev.launch.agent.ItemState;
import dev.launch.agent.Placement;
import dev.launch.internal.store.Leases;
import dev.launch.internal.store.MemoryStore;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

/**
 * Drives one item through crashes, lost replies and cancels, with the real rules and a real store,
 * two runners, and no threads.
 */
class ItemRulesPropertyTest {
  private static final Duration LEASE = Duration.ofSeconds(30);

  @Test
  void attemptsNeverOverlapNoneRunsTwiceAndNoRunOutlivesItsItem() {
    Set<ItemState> ends = new HashSet<>();
    for (int seed = 0; seed < 3000; seed++) {
      ends.add(new World(seed).runToEnd());
    }
    assertThat(ends)
        .contains(
            ItemState.FINISHED, ItemState.FAILED, ItemState.STOPPED, ItemState.RETRIES_EXHAUSTED);
  }

  private static final class World {
    final int seed;
    final Random random;
    final AtomicLong nanos = new AtomicLong();
    final MemoryStore store = new MemoryStore(nanos::get);

    /** By runner and id. */
    final Map<String, RunState> runs = new HashMap<>();

    final Set<String> startedIds = new HashSet<>();

    /** What the agent that holds the item has in memory, or null. */
    ItemRules.Step held;

    String runner;

    World(int seed) {
      this.seed = seed;
      random = new Random(seed);
      Placement placement =
          random.nextBoolean()
              ? Placement.defaults().runner("a")
              : Placement.defaults().runners("a", "b");
      store.insert(
          List.of(
              Item.of(
                  RunSpec.builder().id("x").image("i").cleanUp(CleanUp.DELETE_ALWAYS).build(),
                  placement,
                  "")),
          true,
          null);
    }

    Item stored() {
      return store.get(List.of("x")).get(0);
    }

    boolean chance(int percent) {
      return random.nextInt(100) < percent;
    }

    ItemState runToEnd() {
      for (int steps = 0; !stored().state().isFinal(); steps++) {
        assertThat(steps).as("steps with seed %d", seed).isLessThan(5000);
        if (chance(10)) {
          held = null; // a crash, which loses what was not stored
        } else if (chance(1)) {
          store.replace(
              stored(), Edits.cancelled(stored(), StopRequest.of(null, "", Cause.CANCELLED)));
        } else if (chance(20)) {
          RunState end =
              List.of(RunState.FINISHED, RunState.FAILED, RunState.PREEMPTED, RunState.PREEMPTED)
                  .get(random.nextInt(4));
          runs.replaceAll((ref, state) -> state.isFinal() ? state : end);
        } else if (held == null) {
          claim();
        } else {
          carryOut(held.item(), held.effect());
        }
      }
      assertThat(runs.values()).as("runs with seed %d", seed).allMatch(RunState::isFinal);
      return stored().state();
    }

    void claim() {
      nanos.addAndGet(Duration.ofHours(1).toNanos());
      Set<String> both = Set.of("a", "b");
      Leases.Runners runners =
          new Leases.Runners(both, random.nextBoolean() ? both : Set.of("b"), both);
      Leases.Claim claim = store.leases().claim(Map.of("default", 1), 1, runners, LEASE);
      claim.duties().forEach(duty -> runs.remove(duty.run()));
      Leases.Claimed claimed = claim.items().get(0);
      runner = runners.of(claimed.item());
      give(claimed.item(), new Event.Claimed(claimed.takenOver(), claimed.group(), null));
    }

    void give(Item item, Event event) {
      held = ItemRulesTest.RULES.apply(item, event, 0);
    }

    void write(Item item, Effect.Release release) {
      store
          .leases()
          .write(List.of(new Leases.Write(item, null, release)), List.of(), List.of(), LEASE);
    }

    void carryOut(Item item, Effect effect) {
      String id = item.runId(item.progress().attempt());
      String ref = runner + ":" + id;
      if (chance(30)) {
        write(item, null); // a save may come at any time, or never
      }
      if (effect instanceof Effect.Release release) {
        write(item, release);
        held = null;
      } else if (effect instanceof Effect.Store) {
        write(item, null);
        give(item, new Event.Stored());
      } else if (effect instanceof Effect.Probe) {
        give(item, chance(20) ? refusal(false) : new Event.Answered(runner));
      } else if (effect instanceof Effect.Submit submit) {
        boolean arrives = chance(80);
        if (arrives && !runs.containsKey(ref)) {
          assertThat(runs.values())
              .as("before %s with seed %d", id, seed)
              .allMatch(RunState::isFinal);
          assertThat(startedIds.add(id)).as("%s is new with seed %d", id, seed).isTrue();
          runs.put(ref, RunState.RUNNING);
        }
        give(
            item,
            arrives && chance(70)
                ? look(ref)
                : refusal(!arrives && submit.isFirst() && chance(50)));
      } else if (effect instanceof Effect.Find || effect instanceof Effect.Attach) {
        give(item, chance(20) ? refusal(false) : look(ref));
      } else if (effect instanceof Effect.Collect collect) {
        give(item, new Event.Collected(collect.status(), null, false));
      } else if (effect instanceof Effect.Check) {
        give(item, new Event.Checked(null, null, ""));
      } else if (effect instanceof Effect.Decide decide) {
        give(
            item,
            new Event.Decided(
                decide.status(),
                chance(80) ? ItemState.WAITING : ItemState.FAILED,
                chance(30),
                null,
                ""));
      } else {
        if (effect instanceof Effect.Cancel && !runs.get(ref).isFinal()) {
          runs.put(ref, RunState.STOPPED);
        }
        StopRequest stop = stored().stop();
        give(
            item,
            stop != null && chance(50)
                ? new Event.StopRequested(stop)
                : new Event.StatusChanged(RunStatus.of(runs.get(ref))));
      }
    }

    Event look(String ref) {
      return runs.containsKey(ref)
          ? new Event.Found(ref, Map.of(), RunStatus.of(runs.get(ref)), null)
          : new Event.NotFound(ItemGroup.State.RUNNING);
    }

    Event refusal(boolean leftNoRun) {
      return new Event.Refused(
          new LaunchException(LaunchException.Reason.UNAVAILABLE, "no answer"),
          leftNoRun,
          chance(50) ? new Event.Pause("down", Duration.ZERO) : null);
    }
  }
}
