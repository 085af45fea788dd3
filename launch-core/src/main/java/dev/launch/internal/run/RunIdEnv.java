package dev.launch.internal.run;

import dev.launch.RunSpec;

/** The variables by which a program finds its checkpoint. */
public final class RunIdEnv {
  public static final String RUN_ID = "LAUNCH_RUN_ID";
  public static final String ATTEMPT = "LAUNCH_ATTEMPT";

  private RunIdEnv() {}

  /** Adds them if the spec asks for them. Those that an agent has set stay. */
  public static RunSpec add(RunSpec spec, String id) {
    return spec.hasRunIdEnv()
        ? spec.toBuilder().env(RUN_ID, id).env(ATTEMPT, "1").env(spec.env()).build()
        : spec;
  }
}
