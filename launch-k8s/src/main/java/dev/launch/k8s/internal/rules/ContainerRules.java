package dev.launch.k8s.internal.rules;

import dev.launch.Cause;
import dev.launch.internal.logs.SecretMask;
import dev.launch.internal.status.ExitCodes;
import dev.launch.k8s.internal.kind.PrepareContainer;
import dev.launch.k8s.internal.model.Pod;
import dev.launch.k8s.internal.rules.PodFailure.Blame;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads how one container ended. */
public final class ContainerRules {

  /** Where {@link #explain} has put the container's output. */
  private static final Pattern OUTPUT = Pattern.compile("(?s)exit code [^:]*: (.*)");

  private static final int DISTINCTIVE_LENGTH = 6;

  private ContainerRules() {}

  /**
   * Returns whether the node lost the container. A runtime that comes back after a reboot gives 255
   * to each container that it finds dead.
   */
  static boolean wasLost(Pod.Exit exit) {
    return exit.isInvented() || (exit.reason().equals("Unknown") && exit.code() == 255);
  }

  static boolean succeeded(Pod.Container container) {
    Pod.Exit exit = container.exit();
    return exit != null && !isFailure(container, exit);
  }

  static Pod.@Nullable Exit lastFailure(Pod.Container container) {
    Pod.Exit exit = container.exit() != null ? container.exit() : container.lastExit();
    return exit != null && isFailure(container, exit) ? exit : null;
  }

  /**
   * Returns whether an exit is a failure. A kill for memory is one even with code 0, except in an
   * init container, after which the work began.
   */
  private static boolean isFailure(Pod.Container container, Pod.Exit exit) {
    return exit.code() != 0 || (exit.ranOutOfMemory() && container.role() == Pod.Role.ORDINARY);
  }

  static PodFailure explain(Pod pod, Pod.Container container, Pod.Exit exit) {
    return explain(pod, container, exit, "");
  }

  /** Puts a remark behind the exit code. */
  static PodFailure explain(Pod pod, Pod.Container container, Pod.Exit exit, String remark) {
    String subject =
        switch (container.role()) {
              case ORDINARY -> "Container ";
              case INIT -> "Init container ";
              case NATIVE_SIDECAR -> "Sidecar container ";
            }
            + container.name()
            + " of pod "
            + pod.name();
    if (wasLost(exit)) {
      return new PodFailure(
          Blame.CLUSTER,
          Cause.NODE_LOST,
          null,
          subject + " was lost by node " + pod.node() + ", which may have restarted",
          exit.finishedAt(),
          0,
          null);
    }
    String unprepared = container.prepares() ? whyUnprepared(container, exit) : null;
    if (unprepared != null) {
      return new PodFailure(
          Blame.OWN, Cause.CONFIGURATION, null, unprepared, exit.finishedAt(), 0, null);
    }
    String code = ExitCodes.describe(exit.code());
    Cause cause = Cause.EXIT_CODE;
    String what = " ended with " + code;
    if (exit.ranOutOfMemory()) {
      cause = Cause.OUT_OF_MEMORY;
      what =
          " ran out of memory ("
              + (container.memoryLimit().isEmpty()
                  ? "it has no limit"
                  : "limit " + container.memoryLimit())
              + "), "
              + code;
    } else if (exit.couldNotStart()) {
      cause = Cause.CONFIGURATION;
      what = " could not be started, " + code;
    }
    PodFailure.Source source =
        new PodFailure.Source(
            pod.name(), container.name(), container.isRunning(), exit.startedAt(), exit.message());
    return new PodFailure(
        Blame.OWN,
        cause,
        exit.code(),
        subject + what + remark + endOfOutput(exit.message()),
        exit.finishedAt(),
        0,
        source);
  }

  /** Returns null unless our init container has found a fault of the run's image or folders. */
  private static @Nullable String whyUnprepared(Pod.Container container, Pod.Exit exit) {
    if (exit.couldNotStart()) {
      return PrepareContainer.lacksShell(exit.message())
          ? PrepareContainer.lacks(container.image(), "sh")
          : null;
    }
    return switch (exit.code()) {
      case PrepareContainer.LACKS_TOOL -> PrepareContainer.lacks(container.image(), exit.message());
      case PrepareContainer.REFUSED -> exit.message().strip();
      default -> null;
    };
  }

  /** Takes a container's own output off a message. */
  public static String withoutOutput(String message) {
    Matcher output = OUTPUT.matcher(message);
    return output.find() ? message.substring(0, output.start(1) - 2) : message;
  }

  /** Adds a container's last output to a message that ends with its exit code. */
  public static String withOutput(String message, String output) {
    return message.matches("(?s).*exit code [^:]*") ? message + endOfOutput(output) : message;
  }

  /**
   * Masks secrets in a message. Our own words, up to the first colon, stay as they are, and the
   * container's output is masked whole. Between them Kubernetes or an operator may quote the
   * program. There a secret such as "1" would only garble the text.
   */
  public static String mask(String message, List<String> secrets) {
    Matcher output = OUTPUT.matcher(message);
    int outputAt = output.find() ? output.start(1) : message.length();
    int quotedAt =
        message.contains(": ") ? Math.min(outputAt, message.indexOf(": ") + 2) : outputAt;
    List<String> distinctive =
        secrets.stream().filter(secret -> secret.strip().length() >= DISTINCTIVE_LENGTH).toList();
    return message.substring(0, quotedAt)
        + new SecretMask(distinctive).apply(message.substring(quotedAt, outputAt))
        + new SecretMask(secrets).apply(message.substring(outputAt));
  }

  /**
   * Returns the last lines of a termination message, which may be 80 lines of log. See
   * https://kubernetes.io/docs/tasks/debug/debug-application/determine-reason-pod-failure/
   */
  static String endOfOutput(String output) {
    List<String> lines = output.strip().lines().toList();
    int from = lines.size();
    for (int room = 1000;
        from > 0 && (room >= lines.get(from - 1).length() || from == lines.size());
        from--) {
      room -= lines.get(from - 1).length() + 1;
    }
    return lines.isEmpty() ? "" : ": " + String.join("\n", lines.subList(from, lines.size()));
  }
}
