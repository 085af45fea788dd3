package dev.launch;

import dev.launch.internal.errors.Require;
import org.jspecify.annotations.Nullable;

/** Why a run waits, or why it ended. An open set: compare with {@code equals}. Immutable. */
public final class Cause {
  /** A container exited with a code other than 0. */
  public static final Cause EXIT_CODE = of("EXIT_CODE");

  /** A container was killed for its use of memory. */
  public static final Cause OUT_OF_MEMORY = of("OUT_OF_MEMORY");

  /** The run broke its own storage limit. */
  public static final Cause OUT_OF_DISK = of("OUT_OF_DISK");

  /** The run's time limit passed. */
  public static final Cause DEADLINE_EXCEEDED = of("DEADLINE_EXCEEDED");

  /** An image cannot be had. */
  public static final Cause IMAGE_PULL = of("IMAGE_PULL");

  /** The run cannot start as written: a missing command or Secret, or a refused pod. */
  public static final Cause CONFIGURATION = of("CONFIGURATION");

  /** A volume cannot be bound, attached or mounted. */
  public static final Cause VOLUME = of("VOLUME");

  /** No node fits. */
  public static final Cause UNSCHEDULABLE = of("UNSCHEDULABLE");

  /** A quota has no room. */
  public static final Cause QUOTA = of("QUOTA");

  /** The start timeout passed, and no better cause is known. */
  public static final Cause START_TIMEOUT = of("START_TIMEOUT");

  /** The cluster evicted a pod, as in a drain. */
  public static final Cause EVICTED = of("EVICTED");

  /** Room was made for work of higher priority. */
  public static final Cause HIGHER_PRIORITY = of("HIGHER_PRIORITY");

  /** The node was shut down, removed, or could not be reached. */
  public static final Cause NODE_LOST = of("NODE_LOST");

  /** The node ran short of a resource, or turned the pod away. */
  public static final Cause NODE_PRESSURE = of("NODE_PRESSURE");

  /** The run was cancelled through this library. */
  public static final Cause CANCELLED = of("CANCELLED");

  /** Someone else deleted the run or its pod. */
  public static final Cause DELETED = of("DELETED");

  /** The evidence is gone, or says something that Launch does not know. */
  public static final Cause UNKNOWN = of("UNKNOWN");

  /** The run printed nothing for its stall timeout. */
  public static final Cause STALLED = of("STALLED");

  /** For a {@link Diagnosis}: the program raised an error, or exited with a code of its own. */
  public static final Cause PROGRAM_ERROR = of("PROGRAM_ERROR");

  /** For a {@link Diagnosis}: a GPU had too little memory. */
  public static final Cause GPU_MEMORY = of("GPU_MEMORY");

  /** For a {@link Diagnosis}: {@code /dev/shm} was too small. */
  public static final Cause SHARED_MEMORY = of("SHARED_MEMORY");

  /** For a {@link Diagnosis}: a GPU or a network card is faulty. */
  public static final Cause HARDWARE = of("HARDWARE");

  /** For a {@link Diagnosis}: the network between the ranks failed. */
  public static final Cause NETWORK = of("NETWORK");

  /** For a {@link Diagnosis}: a signal ended a process, as in a segmentation fault. */
  public static final Cause KILLED = of("KILLED");

  /** For a {@link Diagnosis}: one rank was silent while the others gave up waiting for it. */
  public static final Cause UNRESPONSIVE = of("UNRESPONSIVE");

  private final String name;

  private Cause(String name) {
    this.name = name;
  }

  /** Returns the cause of this name, which need not be one of the constants. */
  public static Cause of(String name) {
    return new Cause(Require.text(name, "name"));
  }

  public String name() {
    return name;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Cause that && name.equals(that.name);
  }

  @Override
  public int hashCode() {
    return name.hashCode();
  }

  @Override
  public String toString() {
    return name;
  }
}
