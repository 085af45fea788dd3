package dev.launch;

/**
 * What becomes of an ended run's objects and logs. Deleting takes a runner that is open and follows
 * the run. Later releases may add policies.
 */
public enum CleanUp {
  /** Kept until {@link SubmittedRun#delete()}. */
  KEEP,
  /** Deleted if it finished; otherwise kept until {@link SubmittedRun#delete()}. */
  DELETE_ON_SUCCESS,
  /** Deleted however it ended. */
  DELETE_ALWAYS
}
