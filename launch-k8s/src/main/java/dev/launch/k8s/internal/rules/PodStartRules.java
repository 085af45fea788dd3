package dev.launch.k8s.internal.rules;

import static dev.launch.Cause.CONFIGURATION;
import static dev.launch.Cause.IMAGE_PULL;
import static dev.launch.Cause.QUOTA;
import static dev.launch.Cause.UNSCHEDULABLE;
import static dev.launch.Cause.VOLUME;
import static dev.launch.k8s.internal.rules.StartBlocker.Outlook.MAY_HEAL;
import static dev.launch.k8s.internal.rules.StartBlocker.Outlook.NEVER_HEALS;
import static dev.launch.k8s.internal.rules.StartBlocker.Outlook.WAITS;

import dev.launch.Cause;
import dev.launch.k8s.internal.kind.Kinds;
import dev.launch.k8s.internal.model.Pod;
import dev.launch.k8s.internal.model.WarningEvent;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads why a run cannot start from its pods and Events. */
public final class PodStartRules {
  /** By the reason for which a container waits. */
  public static final Map<String, StartBlocker> WAITING = new TreeMap<>();

  /** By the reason of a warning Event. */
  public static final Map<String, Cause> EVENTS =
      new TreeMap<>(
          Map.of(
              "FailedCreate",
              CONFIGURATION,
              "FailedCreatePodSandBox",
              CONFIGURATION,
              "FailedResourceClaimCreation",
              CONFIGURATION,
              "FailedMount",
              VOLUME,
              "FailedAttachVolume",
              VOLUME,
              "FailedMapVolume",
              VOLUME,
              "FailedScheduling",
              UNSCHEDULABLE));

  private static final Pattern ABOUT_VOLUMES =
      Pattern.compile("(?i)persistentvolumeclaim|volume node affinity|persistent volumes to bind");
  private static final Pattern ABOUT_QUOTA =
      Pattern.compile("exceeded quota|failed quota|status unknown for quota|insufficient quota");

  static {
    Kinds.refusalEvents().forEach(reason -> EVENTS.put(reason, CONFIGURATION));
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

  private PodStartRules() {}

  private static void waiting(Cause cause, StartBlocker.Outlook outlook, String... reasons) {
    for (String reason : reasons) {
      WAITING.put(reason, new StartBlocker(cause, outlook, ""));
    }
  }

  static @Nullable StartBlocker of(PodHistory history) {
    Pod pod = history.pod();
    StartBlocker blocker = ofContainers(pod);
    if (blocker != null) {
      return blocker;
    }
    if (!pod.gates().isEmpty()) {
      return new StartBlocker(UNSCHEDULABLE, WAITS, gated(pod));
    }
    Pod.Condition condition = pod.unscheduled();
    if (condition != null && !condition.reason().equals("SchedulingGated")) {
      return new StartBlocker(
          refine(UNSCHEDULABLE, condition.message()),
          WAITS,
          "Pod " + pod.name() + " cannot be scheduled: " + condition.message());
    }
    // An Event stays after its trouble has passed, so it counts only until the pod gets further.
    StartBlocker told = history.event() == null ? null : of(history.event());
    boolean scheduling =
        history.event() != null
            && Set.of("FailedScheduling", "FailedResourceClaimCreation")
                .contains(history.event().reason());
    boolean passed =
        scheduling
            ? !pod.node().isEmpty()
            : pod.containers().stream().anyMatch(Pod.Container::hasStarted);
    return passed ? null : told;
  }

  static String gated(Pod pod) {
    return "Pod " + pod.name() + " waits for the scheduling gate " + pod.gates();
  }

  static @Nullable StartBlocker ofContainers(Pod pod) {
    for (Pod.Container container : pod.containers()) {
      StartBlocker known =
          container.waitingReason().isEmpty() ? null : WAITING.get(container.waitingReason());
      if (known != null) {
        String image = known.cause().equals(IMAGE_PULL) ? " (image " + container.image() + ")" : "";
        boolean runsAsRoot = container.waitingMessage().contains("has runAsNonRoot and image");
        return new StartBlocker(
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
              : ContainerRules.lastFailure(container);
      if (crash != null) {
        PodFailure failure = ContainerRules.explain(pod, container, crash);
        return new StartBlocker(failure.cause(), WAITS, failure.message());
      }
    }
    return null;
  }

  static @Nullable StartBlocker of(WarningEvent event) {
    Cause cause = EVENTS.get(event.reason());
    return cause == null
        ? null
        : new StartBlocker(
            refine(cause, event.message()),
            event.reason().equals("FailedResourceClaimCreation")
                    && event.message().contains("not found")
                ? MAY_HEAL
                : WAITS,
            event.subjectKind()
                + " "
                + event.subjectName()
                + ": "
                + event.reason()
                + ": "
                + event.message());
  }

  private static Cause refine(Cause cause, String message) {
    if (cause.equals(UNSCHEDULABLE) && ABOUT_VOLUMES.matcher(message).find()) {
      return VOLUME;
    }
    return cause.equals(CONFIGURATION) && ABOUT_QUOTA.matcher(message).find() ? QUOTA : cause;
  }
}
