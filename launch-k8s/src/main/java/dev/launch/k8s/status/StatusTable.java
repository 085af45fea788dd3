package dev.launch.k8s.status;

import dev.launch.RunState;
import dev.launch.internal.Require;
import dev.launch.k8s.status.internal.Table;
import dev.launch.k8s.status.internal.Tables;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * Maps a workload's own status to a {@link RunState}. The first row that matches wins, and values
 * are compared ignoring case. If none matches, the run keeps its state, and a value that no row
 * names gives a warning.
 *
 * <p>Pods refine the result: {@code STARTING} is {@code RUNNING} while a main container runs,
 * {@code QUEUED} holds only while no pod appears, and {@code FAILED} may prove to be {@code
 * PREEMPTED}. Immutable, and not for you to implement.
 */
public interface StatusTable {
  static Builder builder() {
    return new Builder();
  }

  /** Returns the table for kinds that have none of their own. */
  static StatusTable general() {
    return Tables.GENERAL;
  }

  /** Builds a {@link StatusTable}. Not thread-safe. */
  final class Builder {
    private final List<Table.Row> rows = new ArrayList<>();

    private Builder() {}

    /** Adds a row for when any of these conditions is True. */
    public Builder condition(RunState state, String... types) {
      return field(state, Table.CONDITIONS, types);
    }

    /**
     * Adds a row for when the field at a dotted path has any of these values, or with none, is set.
     */
    public Builder field(RunState state, String path, String... values) {
      Require.that(state != RunState.LOST, "A workload that has a status is not LOST");
      rows.add(new Table.Row(state, List.of(check(path, values))));
      return this;
    }

    /** Narrows the last row by another field, given as to {@link #field}. */
    public Builder and(String path, String... values) {
      Require.that(!rows.isEmpty(), "and() needs a row before it");
      Table.Row last = rows.remove(rows.size() - 1);
      rows.add(
          new Table.Row(
              last.state(),
              Stream.concat(last.checks().stream(), Stream.of(check(path, values))).toList()));
      return this;
    }

    private static Table.Check check(String path, String... values) {
      Require.that(
          path.startsWith("status.") || path.startsWith("spec."),
          "A path starts with status. or spec.: " + path);
      return new Table.Check(path, List.of(values));
    }

    public StatusTable build() {
      return new Table(List.copyOf(rows));
    }
  }
}
