package dev.launch;

/**
 * Hears of runs' statuses. Yours to implement.
 *
 * <p>For one run, calls come one at a time and in order, with the final status once and last. Calls
 * for different runs may overlap. A listener may block, throw (which is logged) or call the runner.
 * One that falls far behind misses intermediate statuses, never the latest.
 */
@FunctionalInterface
public interface RunListener {
  void onStatus(SubmittedRun run, RunStatus status);
}
