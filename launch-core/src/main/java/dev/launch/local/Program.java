package dev.launch.local;

import dev.launch.Cause;
import dev.launch.RunStatus;
import java.io.InputStream;
import java.util.Optional;

/** What a local run supervises: a process tree, or a container. */
interface Program {
  /** The program could not be started. */
  final class CannotStart extends Exception {
    private static final long serialVersionUID = 1;

    final transient Cause why;

    CannotStart(Cause why, String message) {
      super(message);
      this.why = why;
    }
  }

  /** Starts it, and returns the process that carries its output and its exit code. */
  Process start() throws CannotStart, InterruptedException;

  /** Returns its output, which ends when all of it has ended. */
  default InputStream output(Process started) {
    return started.getInputStream();
  }

  /**
   * Returns a process that carries its further output, if the last one has ended though the program
   * goes on.
   */
  default Optional<Process> reattach() throws InterruptedException {
    return Optional.empty();
  }

  /** Returns its exit code, given that of the last process that carried its output. */
  default int exitCode(int ofProcess) throws InterruptedException {
    return ofProcess;
  }

  /** Sends TERM or KILL to all of it. */
  void signal(boolean kill) throws InterruptedException;

  boolean isAlive();

  /** Returns its final status, once it has ended. */
  RunStatus.Builder explain(int exitCode) throws InterruptedException;

  /** Removes what is left of it. */
  void remove() throws InterruptedException;
}
