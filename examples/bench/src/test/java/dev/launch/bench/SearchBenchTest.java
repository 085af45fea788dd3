package dev.launch.bench;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.launch.sweep.SearchStrategy;
import java.io.OutputStream;
import java.io.PrintStream;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SearchBenchTest {
  /**
   * The values are those of the program that measured Optuna, so the two solve the same problems.
   */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      branin          | -0.5 6.45                      | 18.569584174297745
      hartmann6       | 0.3 0.43 0.56 0.69 0.82 0.95   | -0.05085741649894208
      rosenbrock4     | -0.8192 -0.2867 0.2458 0.7782  | 151.46756045418914
      ackley5         | 2 7.2 12.4 17.6 22.8           | 20.599320503033727
      log_cliff       | 6.31e-05 1.023e-05 2.291e-07   | 3.2076508628615916
      mixed           | adam gelu 0.00631 9 484        | 0.38023074942008034
      noisy_hartmann3 | 0.3 0.43 0.56                  | -0.8240904370579358
      curves          | 0.0003162 3.802e-05 0.336 6    | 0.7419197833351048
      """)
  void theProblemsHaveTheirKnownValues(String name, String point, double value) {
    SearchProblem problem =
        SearchProblem.COMPARED.stream()
            .filter(each -> each.name().equals(name))
            .findAny()
            .orElseThrow();
    Map<String, Object> parameters = new HashMap<>();
    for (String word : point.split(" ", -1)) {
      parameters.put(
          problem.space().parameters().get(parameters.size()).name(),
          word.matches("[a-z]+") ? word : Double.valueOf(word));
    }
    assertThat(problem.function().applyAsDouble(parameters)).isCloseTo(value, within(1e-12));
    if (problem.curve() != null) {
      assertThat(problem.curve().applyAsDouble(parameters, 3))
          .isCloseTo(1.77607261359526, within(1e-12));
    }
  }

  @Test
  void theClockAndTheNoiseAreTheKnownOnes() {
    assertThat(SimulatedSweep.uniform(3, 7, 0)).isEqualTo(0.7318358724974282);
    assertThat(SimulatedSweep.gaussian(3, 7, 2)).isCloseTo(-2.2156356448971266, within(1e-12));
  }

  @Test
  void aTableGivesTheLossOfTheNearestSetting() {
    SearchProblem table = SearchTable.problem("svc_digits");
    // On a log scale, 3.162 is the nearest to 2 of the values of c, though 1 is closer.
    assertThat(
            table
                .function()
                .applyAsDouble(Map.of("kernel", "poly", "scaler", "minmax", "c", 2, "gamma", 0.04)))
        .isEqualTo(0.08333);
  }

  @Test
  void everyTableCanBeSearchedAndHasAFigureForTpe() {
    assertThat(Stream.concat(SearchTable.DEVELOPMENT.stream(), SearchTable.HELD_OUT.stream()))
        .allSatisfy(
            name -> {
              assertThat(
                      SearchBench.meanRegret(SearchTable.problem(name), SearchStrategy::random, 5))
                  .isPositive();
              assertThat(SearchTable.regretOfTpe(name)).isPositive();
            });
  }

  @Test
  void theSearchBeatsTpeOnARoughTable() {
    assertThat(
            SearchBench.meanRegret(SearchTable.problem("svc_digits"), SearchStrategy::bayesian, 50))
        .isLessThan(SearchTable.regretOfTpe("svc_digits"));
  }

  @Test
  void theSearchKeepsItsScoreOnOneSeed() {
    assertThat(
            new SearchBench(
                    new Bench(20, new PrintStream(OutputStream.nullOutputStream(), true, UTF_8)), 1)
                .score("Score", SearchProblem.COMPARED))
        .isLessThan(0.13);
  }
}
