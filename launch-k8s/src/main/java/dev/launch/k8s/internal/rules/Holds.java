package dev.launch.k8s.internal.rules;

import static dev.launch.Cause.CONFIGURATION;
import static dev.launch.Cause.IMAGE_PULL;
import static dev.launch.Cause.QUOTA;
import static dev.launch.Cause.UNSCHEDULABLE;
import static dev.launch.Cause.VOLUME;
import static dev.launch.k8s.internal.rules.Hold.Outlook.MAY_HEAL;
import static dev.launch.k8s.internal.rules.Hold.Outlook.NEVER_HEALS;
import static dev.launch.k8s.internal.rules.Hold.Outlook.WAITS;

import dev.launch.Cause;
import dev.launch.k8s.internal.model.Notice;
import dev.launch.k8s.internal.model.Pod;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads why a run cannot start from its pods and Events. */
public final class Holds {
  /** By the reason for which a container waits. */
  public static final Map<String, Hold> WAITING = new TreeMap<>();

  /** By the reason of a warning Event. */
  public static final Map<String, Cause> EVENTS =
      Map.of(
          "FailedCreate", CONFIGURATION,
          "FailedCreatePod", CONFIGURATION,
          "FailedCreatePodSandBox", CONFIGURATION,
          "ValidationError", CONFIGURATION,
          "MPIJobFailedValidation", CONFIGURATION,
          "TrainJobResourcesCreationFailed", CONFIGURATION,
          "FailedMount", VOLUME,
          "FailedAttachVolume", VOLUME,
          "FailedMapVolume", VOLUME,
          "FailedScheduling", UNSCHEDULABLE);

  private static final Pattern ABOUT_VOLUMES =
      Pattern.compile("(?i)persistentvolumeclaim|volume node affinity|persistent volumes to bind");
  private static final Pattern ABOUT_QUOTA =
      Pattern.compile("exceeded quota|failed quota|status unknown for quota|insufficient quota");

  static {
    waiting(IMAGE_PULL, NEVER_HEALS, "InvalidImageName", "ErrImageNeverPull");
    waiting(
        IMAGE_PULL,
        MAY_HEAL,
        "ErrImagePull",
        "ImagePullBackOff",
        "ImageInspectError",
        "RegistryUnavailable",
        "SignatureValidationFailed");
    waiting(
        CONFIGURATION,
        MAY_HEAL,
        "CreateContainerConfigError",
        "CreateContainerError",
        "RunContainerError",
        "PreCreateHookError",
        "PreStartHookError",
        "PostStartHookError");
  }

  private Holds() {}

  private static void waiting(Cause cause, Hold.Outlook outlook, String... reasons) {
    for (String reason : reasons) {
      WAITING.put(reason, new Hold(cause, outlook, ""));
    }
  }

  static @Nullable Hold of(PodHistory history) {
    Pod pod = history.pod();
    Hold hold = ofContainers(pod);
    if (hold != null) {
      return hold;
    }
    if (!pod.gates().isEmpty()) {
      return new Hold(UNSCHEDULABLE, WAITS, gated(pod));
    }
    Pod.Condition condition = pod.unscheduled();
    if (condition != null && !condition.reason().equals("SchedulingGated")) {
      return new Hold(
          refine(UNSCHEDULABLE, condition.message()),
          WAITS,
          "Pod " + pod.name() + " cannot be scheduled: " + condition.message());
    }
    // An Event stays after its trouble has passed, so it counts only until the pod gets further.
    Hold told = history.notice() == null ? null : of(history.notice());
    boolean scheduling =
        history.notice() != null && history.notice().reason().equals("FailedScheduling");
    boolean passed =
        scheduling
            ? !pod.node().isEmpty()
            : pod.containers().stream().anyMatch(Pod.Container::hasStarted);
    return passed ? null : told;
  }

  static String gated(Pod pod) {
    return "Pod " + pod.name() + " waits for the scheduling gate " + pod.gates();
  }

  static @Nullable Hold ofContainers(Pod pod) {
    for (Pod.Container container : pod.containers()) {
      Hold known =
          container.waitingReason().isEmpty() ? null : WAITING.get(container.waitingReason());
      if (known != null) {
        String image = known.cause().equals(IMAGE_PULL) ? " (image " + container.image() + ")" : "";
        boolean runsAsRoot = container.waitingMessage().contains("has runAsNonRoot and image");
        return new Hold(
            known.cause(),
            runsAsRoot ? NEVER_HEALS : known.outlook(),
            "Container "
                + container.name()
                + " of pod "
                + pod.name()
                + image
                + " cannot start: "
                + container.waitingReason()
                + ": "
                + container.waitingMessage());
      }
      Pod.Exit crash =
          container.isRunning() || !(pod.restarts() || container.role() == Pod.Role.NATIVE_SIDECAR)
              ? null
              : Exits.lastFailure(container);
      if (crash != null) {
        Ending failure = Exits.explain(pod, container, crash);
        return new Hold(failure.cause(), WAITS, failure.message());
      }
    }
    return null;
  }

  static @Nullable Hold of(Notice notice) {
    Cause cause = EVENTS.get(notice.reason());
    return cause == null
        ? null
        : new Hold(
            refine(cause, notice.message()),
            WAITS,
            notice.subjectKind()
                + " "
                + notice.subjectName()
                + ": "
                + notice.reason()
                + ": "
                + notice.message());
  }

  private static Cause refine(Cause cause, String message) {
    if (cause.equals(UNSCHEDULABLE) && ABOUT_VOLUMES.matcher(message).find()) {
      return VOLUME;
    }
    return cause.equals(CONFIGURATION) && ABOUT_QUOTA.matcher(message).find() ? QUOTA : cause;
  }
}
