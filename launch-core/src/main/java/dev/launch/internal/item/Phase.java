package dev.launch.internal.item;

/** What is being done with an item. It is not stored: each claim starts from what is. */
public enum Phase {
  /** No agent works on it. */
  WAITING,
  /** Its runner is being chosen, and the choice stored. */
  CHOOSING,
  /** Its run is being submitted, or looked for. */
  SUBMITTING,
  RUNNING,
  /** Its run has ended, and the rest of the log is being stored. */
  COLLECTING,
  /** The user's result check or retry policy is being asked. */
  JUDGING,
  /** It gets no further attempt. Cleaning up is a stored duty of its own, which outlives it. */
  ENDED
}
