package dev.launch.agent;

/** Where an item of a queue is in its life. Later releases may add final states. */
public enum ItemState {
  /** Waits for an agent, or for its next attempt. */
  WAITING,
  /** An agent has taken it. */
  RUNNING,
  /** Its run finished, and passed the agent's check. */
  FINISHED,
  /** See {@link QueueItem#failure()}. */
  FAILED,
  /** Cancelled, or its run was deleted. */
  STOPPED,
  /** Its run can no longer be found. It is not run again, since it may have done its work. */
  LOST,
  /** Every attempt that it was allowed ended in a way that calls for another. */
  RETRIES_EXHAUSTED;

  public boolean isFinal() {
    return this != WAITING && this != RUNNING;
  }
}
