package dev.launch.k8s.internal.kind;

import static dev.launch.RunState.FAILED;
import static dev.launch.RunState.FINISHED;
import static dev.launch.RunState.RUNNING;
import static dev.launch.RunState.STARTING;
import static dev.launch.RunState.STOPPING;
import static dev.launch.RunState.SUSPENDED;

import java.util.List;

/**
 * The status tables that belong to no one family. The docs show all tables, and a test keeps the
 * two equal.
 */
public final class Tables {
  public static final Table GENERAL = general();

  static final Table LIKE_JOB =
      Table.EMPTY.condition(FAILED, "Failed").condition(FINISHED, "Complete");

  private Tables() {}

  private static Table general() {
    Table rows = Table.EMPTY;
    for (String path :
        List.of("status.state.phase", "status.state", "status.phase", Table.CONDITIONS)) {
      rows =
          rows.field(FINISHED, path, "succeeded", "completed", "complete")
              .field(FAILED, path, "failed", "aborted", "timeout", "terminated")
              .field(STOPPING, path, "terminating")
              .field(SUSPENDED, path, "suspended")
              .field(RUNNING, path, "running", "completing")
              .field(STARTING, path, "created", "pending");
    }
    return rows;
  }
}
