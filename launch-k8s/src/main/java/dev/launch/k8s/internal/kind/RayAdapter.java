package dev.launch.k8s.internal.kind;

import static dev.launch.RunState.FAILED;
import static dev.launch.RunState.FINISHED;
import static dev.launch.RunState.RUNNING;
import static dev.launch.RunState.STARTING;
import static dev.launch.RunState.STOPPED;
import static dev.launch.RunState.STOPPING;
import static dev.launch.RunState.SUSPENDED;

import com.google.gson.JsonObject;
import dev.launch.Cause;
import dev.launch.RunSpec;
import dev.launch.internal.errors.Failures;
import dev.launch.k8s.internal.json.Json;
import dev.launch.k8s.internal.json.Located;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * KubeRay's RayJob:
 * https://docs.ray.io/en/latest/cluster/kubernetes/getting-started/rayjob-quick-start.html
 */
public final class RayAdapter extends Adapter {
  static final RayAdapter ADAPTER = new RayAdapter();

  private static final String SUBMITTER = "spec.submitterPodTemplate";

  /** Ray's memory monitor often acts before the kernel does. */
  private static final String KILLED_FOR_MEMORY =
      "Unexpected error occurred: Task was killed due to the node running low on memory";

  private static final Pattern ENTRYPOINT_FAILED =
      Pattern.compile("Job entrypoint command failed with exit code (-?\\d{1,3})[^\n]*\n?");

  /**
   * KubeRay hands the entrypoint to a shell, and Ray may hand it to a second. Only these characters
   * pass both unchanged.
   */
  private static final Pattern PLAIN_WORD =
      Pattern.compile("[-\\w=+.,/:@% ]+", Pattern.UNICODE_CHARACTER_CLASS);

  public static final Kind RAY_JOB =
      new Kind("ray.io/v1", "RayJob", ADAPTER)
          .podTemplates(
              "spec.rayClusterSpec.headGroupSpec.template",
              "spec.rayClusterSpec.workerGroupSpecs.*.template",
              SUBMITTER)

          // The submitter's Job has the RayJob's name. KubeRay labels its pod only from 1.7 on.
          .podLabel("batch.kubernetes.io/job-name")
          .maxNameLength(47)
          .table(table("status.jobDeploymentStatus", "status.jobStatus"))
          .suspendField(SUSPEND)
          .timeLimitField(DEADLINE);

  private RayAdapter() {}

  @Override
  List<Kind> kinds() {
    return List.of(RAY_JOB);
  }

  private static Table table(String deployment, String job) {
    return Table.EMPTY
        .field(STOPPED, deployment, "Complete")
        .and(job, "STOPPED")
        .field(FAILED, deployment, "Complete")
        .and(job, "FAILED")
        .field(FINISHED, deployment, "Complete")
        .field(FAILED, deployment, "Failed", "ValidationFailed")
        .field(STOPPING, deployment, "Suspending")
        .field(SUSPENDED, deployment, "Suspended")
        .field(RUNNING, deployment, "Running")
        .and(job, "RUNNING", "SUCCEEDED", "FAILED", "STOPPED")
        .field(STARTING, deployment, "Initializing", "Waiting", "Retrying", "Running");
  }

  @Override
  Set<Trait> traits() {
    return Set.of(Trait.SERVER_PODS, Trait.OPAQUE);
  }

  /** The submitter only hands the job in. */
  @Override
  public boolean runsUsersWork(Located template) {
    return !template.path().equals(SUBMITTER);
  }

  @Override
  public Set<String> ownSettings() {
    return Set.of("command", "args");
  }

  /** The command is the job's entrypoint. In a container it would run before {@code ray start}. */
  @Override
  public void applySettings(JsonObject workload, RunSpec spec) {
    List<String> words = new ArrayList<>();
    if (spec.command().isEmpty()) {
      words.add(Json.text(workload, "spec.entrypoint").strip());
    }
    for (String word : Stream.concat(spec.command().stream(), spec.args().stream()).toList()) {
      if (!PLAIN_WORD.matcher(word).matches()) {
        throw Failures.unsupported(
            "A RayJob's command and args pass through shells, so each must be letters, digits, spaces or -_=+.,/:@% only. Pass other text in env");
      }
      words.add(word.contains(" ") ? "'" + word + "'" : word);
    }
    if (!spec.command().isEmpty() || !spec.args().isEmpty()) {
      Json.set(workload, "spec.entrypoint", String.join(" ", words).strip());
    }
  }

  /** The head gets no GPUs or other devices where there are workers to have them. */
  @Override
  public boolean takesResource(Located template, String resource) {
    return !resource.contains("/")
        || !template.path().contains("headGroupSpec")
        || Json.objects(template.ancestors().get(0), "spec.rayClusterSpec.workerGroupSpecs")
            .isEmpty();
  }

  @Override
  public void applyDefaults(JsonObject workload, RunSpec spec, List<String> warnings) {
    if (!Json.has(workload, "spec.clusterSelector")
        && !Json.has(workload, "spec.deletionStrategy")) {
      Json.setIfAbsent(workload, "spec.shutdownAfterJobFinishes", true);
    }
  }

  @Override
  public Set<String> specFields() {
    return Set.of("shutdownAfterJobFinishes", "clusterSelector", "ttlSecondsAfterFinished");
  }

  private static boolean shutsDown(JsonObject workload) {
    return Json.isTrue(workload, "spec.shutdownAfterJobFinishes")
        && Json.object(workload, "spec.clusterSelector").isEmpty();
  }

  @Override
  public boolean keepsPods(JsonObject workload) {
    return !shutsDown(workload) || Json.number(workload, "spec.ttlSecondsAfterFinished", 0) > 0;
  }

  /** Reads only the start of the message, since the rest may be the job's output. */
  @Override
  public @Nullable Cause failureCause(String reason, String message) {
    return switch (reason) {
      case "ValidationFailed" -> Cause.CONFIGURATION;
      case "DeadlineExceeded" -> Cause.DEADLINE_EXCEEDED;
      case "PreRunningDeadlineExceeded" -> Cause.START_TIMEOUT;
      default -> message.startsWith(KILLED_FOR_MEMORY) ? Cause.OUT_OF_MEMORY : null;
    };
  }

  /**
   * Ray gives a signal as a negative code, and a shell as 128 more. The submitter's own code is 0
   * either way.
   */
  @Override
  public @Nullable ProgramExit programExit(String message) {
    Matcher exit = ENTRYPOINT_FAILED.matcher(message);
    if (!exit.lookingAt()) {
      return null;
    }
    int code = Integer.parseInt(exit.group(1));
    return new ProgramExit(code < 0 ? 128 - code : code, message.substring(exit.end()));
  }

  /** The operator does not look at the suspend field of a job that is Waiting. */
  @Override
  public boolean canSuspend(JsonObject workload) {
    return shutsDown(workload)
        && !Json.text(workload, "status.jobDeploymentStatus").equals("Waiting");
  }

  @Override
  public String suspendCondition() {
    return " unless it has shutdownAfterJobFinishes and no clusterSelector, and is not Waiting";
  }

  @Override
  List<Kind> children() {
    return List.of(new Kind("ray.io/v1", "RayCluster"));
  }
}
