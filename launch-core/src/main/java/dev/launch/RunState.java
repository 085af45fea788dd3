package dev.launch;

/** Where a run is in its life. The set is closed; {@link Cause} holds the detail. */
public enum RunState {
  /** Waits for a queueing system to admit it. */
  QUEUED(false),
  /** Admitted, and none of its main containers runs yet. */
  STARTING(false),
  /** A main container runs. */
  RUNNING(false),
  /** Paused until someone resumes it. */
  SUSPENDED(false),
  /** Its containers are being stopped. */
  STOPPING(false),
  /** Did its work. */
  FINISHED(true),
  /** The same spec would probably fail again. */
  FAILED(true),
  /** The cluster interrupted it and will not retry it: submitting it again is right. */
  PREEMPTED(true),
  /** Cancelled through this library, or deleted by someone. */
  STOPPED(true),
  /** Vanished while nobody could watch. */
  LOST(true);

  private final boolean isFinal;

  RunState(boolean isFinal) {
    this.isFinal = isFinal;
  }

  /** Returns whether the run has ended. A final status never changes. */
  public boolean isFinal() {
    return isFinal;
  }
}
