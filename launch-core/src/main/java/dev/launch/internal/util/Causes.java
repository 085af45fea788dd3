package dev.launch.internal.util;

import dev.launch.Cause;
import java.util.Set;

/** Groups of causes. */
public final class Causes {
  /** The causes of a run that ended because it could not start. */
  public static final Set<Cause> NEVER_STARTED =
      Set.of(
          Cause.IMAGE_PULL,
          Cause.CONFIGURATION,
          Cause.VOLUME,
          Cause.UNSCHEDULABLE,
          Cause.QUOTA,
          Cause.START_TIMEOUT);

  private Causes() {}
}
