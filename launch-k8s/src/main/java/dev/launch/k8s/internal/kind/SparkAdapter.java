package dev.launch.k8s.internal.kind;

import static dev.launch.RunState.FAILED;
import static dev.launch.RunState.FINISHED;
import static dev.launch.RunState.RUNNING;
import static dev.launch.RunState.STARTING;
import static dev.launch.RunState.STOPPING;
import static dev.launch.RunState.SUSPENDED;

import com.google.gson.JsonObject;
import dev.launch.Cause;
import dev.launch.RunSpec;
import dev.launch.internal.errors.Failures;
import dev.launch.internal.spec.Quantities;
import dev.launch.k8s.internal.json.Json;
import java.math.BigDecimal;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The Spark operator's SparkApplication: https://www.kubeflow.org/docs/components/spark-operator/
 */
public final class SparkAdapter extends Adapter {
  static final SparkAdapter ADAPTER = new SparkAdapter();

  public static final Kind SPARK_APPLICATION =
      new Kind("sparkoperator.k8s.io/v1beta2", "SparkApplication", ADAPTER)
          .maxNameLength(47)
          .table(table("status.applicationState.state"))
          .suspendField(SUSPEND);

  private SparkAdapter() {}

  @Override
  List<Kind> kinds() {
    return List.of(SPARK_APPLICATION);
  }

  private static Table table(String state) {
    return Table.EMPTY
        .field(FINISHED, state, "COMPLETED")
        .field(FAILED, state, "FAILED")
        .field(STOPPING, state, "SUSPENDING")
        .field(SUSPENDED, state, "SUSPENDED")
        .field(RUNNING, state, "RUNNING", "SUCCEEDING", "FAILING")
        .field(
            STARTING,
            state,
            "SUBMITTED",
            "SUBMISSION_FAILED",
            "PENDING_RERUN",
            "INVALIDATING",
            "RESUMING");
  }

  @Override
  Set<Trait> traits() {
    return Set.of(Trait.OPAQUE);
  }

  @Override
  public List<String> bareContainers() {
    return List.of("spec.driver", "spec.executor");
  }

  @Override
  public List<String> podMetadata(JsonObject workload) {
    return bareContainers();
  }

  @Override
  public Set<String> refusedSettings() {
    return Set.of("command", "workingDirectory");
  }

  @Override
  public Set<String> ownSettings() {
    return Set.of("args", "resource");
  }

  @Override
  public void applySettings(JsonObject workload, RunSpec spec) {
    if (spec.settingsInUse().contains("args")) {
      Json.set(
          workload,
          "spec.arguments",
          spec.args().stream().map(word -> word.replace("$", "$$")).toList());
    }
    spec.resources()
        .forEach(
            (resource, amount) -> {
              BigDecimal number = Quantities.parse(amount);
              for (String role : bareContainers()) {
                switch (resource) {
                  case "cpu" -> {
                    Json.set(workload, role + ".coreRequest", amount);
                    Json.set(workload, role + ".coreLimit", amount);
                    Json.set(workload, role + ".cores", Math.max(1, number.intValue()));
                  }
                  // In Spark's own unit. Spark adds its overhead to this.
                  case "memory" ->
                      Json.set(workload, role + ".memory", (number.longValue() >> 20) + "m");
                  default -> {
                    if (!resource.endsWith("/gpu")) {
                      throw Failures.unsupported(
                          "This SparkApplication has no place for the resource " + resource);
                    }
                    Json.set(
                        workload,
                        "spec.executor.gpu",
                        Json.of("name", resource, "quantity", number.intValue()));
                  }
                }
              }
            });
  }

  /** It has no time limit, and its message may quote the application. */
  @Override
  public @Nullable Cause failureCause(String reason, String message) {
    return null;
  }
}
