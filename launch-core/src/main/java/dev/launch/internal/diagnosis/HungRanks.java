package dev.launch.internal.diagnosis;

import dev.launch.Cause;
import dev.launch.internal.diagnosis.Stacks.Stack;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Compares the stacks of a stalled run's ranks, to find the one that is not waiting for the others.
 */
final class HungRanks {
  /** One rank, and the place that says most about what it is doing. */
  private record Rank(Suspect suspect, Stack main, Frame place) {
    String where() {
      Frame innermost = main.frames().get(0);
      return place
          + (main.waitsForItsLoader()
              ? ", waiting for its data loader"
              : innermost.equals(place) ? "" : ", within " + innermost.function());
    }

    Accusation accuse(String line, boolean alone) {
      return new Accusation(
          suspect,
          Finding.own(Cause.UNRESPONSIVE, line, alone ? main.rank() : null, Instant.EPOCH)
              .withLocation(place));
    }
  }

  private final List<Rank> ranks = new ArrayList<>();

  HungRanks(List<Suspect> suspects) {
    for (Suspect suspect : suspects) {
      List<Stack> stacks =
          suspect.log() == null ? List.of() : withoutSpawner(suspect.log().stacks());
      stacks.stream()
          .filter(stack -> stacks.stream().noneMatch(other -> isHelper(stack, other)))
          .forEach(main -> ranks.add(new Rank(suspect, main, placeOf(main, stacks))));
    }
  }

  /** A script that spawns its ranks is none itself, and gives them their numbers as arguments. */
  private static List<Stack> withoutSpawner(List<Stack> stacks) {
    return stacks.stream().noneMatch(Stack::joinsSpawned)
        ? stacks
        : stacks.stream()
            .filter(stack -> !stack.joinsSpawned())
            .map(stack -> new Stack(null, stack.pid(), stack.parent(), stack.frames()))
            .toList();
  }

  /** A process that a rank has started, such as a loader's worker, inherits its number. */
  private static boolean isHelper(Stack stack, Stack of) {
    return stack.parent().equals(of.pid()) && Objects.equals(stack.rank(), of.rank());
  }

  private static Frame placeOf(Stack main, List<Stack> all) {
    Stream<Stack> loaders =
        all.stream().filter(stack -> main.waitsForItsLoader() && isHelper(stack, main));
    return Stream.concat(loaders, Stream.of(main))
        .flatMap(stack -> stack.location().stream())
        .findFirst()
        .orElse(main.frames().get(0));
  }

  /**
   * Returns the rank that stands apart, or null. On GPUs a rank waits for its peers at whatever
   * line next needs a result, so among those that may hang the rarest place counts.
   */
  @Nullable Accusation culprit() {
    List<Rank> notWaiting = ranks.stream().filter(rank -> !rank.main.waitsForPeers()).toList();
    List<Rank> loading = notWaiting.stream().filter(rank -> rank.main.waitsForItsLoader()).toList();
    List<List<Rank>> groups =
        byPlace(!loading.isEmpty() ? loading : !notWaiting.isEmpty() ? notWaiting : ranks);
    if (groups.isEmpty()
        || (groups.size() > 1 && groups.get(0).size() == groups.get(1).size())
        || (groups.get(0).size() == ranks.size() && (ranks.size() > 1 || notWaiting.isEmpty()))) {
      return null;
    }
    Rank first = groups.get(0).get(0);
    int others = groups.get(0).size() - 1;
    return first.accuse(
        name(first)
            + (others == 0 ? " hangs" : " and " + others + " more hang")
            + " at "
            + first.where(),
        true);
  }

  /**
   * Says where the ranks stand, for when none stands apart. Returns null if there are no stacks.
   */
  @Nullable Accusation overview() {
    if (ranks.isEmpty()) {
      return null;
    }
    List<List<Rank>> groups = byPlace(ranks);
    String line =
        groups.size() == 1
            ? "Every rank that printed its stack stands at " + ranks.get(0).where()
            : groups.stream()
                .limit(4)
                .map(group -> name(group.get(0)) + " stands at " + group.get(0).where())
                .collect(Collectors.joining(". "));
    return ranks.get(0).accuse(line, false);
  }

  private static String name(Rank rank) {
    return rank.main.rank() == null ? "The program" : "Rank " + rank.main.rank();
  }

  /** Returns the smallest group first. */
  private static List<List<Rank>> byPlace(List<Rank> some) {
    return some.stream()
        .collect(Collectors.groupingBy(Rank::place, LinkedHashMap::new, Collectors.toList()))
        .values()
        .stream()
        .sorted(Comparator.comparingInt(List::size))
        .toList();
  }
}
