package dev.launch.internal.search;

import dev.launch.internal.text.Hashes;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.function.IntToDoubleFunction;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Chooses the point at which a Gaussian process expects the most improvement, discounted where a
 * trial would show little but noise. Lower is better.
 */
public final class BayesianSearch {
  /** So many points are spread evenly before any is chosen by the results. */
  private static final int FIRST_POINTS = 10;

  /** Up to this index every choice explores. From then on every second one refines. */
  private static final int EXPLORING_POINTS = 30;

  /** A choice that explores takes the deviation of a result to be this many times as wide. */
  private static final double EXPLORING_WIDTH = 1.3;

  /** A choice that explores raises the share that a trial could learn to this power. */
  private static final double EXPLORING_NOVELTY = 1.5;

  /** A fit takes time by the cube of its points, so of more it takes a sample. */
  private static final int MAX_RESULTS = 120;

  private static final int MAX_PENDING = 64;
  private static final int CANDIDATES = 600;
  private static final int CLIMBS = 4;
  private static final int STEPS_OF_A_CLIMB = 150;

  /** A point's value, which is positive infinity if it failed. */
  @SuppressWarnings("ArrayRecordComponent") // never compared
  public record Result(double[] point, double value) {}

  @SuppressWarnings("ArrayRecordComponent")
  private record Candidate(double[] point, double score) {}

  private final List<Dimension> dimensions;
  private final long seed;
  private final int index;
  private final Random random;
  private final Predicate<double[]> isNew;

  /** Makes one that chooses the point of this index, among those that are new. */
  public BayesianSearch(
      List<Dimension> dimensions, long seed, int index, Predicate<double[]> isNew) {
    this.dimensions = dimensions;
    this.seed = seed;
    this.index = index;
    this.isNew = isNew;
    random = Hashes.seeded(seed + "/" + index);
  }

  /**
   * Returns the next point, or nothing if it came upon no new one.
   *
   * @param pending points that have no result, of which the last count most
   */
  public Optional<double[]> next(List<Result> results, List<double[]> pending) {
    List<Result> sorted =
        results.stream().sorted(Comparator.comparingDouble(Result::value)).toList();
    if (index < FIRST_POINTS
        || sorted.size() < 3
        || dimensions.isEmpty()
        || sorted.get(0).value() == sorted.get(sorted.size() - 1).value()) {
      return Stream.concat(
              Stream.of(latinHypercubePoint()), Stream.generate(this::anywhere).limit(CANDIDATES))
          .filter(isNew)
          .findFirst();
    }
    List<Result> sample = sample(sorted);
    List<double[]> points = sample.stream().map(Result::point).toList();
    double[] values = Warping.apply(sample.stream().mapToDouble(Result::value).toArray());
    GaussianProcess model =
        new GaussianProcess(Kernel.fit(dimensions, points, values), points, values)
            .assuming(pending.subList(Math.max(0, pending.size() - MAX_PENDING), pending.size()));
    double best = model.best();
    return maximize(point -> logImprovement(model, best, point) - edgePenalty(point), points);
  }

  /**
   * Real losses are rougher than the process takes them to be. So a choice that explores counts the
   * noise as a chance of a better result, and widens the deviation. One that refines does neither.
   */
  private double logImprovement(GaussianProcess model, double best, double[] point) {
    boolean explores = index < EXPLORING_POINTS || index % 2 == 0;
    GaussianProcess.Prediction prediction = model.predict(point);
    double deviation =
        explores ? EXPLORING_WIDTH * model.deviationOfAResult(prediction) : prediction.deviation();
    return StrictMath.log(deviation)
        + Distributions.logExpectedImprovement((best - prediction.mean()) / deviation)
        + (explores ? EXPLORING_NOVELTY : 1) * StrictMath.log(model.shareToLearn(prediction));
  }

  /**
   * The process knows least about the ends of the ranges, and would spend many trials there, while
   * people choose ranges around what they expect to work. Results that lead to an end outweigh
   * this.
   */
  private double edgePenalty(double[] point) {
    double penalty = 0;
    for (int k = 0; k < point.length; k++) {
      double square = (2 * point[k] - 1) * (2 * point[k] - 1);
      penalty += dimensions.get(k).ordered() ? square * square / 2 : 0;
    }
    return penalty;
  }

  /** Each block of points has one in every tenth of each dimension. */
  private double[] latinHypercubePoint() {
    Random ofBlock = Hashes.seeded(seed + "/block/" + index / FIRST_POINTS);
    List<Integer> slices = new ArrayList<>(IntStream.range(0, FIRST_POINTS).boxed().toList());
    return point(
        k -> {
          Collections.shuffle(slices, ofBlock);
          return (slices.get(index % FIRST_POINTS) + random.nextDouble()) / FIRST_POINTS;
        });
  }

  /** Keeps the best results, and as many that are spread evenly over the ranks of the rest. */
  private static List<Result> sample(List<Result> sorted) {
    int half = MAX_RESULTS / 2;
    return sorted.size() <= MAX_RESULTS
        ? sorted
        : IntStream.range(0, MAX_RESULTS)
            .mapToObj(
                i ->
                    sorted.get(
                        i < half
                            ? i
                            : half + (int) ((i - half) * (sorted.size() - 1L - half) / (half - 1))))
            .toList();
  }

  /** Scores points everywhere and near the best results, and climbs from the highest. */
  private Optional<double[]> maximize(ToDoubleFunction<double[]> score, List<double[]> bestFirst) {
    Comparator<Candidate> highestFirst = Comparator.comparingDouble(Candidate::score).reversed();
    return IntStream.range(0, CANDIDATES)
        .mapToObj(
            i ->
                i % 2 == 0
                    ? anywhere()
                    : near(bestFirst.get(random.nextInt(Math.min(5, bestFirst.size())))))
        .filter(isNew)
        .map(point -> new Candidate(point, score.applyAsDouble(point)))
        .sorted(highestFirst)
        .limit(CLIMBS)
        .map(start -> climb(start, score))
        .min(highestFirst)
        .map(Candidate::point);
  }

  private Candidate climb(Candidate start, ToDoubleFunction<double[]> score) {
    Candidate best = start;
    for (int step = 0; step < STEPS_OF_A_CLIMB; step++) {
      double[] point = near(best.point());
      double value = score.applyAsDouble(point);
      if (value > best.score() && isNew.test(point)) {
        best = new Candidate(point, value);
      }
    }
    return best;
  }

  private double[] anywhere() {
    return point(k -> random.nextDouble());
  }

  /** Moves a few coordinates, by anything from a third of their range to a three-hundredth. */
  private double[] near(double[] from) {
    double reach = 0.3 * StrictMath.pow(0.01, random.nextDouble());
    int surely = random.nextInt(from.length);
    return point(
        k ->
            k != surely && random.nextDouble() * from.length > 1.5
                ? from[k]
                : dimensions.get(k).ordered()
                    ? from[k] + reach * random.nextGaussian()
                    : random.nextDouble());
  }

  private double[] point(IntToDoubleFunction coordinate) {
    double[] point = new double[dimensions.size()];
    Arrays.setAll(
        point,
        k ->
            dimensions
                .get(k)
                .snap()
                .applyAsDouble(Math.max(0, Math.min(1, coordinate.applyAsDouble(k)))));
    return point;
  }
}
