package dev.launch.internal.metrics;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Base64;
import java.util.BitSet;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import java.util.zip.DeflaterInputStream;
import java.util.zip.InflaterInputStream;
import org.jspecify.annotations.Nullable;

/**
 * One metric's points, in bounded memory. Not thread-safe.
 *
 * <p>Each point has an ordinal, which counts the points that came before it. Beyond the limit, only
 * those stay whose ordinal is a multiple of a power of two. So thinning is even, however often it
 * is done and whatever the steps are. The first, the last, the lowest and the highest point stay
 * too, and the first NaN.
 */
public final class Series {
  private static final int ALWAYS_KEPT = 5;
  private static final int BYTES_PER_POINT = 4 * Long.BYTES + Integer.BYTES;

  /** How far back a redrawn report looks for its point, past those of other pods. */
  private static final int REDRAW_REACH = 64;

  /**
   * Where points come from. The names are a stored format.
   *
   * @param restart null if it is not known
   * @param counted whether their steps are our count, since the pod had named none
   */
  public record Source(String pod, @Nullable Integer restart, boolean counted) {}

  /**
   * The stored form.
   *
   * @param points the columns, deflated, in Base64
   */
  record Packed(long count, List<Source> sources, Map<String, Long> stepOfPod, String points) {}

  /** The step of each pod's latest point. */
  final Map<String, Long> stepOfPod = new HashMap<>();

  private final int limit;
  private long[] steps = {};
  private double[] values = {};
  private long[] nanos = {};
  private long[] ordinals = {};
  private Source[] sources = {};
  private int size;
  private long count;
  private boolean inOrder = true;

  Series(int limit) {
    this.limit = limit;
  }

  public int size() {
    return size;
  }

  /** Returns how many points there were before any thinning. */
  long count() {
    return count;
  }

  public long step(int index) {
    return steps[index];
  }

  public double value(int index) {
    return values[index];
  }

  public long nanos(int index) {
    return nanos[index];
  }

  public Source source(int index) {
    return sources[index];
  }

  IntStream indexes() {
    return IntStream.range(0, size);
  }

  void add(long step, double value, long time, Source source) {
    append(step, value, time, count, source);
  }

  /** Replaces the source's latest value if it has this step, and returns whether it had. */
  boolean redraw(long step, double value, Source source) {
    for (int i = size - 1; i >= Math.max(0, size - REDRAW_REACH); i--) {
      if (sources[i].equals(source)) {
        values[i] = steps[i] == step ? value : values[i];
        return steps[i] == step;
      }
    }
    return false;
  }

  /** Adds the points of a later attempt, with this much added to each counted step. */
  void addAll(Series later, long shift) {
    long stride = later.stride();
    long first = (count + stride - 1) / stride * stride;
    for (int i = 0; i < later.size; i++) {
      long step = later.steps[i] + (later.sources[i].counted() ? shift : 0);
      append(step, later.values[i], later.nanos[i], first + later.ordinals[i], later.sources[i]);
    }
  }

  private void append(long step, double value, long time, long ordinal, Source source) {
    int capacity = limit + limit / 16 + 1;
    if (size >= capacity) {
      settle();
    }
    if (size == steps.length) {
      int length = Math.min(capacity, size + size / 2 + 4);
      steps = Arrays.copyOf(steps, length);
      values = Arrays.copyOf(values, length);
      nanos = Arrays.copyOf(nanos, length);
      ordinals = Arrays.copyOf(ordinals, length);
      sources = Arrays.copyOf(sources, length);
    }
    inOrder &= size == 0 || nanos[size - 1] <= time;
    steps[size] = step;
    values[size] = value;
    nanos[size] = time;
    ordinals[size] = ordinal;
    sources[size++] = source;
    count = Math.max(count, ordinal + 1);
  }

  void removeIf(IntPredicate condition) {
    keep(indexes().filter(condition.negate()).toArray());
    count = indexes().mapToLong(i -> ordinals[i] + 1).max().orElse(0);
  }

