package dev.launch.internal.search;

/** The lower triangular factor L of a positive definite matrix, which is L times its transpose. */
final class Cholesky {
  private final double[][] lower;

  /** Factors a matrix, given as the rows of its lower triangle. It overwrites them. */
  Cholesky(double[][] matrix) {
    lower = matrix;
    for (int i = 0; i < lower.length; i++) {
      double[] row = lower[i];
      for (int j = 0; j < i; j++) {
        row[j] = (row[j] - dot(row, lower[j], 0, j)) / lower[j][j];
      }
      row[i] = Math.sqrt(Math.max(1e-12, row[i] - dot(row, row, 0, i)));
    }
  }

  static double dot(double[] one, double[] other, int from, int to) {
    double sum = 0;
    for (int i = from; i < to; i++) {
      sum += one[i] * other[i];
    }
    return sum;
  }

  /** Returns the x for which L x is this vector, whose entries before {@code first} are 0. */
  double[] solve(double[] vector, int first) {
    double[] x = new double[vector.length];
    for (int i = first; i < x.length; i++) {
      x[i] = (vector[i] - dot(lower[i], x, first, i)) / lower[i][i];
    }
    return x;
  }

  /** Returns the inverse of the matrix. */
  double[][] inverse() {
    int size = lower.length;
    double[][] columns = new double[size][];
    double[][] inverse = new double[size][size];
    for (int i = 0; i < size; i++) {
      double[] unit = new double[size];
      unit[i] = 1;
      columns[i] = solve(unit, i);
      for (int j = 0; j <= i; j++) {
        inverse[i][j] = dot(columns[i], columns[j], i, size);
        inverse[j][i] = inverse[i][j];
      }
    }
    return inverse;
  }
}
