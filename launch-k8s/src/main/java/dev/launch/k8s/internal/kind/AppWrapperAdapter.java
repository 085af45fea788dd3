package dev.launch.k8s.internal.kind;

import static dev.launch.RunState.FAILED;
import static dev.launch.RunState.FINISHED;
import static dev.launch.RunState.RUNNING;
import static dev.launch.RunState.STARTING;
import static dev.launch.RunState.STOPPING;

import java.util.List;
import java.util.Set;

/**
 * CodeFlare's AppWrapper, which holds other workloads:
 * https://project-codeflare.github.io/appwrapper/
 */
public final class AppWrapperAdapter extends Adapter {
  static final AppWrapperAdapter ADAPTER = new AppWrapperAdapter();

  public static final Kind APP_WRAPPER =
      new Kind("workload.codeflare.dev/v1beta2", "AppWrapper", ADAPTER)
          .table(table("status.phase"))
          .suspendField(SUSPEND);

  private AppWrapperAdapter() {}

  @Override
  List<Kind> kinds() {
    return List.of(APP_WRAPPER);
  }

  /** Every wrapper passes through the phase Suspended, so only {@code spec.suspend} means it. */
  private static Table table(String phase) {
    return Table.EMPTY
        .field(FINISHED, phase, "Succeeded")
        .field(FAILED, phase, "Failed")
        .field(STOPPING, phase, "Suspending", "Terminating")
        .field(RUNNING, phase, "Running")
        .and(Table.CONDITIONS, "PodsReady")
        .field(STARTING, phase, "Running", "Resuming", "Resetting", "Suspended");
  }

  @Override
  Set<Trait> traits() {
    return Set.of(Trait.GANG, Trait.OPAQUE);
  }

  @Override
  public List<String> wrappedObjects() {
    return List.of("spec.components.*.template");
  }
}
