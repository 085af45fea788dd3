package dev.launch.internal.spec;

import dev.launch.CleanUp;
import org.jspecify.annotations.Nullable;

/** What a {@link CleanUp} policy asks for. */
public final class CleanUps {
  private CleanUps() {}

  public static boolean deletes(@Nullable CleanUp policy, boolean finished) {
    return policy == CleanUp.DELETE_ALWAYS || (policy == CleanUp.DELETE_ON_SUCCESS && finished);
  }
}
