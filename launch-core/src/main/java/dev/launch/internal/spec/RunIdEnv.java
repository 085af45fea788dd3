package dev.launch.internal.spec;

import dev.launch.RunSpec;

/** The variables that tell a program which run it is, so that it finds its checkpoint. */
public final class RunIdEnv {
  public static final String RUN_ID = "LAUNCH_RUN_ID";
  public static final String ATTEMPT = "LAUNCH_ATTEMPT";

  /** Names the metric whose last value is a trial's objective. */
  public static final String METRIC = "LAUNCH_METRIC";

  private RunIdEnv() {}

  /** Adds them if the spec asks for them. Those that an agent has set stay. */
  public static RunSpec add(RunSpec spec, String id) {
    return spec.hasRunIdEnv()
        ? spec.toBuilder().env(RUN_ID, id).env(ATTEMPT, "1").env(spec.env()).build()
        : spec;
  }
}
