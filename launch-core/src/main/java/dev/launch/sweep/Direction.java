package dev.launch.sweep;

/** Which of a sweep's results are the better ones. */
public enum Direction {
  MINIMIZE,
  MAXIMIZE;

  /** Returns a result as a number of which less is better. A NaN becomes the worst there is. */
  public double loss(double value) {
    // Adding 0 turns -0.0 into 0.0, so that the two sort as equal.
    return Double.isNaN(value)
        ? Double.POSITIVE_INFINITY
        : (this == MINIMIZE ? value : -value) + 0.0;
  }
}
