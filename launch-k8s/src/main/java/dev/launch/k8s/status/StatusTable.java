package dev.launch.k8s.status;

import static java.util.Objects.requireNonNull;

import dev.launch.RunState;
import dev.launch.internal.errors.Require;
import dev.launch.k8s.internal.kind.Table;

/**
 * Maps a workload's own status to a {@link RunState}. The first row that matches wins, and values
 * are compared ignoring case. If none matches, the run is {@code STARTING}; but a value that no row
 * names keeps the run's state, and gives a warning.
 *
 * <p>Pods refine the result: {@code STARTING} is {@code RUNNING} while a main container runs,
 * {@code QUEUED} holds only while no pod appears, and {@code FAILED} may prove to be {@code
 * PREEMPTED}. Immutable.
 */
public final class StatusTable {
  final Table table;

  private StatusTable(Table table) {
    this.table = table;
  }

  public static Builder builder() {
    return new Builder();
  }

  /** Builds a {@link StatusTable}. A row may give any state but {@code LOST}. Not thread-safe. */
  public static final class Builder {
    private Table rows = Table.EMPTY;

    private Builder() {}

    /** Adds a row for when any of these conditions is True. */
    public Builder condition(RunState state, String... types) {
      Require.atLeast(1, types.length, "The number of condition types");
      return field(state, Table.CONDITIONS, types);
    }

    /**
     * Adds a row for when the field at a dotted path has any of these values, or with none, is set.
     */
    public Builder field(RunState state, String path, String... values) {
      Require.that(
          requireNonNull(state) != RunState.LOST, "A workload that has a status is not LOST");
      rows = rows.field(state, checked(path), values);
      return this;
    }

    /**
     * Narrows the last row by another field, given as to {@link #field}.
     *
     * @throws IllegalStateException if there is no row yet
     */
    public Builder and(String path, String... values) {
      if (rows.rows().isEmpty()) {
        throw new IllegalStateException("and() needs a row before it");
      }
      rows = rows.and(checked(path), values);
      return this;
    }

    private static String checked(String path) {
      Require.that(
          path.matches("(status|spec)(\\.[^.]+)+"),
          "A path must be a field under status or spec, not '" + path + "'");
      return path;
    }

    /**
     * Returns the table.
     *
     * @throws IllegalStateException if no row gives a final state, so that no run could end
     */
    public StatusTable build() {
      if (rows.rows().stream().noneMatch(row -> row.state().isFinal())) {
        throw new IllegalStateException("A status table needs a row that gives a final state");
      }
      return new StatusTable(rows);
    }
  }
}
