package dev.launch.internal.worker;

import com.google.gson.JsonParser;
import dev.launch.Runner;
import dev.launch.internal.item.Amounts;
import dev.launch.internal.item.Item;
import dev.launch.internal.item.Lease;
import dev.launch.internal.spec.SpecResources;
import dev.launch.internal.store.Leases;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Claims items from a queue that has a limit. Agents decide without a lock: the store takes a
 * decision only if no other agent has admitted an item since the line was read.
 */
record Admission(Leases leases, AgentSettings settings) {
  private static final int LARGE_PAGE = 500;
  private static final int MAX_PAGES = 32;
  private static final int MAX_LOST_RACES = 3;

  /** Items are admitted strictly in order, so that small ones do not starve a large one. */
  List<Leases.Claimed> claim(String queue, int max, Leases.Runners runners) {
    int size = max;
    for (int pages = 0, lostRaces = 0; pages < MAX_PAGES && lostRaces < MAX_LOST_RACES; pages++) {
      Leases.Line line = leases.line(queue, runners, size).orElse(null);
      Amounts used = line == null ? null : used(line, runners);
      if (line == null || used == null) {
        break;
      }
      Map<Lease, Amounts> demands = new HashMap<>();
      Set<Lease> tooLarge = new HashSet<>();
      List<Lease> chosen = new ArrayList<>();
      for (Leases.Demand next : line.waiting()) {
        Amounts need = need(next, runners);
        if (need == null || chosen.size() == max) {
          break;
        }
        boolean neverFits = line.limit().tooSmallFor(need).isPresent();
        // What we make of a spec that we cannot read must not mislead an agent that can.
        if (neverFits || (next.item() != null && next.item().whyUnreadable() == null)) {
          demands.put(next.lease(), need);
        }
        if (neverFits) {
          tooLarge.add(next.lease());
        } else if (line.limit().exceededBy(used, need).isPresent()) {
          break;
        } else {
          used = used.plus(need);
          chosen.add(next.lease());
        }
      }
      List<Leases.Claimed> claimed =
          demands.isEmpty() && chosen.isEmpty()
              ? List.of()
              : leases.admit(queue, line.version(), demands, tooLarge, chosen, settings.lease());
      if (!claimed.isEmpty() || (chosen.isEmpty() && tooLarge.isEmpty())) {
        return claimed;
      }
      lostRaces += chosen.isEmpty() ? 0 : 1;
      size = tooLarge.isEmpty() ? max : LARGE_PAGE;
    }
    return List.of();
  }

  private @Nullable Amounts used(Leases.Line line, Leases.Runners runners) {
    Amounts sum = Amounts.NOTHING;
    for (Leases.Demand counted : line.counted()) {
      Amounts need = need(counted, runners);
      if (need == null) {
        return null;
      }
      sum = sum.plus(need);
    }
    return sum;
  }

  /** Returns null if we cannot tell: only its own runner knows what a manifest needs. */
  private @Nullable Amounts need(Leases.Demand demand, Leases.Runners runners) {
    Item item = demand.item();
    if (item == null) {
      return demand.amounts();
    }
    Runner runner = settings.runners().get(runners.of(item));
    if (item.presentAttempt().isPresent()) {
      return new Amounts(1, item.presentAttempt().get().resources());
    }
    if (runner != null) {
      return new Amounts(1, item.resources(runner::totalResources));
    }
    return JsonParser.parseString(item.spec().json()).getAsJsonObject().has("manifest")
        ? null
        : new Amounts(1, item.resources(SpecResources::total));
  }
}
