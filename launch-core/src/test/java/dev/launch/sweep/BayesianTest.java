package dev.launch.sweep;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.launch.internal.search.Distributions;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class BayesianTest {
  private static final SearchSpace PLANE =
      SearchSpace.builder().uniform("x", -5, 5).logUniform("lr", 1e-6, 1).build();

  private static double bowl(Map<String, Object> values) {
    return Math.pow((double) values.get("x") - 2, 2)
        + Math.pow(Math.log10((double) values.get("lr")) + 2, 2);
  }

  /** Runs trials one after another. */
  private static List<Trial> sweep(
      SearchStrategy strategy, int count, BiConsumer<Map<String, Object>, Trial.Builder> run) {
    List<Trial> trials = new ArrayList<>();
    while (trials.size() < count) {
      Optional<Map<String, Object>> next = strategy.next(trials);
      if (next.isEmpty()) {
        break;
      }
      Trial.Builder trial = Trial.builder(trials.size(), next.get());
      run.accept(next.get(), trial);
      trials.add(trial.build());
    }
    return trials;
  }

  private static double closest(List<Trial> trials) {
    return trials.stream().mapToDouble(trial -> bowl(trial.parameters())).min().orElseThrow();
  }

  /** Random search comes this close in 30 trials about one time in sixty. */
  @ParameterizedTest
  @EnumSource(Direction.class)
  void itFindsTheBestInEitherDirection(Direction direction) {
    assertThat(
            closest(
                sweep(
                    SearchStrategy.bayesian(PLANE, 1),
                    30,
                    (values, trial) ->
                        trial.direction(direction).finished(direction.loss(bowl(values))))))
        .isLessThan(0.01);
  }

  @Test
  void resultsLeadItToACornerOfTheSpace() {
    SearchSpace.Builder cube = SearchSpace.builder();
    List.of("a", "b", "c", "d").forEach(name -> cube.uniform(name, 0, 1));
    List<Trial> trials =
        sweep(
            SearchStrategy.bayesian(cube.build(), 1),
            25,
            (values, trial) ->
                trial.finished(values.values().stream().mapToDouble(x -> (double) x).sum()));
    assertThat(trials).anyMatch(trial -> trial.objective().orElseThrow() < 0.02);
  }

  @ParameterizedTest
  @ValueSource(doubles = {1e6, Double.MAX_VALUE, Double.POSITIVE_INFINITY, Double.NaN})
  void divergedTrialsAreAvoidedAndSpoilNothing(double diverged) {
    List<Trial> trials =
        sweep(
            SearchStrategy.bayesian(PLANE, 2),
            40,
            (values, trial) ->
                trial.finished((double) values.get("x") < -1 ? diverged : bowl(values)));
    assertThat(closest(trials)).isLessThan(0.01);
    assertThat(trials.subList(10, 40))
        .filteredOn(trial -> (double) trial.parameters().get("x") < -1)
        .hasSizeLessThan(5);
  }

  @ParameterizedTest
  @EnumSource(names = {"FAILED", "PRUNED"})
  void failedAndPrunedTrialsSteerItAway(Trial.State state) {
    List<Trial> trials =
        sweep(
            SearchStrategy.bayesian(PLANE, 3),
            30,
            (values, trial) -> {
              if ((double) values.get("x") < 0) {
                trial.report(1, 9).state(state);
              } else {
                trial.report(1, 1).finished(1);
              }
            });
    assertThat(trials.subList(10, 30))
        .filteredOn(trial -> trial.state() == state)
        .hasSizeLessThan(4);
  }

  /** Each parameter has two valleys, so only one of 16 combinations holds the best. */
  @Test
  void whatItLearnsOfOneParameterHoldsWhateverTheOthersAre() {
    SearchSpace space =
        SearchSpace.builder()
            .uniform("a", -5, 5)
            .uniform("b", -5, 5)
            .uniform("c", -5, 5)
            .uniform("d", -5, 5)
            .build();
    int found = 0;
    for (int seed = 0; seed < 8; seed++) {
      List<Trial> trials =
          sweep(
              SearchStrategy.bayesian(space, seed),
              60,
              (values, trial) ->
                  trial.finished(
                      values.values().stream()
                          .mapToDouble(value -> (double) value)
                          .map(x -> Math.pow(x * x - 8, 2) + 5 * x)
                          .sum()));
      // Each of the four gives about -14.3 in its better valley, and 13.9 in its worse one.
      found += trials.stream().anyMatch(trial -> trial.objective().orElseThrow() < -40) ? 1 : 0;
    }
    assertThat(found).isGreaterThanOrEqualTo(5);
  }

  @Test
  void theSameSeedAndHistoryGiveTheSameTrial() {
    List<Trial> trials =
        sweep(
            SearchStrategy.bayesian(PLANE, 4), 16, (values, trial) -> trial.finished(bowl(values)));
    for (int count : List.of(15, 3, 12)) {
      assertThat(SearchStrategy.bayesian(PLANE, 4).next(trials.subList(0, count)))
          .contains(trials.get(count).parameters());
      assertThat(SearchStrategy.bayesian(PLANE, 5).next(trials.subList(0, count)).orElseThrow())
          .isNotEqualTo(trials.get(count).parameters());
    }
  }

  @Test
  void aRunningTrialKeepsTheNextAway() {
    SearchStrategy strategy = SearchStrategy.bayesian(PLANE, 6);
    List<Trial> trials = sweep(strategy, 10, (values, trial) -> trial.finished(bowl(values)));
    Map<String, Object> first = strategy.next(trials).orElseThrow();
    Map<Trial.State, Double> distance = new EnumMap<>(Trial.State.class);
    for (Trial.State state : List.of(Trial.State.RUNNING, Trial.State.STOPPED)) {
      Map<String, Object> second =
          strategy
              .next(
                  Stream.concat(
                          trials.stream(), Stream.of(Trial.builder(10, first).state(state).build()))
                      .toList())
              .orElseThrow();
      distance.put(
          state,
          PLANE.parameters().stream()
              .mapToDouble(
                  each ->
                      Math.abs(
                          each.shareOf(first.get(each.name()))
                              - each.shareOf(second.get(each.name()))))
              .sum());
    }
    assertThat(distance.get(Trial.State.RUNNING))
        .isGreaterThan(0.05)
        .isGreaterThan(5 * distance.get(Trial.State.STOPPED));
  }

  @Test
  void itRepeatsNoCombinationAndEndsWhenNoneIsLeft() {
    SearchSpace space =
        SearchSpace.builder()
            .choice("size", 64, 16, 32)
            .choice("layers", List.of(1, 2), Parameter.NONE)
            .choice("fixed", "a")
            .uniform("p", 0, 0.3)
            .quantize("p", 0.1)
            .build();
    assertThat(
            sweep(
                SearchStrategy.bayesian(space, 7),
                100,
                (values, trial) -> trial.finished((double) values.get("p"))))
        .map(Trial::parameters)
        .hasSize(24)
        .doesNotHaveDuplicates();
    assertThat(
            sweep(
                SearchStrategy.bayesian(SearchSpace.builder().choice("only", 1).build(), 7),
                100,
                (values, trial) -> trial.finished(1)))
        .hasSize(1);
  }

  @Test
  void itGoesOnWhateverTheResultsAndKeepsToTheSpace() {
    SearchSpace space =
        SearchSpace.builder()
            .normal("n", 0, 1)
            .logNormal("l", 2, 1)
            .quantize("l", 1)
            .beta("b", 2, 5)
            .integer("i", -3, 3)
            .logUniform("lr", 1e-5, 0.3)
            .weightedChoice("w", List.of("a", "b"), List.of(9, 1))
            .build();
    double[] odd = {0, -0.0, 1, Double.MIN_VALUE, Double.MAX_VALUE, -Double.MAX_VALUE, Double.NaN};
    for (int seed = 0; seed < 14; seed++) {
      Random random = new Random(seed);
      int[] few = random.ints(1 + seed % 3, 0, odd.length).toArray();
      assertThat(
              sweep(
                  SearchStrategy.bayesian(space, seed),
                  13,
                  (values, trial) -> trial.finished(odd[few[random.nextInt(few.length)]])))
          .hasSize(13)
          .allSatisfy(
              trial ->
                  space.parameters().stream()
                      .filter(each -> each.type() != Parameter.Type.CHOICE)
                      .forEach(
                          each ->
                              assertThat(
                                      ((Number) trial.parameters().get(each.name())).doubleValue())
                                  .isBetween(each.min(), each.max())));
    }
  }

  @Test
  void aThousandEarlierTrialsStillLeadToTheBest() {
    List<Trial> trials =
        sweep(
            SearchStrategy.random(PLANE, 8), 1000, (values, trial) -> trial.finished(bowl(values)));
    assertThat(bowl(SearchStrategy.bayesian(PLANE, 8).next(trials).orElseThrow()))
        .isLessThan(closest(trials));
  }

  /** The expected values are SciPy's. */
  @Test
  void theDistributionsAreExact() {
    assertThat(Distributions.normalCdf(1.3)).isCloseTo(0.9031995154144, within(1e-12));
    assertThat(Distributions.normalCdf(-5)).isCloseTo(2.866515718792e-07, within(1e-16));
    assertThat(Distributions.normalQuantile(0.975)).isCloseTo(1.95996398454, within(1e-10));
    assertThat(Distributions.betaCdf(0.3, 2, 5)).isCloseTo(0.579825, within(1e-10));
    assertThat(Distributions.betaQuantile(0.9, 0.5, 0.7)).isCloseTo(0.9188348842783, within(1e-10));
    assertThat(Distributions.betaQuantile(0.2, 800, 30)).isCloseTo(0.9585388556282, within(1e-10));
  }
}