  /** Puts the points in order of time, and thins them to the limit. */
  Series settle() {
    if (!inOrder) {
      keep(
          indexes()
              .boxed()
              .sorted(Comparator.comparingLong(i -> nanos[i]))
              .mapToInt(i -> i)
              .toArray());
      inOrder = true;
    }
    long stride = stride();
    if (stride > 1) {
      BitSet kept = notablePoints();
      indexes().filter(i -> ordinals[i] % stride == 0).forEach(kept::set);
      if (kept.cardinality() < size) {
        keep(kept.stream().toArray());
      }
    }
    return this;
  }

  private long stride() {
    long stride = 1;
    while (count > limit && count / stride >= limit - ALWAYS_KEPT) {
      stride *= 2;
    }
    return stride;
  }

  private BitSet notablePoints() {
    BitSet notable = new BitSet();
    notable.set(0);
    notable.set(size - 1);
    IntPredicate isNan = i -> Double.isNaN(values[i]);
    indexes().filter(isNan).findFirst().ifPresent(notable::set);
    indexes()
        .filter(isNan.negate())
        .reduce((i, j) -> values[j] < values[i] ? j : i)
        .ifPresent(notable::set);
    indexes()
        .filter(isNan.negate())
        .reduce((i, j) -> values[j] > values[i] ? j : i)
        .ifPresent(notable::set);
    return notable;
  }

  private void keep(int[] indexes) {
    steps = IntStream.of(indexes).mapToLong(i -> steps[i]).toArray();
    values = IntStream.of(indexes).mapToDouble(i -> values[i]).toArray();
    nanos = IntStream.of(indexes).mapToLong(i -> nanos[i]).toArray();
    ordinals = IntStream.of(indexes).mapToLong(i -> ordinals[i]).toArray();
    sources = IntStream.of(indexes).mapToObj(i -> sources[i]).toArray(Source[]::new);
    size = indexes.length;
  }

  /**
   * Returns the settled points, which later changes to this leave alone. It shares the columns that
   * are only ever appended to.
   */
  public Series snapshot() {
    settle();
    Series copy = new Series(limit);
    copy.steps = steps;
    copy.values = Arrays.copyOf(values, size);
    copy.nanos = nanos;
    copy.sources = sources;
    copy.size = size;
    return copy;
  }

  Packed pack() {
    settle();
    Map<Source, Integer> numbers = new LinkedHashMap<>();
    ByteBuffer columns = ByteBuffer.allocate(size * BYTES_PER_POINT);
    // Differences, which deflate to little.
    for (long[] column : List.of(steps, nanos, ordinals)) {
      indexes().forEach(i -> columns.putLong(column[i] - (i == 0 ? 0 : column[i - 1])));
    }
    indexes().forEach(i -> columns.putDouble(values[i]));
    indexes()
        .forEach(i -> columns.putInt(numbers.computeIfAbsent(sources[i], added -> numbers.size())));
    try (InputStream deflated =
        new DeflaterInputStream(new ByteArrayInputStream(columns.array()))) {
      String points = Base64.getEncoder().encodeToString(deflated.readAllBytes());
      return new Packed(count, List.copyOf(numbers.keySet()), stepOfPod, points);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  static Series unpack(Packed packed, int limit) {
    byte[] deflated = Base64.getDecoder().decode(packed.points());
    ByteBuffer columns;
    try (InputStream inflated = new InflaterInputStream(new ByteArrayInputStream(deflated))) {
      columns = ByteBuffer.wrap(inflated.readAllBytes());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    Series series = new Series(limit);
    series.size = columns.capacity() / BYTES_PER_POINT;
    series.steps = sums(columns, series.size);
    series.nanos = sums(columns, series.size);
    series.ordinals = sums(columns, series.size);
    series.values = series.indexes().mapToDouble(i -> columns.getDouble()).toArray();
    series.sources =
        series
            .indexes()
            .mapToObj(i -> packed.sources().get(columns.getInt()))
            .toArray(Source[]::new);
    series.count = packed.count();
    series.stepOfPod.putAll(packed.stepOfPod());
    return series.settle();
  }

  private static long[] sums(ByteBuffer differences, int size) {
    long[] column = new long[size];
    Arrays.setAll(column, i -> differences.getLong() + (i == 0 ? 0 : column[i - 1]));
    return column;
  }
}
