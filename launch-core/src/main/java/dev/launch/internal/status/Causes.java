package dev.launch.internal.status;

import dev.launch.Cause;
import dev.launch.RunStatus;
import java.util.Set;
import java.util.regex.Pattern;

/** Groups of causes. */
public final class Causes {
  /** The causes of a run that ended because it could not start. */
  private static final Set<Cause> NEVER_STARTED =
      Set.of(
          Cause.IMAGE_PULL,
          Cause.CONFIGURATION,
          Cause.VOLUME,
          Cause.UNSCHEDULABLE,
          Cause.QUOTA,
          Cause.START_TIMEOUT);

  /** What the kubelet and registries say of an image that does not exist. */
  public static final Pattern NO_SUCH_IMAGE =
      Pattern.compile(
          "InvalidImageName|ErrImageNeverPull|code = NotFound|: not found|manifest unknown|name unknown|repository does not exist");

  private Causes() {}

  public static boolean neverStarted(RunStatus status) {
    return status.cause().filter(NEVER_STARTED::contains).isPresent();
  }
}
