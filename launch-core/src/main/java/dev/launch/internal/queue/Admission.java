package dev.launch.internal.queue;

import com.google.gson.Gson;
import dev.launch.internal.format.SpecResources;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;

/**
 * Claims items from a queue that has a limit. Agents decide without a lock: the store takes a
 * decision only if no other agent has admitted an item since the limit was read.
 */
public final class Admission {
  private static final Gson GSON = new Gson();
  private static final int PAGE = 64;
  private static final int TRIES = 3;

  /** A limit's stored form, or the sum of what some items need. */
  public record Amounts(long runs, Map<String, BigDecimal> resources) {
    public static Amounts parse(String json) {
      return GSON.fromJson(json, Amounts.class);
    }

    public String toJson() {
      return GSON.toJson(this);
    }

    public Amounts plus(Amounts other) {
      Map<String, BigDecimal> sum = new HashMap<>(resources);
      other.resources.forEach((name, amount) -> sum.merge(name, amount, BigDecimal::add));
      return new Amounts(runs + other.runs, sum);
    }

    /**
     * Says which part of this limit leaves no room for {@code need} beside {@code used}, if any.
     */
    public Optional<String> exceededBy(Amounts used, Amounts need) {
      if (used.runs + need.runs > runs) {
        return Optional.of(runs + " runs, of which " + used.runs + " are taken");
      }
      for (Map.Entry<String, BigDecimal> cap : new TreeMap<>(resources).entrySet()) {
        BigDecimal taken = used.resources.getOrDefault(cap.getKey(), BigDecimal.ZERO);
        BigDecimal wanted = need.resources.getOrDefault(cap.getKey(), BigDecimal.ZERO);
        if (wanted.signum() > 0 && taken.add(wanted).compareTo(cap.getValue()) > 0) {
          return Optional.of(
              plain(cap.getValue())
                  + " "
                  + cap.getKey()
                  + (taken.signum() == 0 ? "" : ", of which " + plain(taken) + " are taken")
                  + ", and the item needs "
                  + plain(wanted));
        }
      }
      return Optional.empty();
    }

    /**
     * Says why an item would not fit this limit even alone. A limit of no runs only pauses its
     * queue.
     */
    public Optional<String> tooSmallFor(Amounts need) {
      return new Amounts(Long.MAX_VALUE, resources).exceededBy(NOTHING, need);
    }

    private static String plain(BigDecimal amount) {
      return amount.stripTrailingZeros().toPlainString();
    }
  }

  private static final Amounts NOTHING = new Amounts(0, Map.of());

  private final Store store;
  private final Function<Row, Map<String, BigDecimal>> resources;
  private final boolean storesDemands;

  /** Makes one for an agent, whose runners tell what an item needs. */
  public Admission(Store store, Function<Row, Map<String, BigDecimal>> resources) {
    this(store, resources, true);
  }

  private Admission(
      Store store, Function<Row, Map<String, BigDecimal>> resources, boolean storesDemands) {
    this.store = store;
    this.resources = resources;
    this.storesDemands = storesDemands;
  }

  /**
   * Makes one that only reads. Where no agent has said what an item needs, it goes by the spec's
   * own settings.
   */
  public static Admission reading(Store store) {
    return new Admission(store, row -> row.resources(SpecResources::total), false);
  }

  /**
   * Returns nothing if the queue has no limit. Items are admitted strictly in order, so that small
   * ones do not starve a large one.
   */
  public List<Row> claim(String queue, int max, Duration lease, RunnerStates runners) {
    List<Row> claimed = List.of();
    for (int tries = 0; tries < TRIES && claimed.isEmpty(); tries++) {
      Store.StoredLimit limit = store.limits().limit(queue).orElse(null);
      if (limit == null) {
        break;
      }
      claimed = store.limits().claimCounted(queue, max, lease, runners);
      List<Lease> chosen =
          claimed.isEmpty() ? choose(queue, Amounts.parse(limit.json()), max, runners) : List.of();
      if (chosen.isEmpty()) {
        break;
      }
      claimed = store.limits().admit(queue, limit.version(), chosen, lease);
    }
    return claimed;
  }

  private List<Lease> choose(String queue, Amounts limit, int max, RunnerStates runners) {
    Amounts used = used(queue);
    List<Lease> chosen = new ArrayList<>();
    for (int skip = 0; ; skip += PAGE) {
      List<Store.Demand> page = store.limits().nextInLine(queue, runners, skip, PAGE);
      for (Store.Demand demand : page) {
        Amounts need = need(demand);
        if (limit.tooSmallFor(need).isEmpty()) {
          if (chosen.size() == max || limit.exceededBy(used, need).isPresent()) {
            return chosen;
          }
          used = used.plus(need);
          chosen.add(demand.lease());
        }
      }
      if (page.size() < PAGE) {
        return chosen;
      }
    }
  }

  public Amounts used(String queue) {
    return store.limits().counted(queue).stream().map(this::need).reduce(NOTHING, Amounts::plus);
  }

  public Amounts need(Store.Demand demand) {
    if (demand.json() != null) {
      return Amounts.parse(demand.json());
    }
    Amounts need =
        new Amounts(
            1,
            store.get(List.of(demand.lease().id())).stream()
                .findAny()
                .map(resources)
                .orElse(Map.of()));
    if (storesDemands) {
      store.limits().setDemand(new Store.Demand(demand.lease(), demand.counted(), need.toJson()));
    }
    return need;
  }
}
