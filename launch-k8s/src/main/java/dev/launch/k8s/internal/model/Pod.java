package dev.launch.k8s.internal.model;

import dev.launch.k8s.internal.kind.Duty;
import dev.launch.k8s.internal.kind.PrepareContainer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What we keep of a pod. Times are epoch milliseconds by the cluster's clocks, and 0 for never.
 *
 * @param key ties the pod to its run
 * @param slot is the same for a pod and the pods that replace it
 * @param deletedAt when its deletion was asked for
 * @param killAt when the grace period of its deletion ends
 * @param containers init containers first, in the order of the spec
 * @param main the index of the main container
 * @param mainNamed whether the user named the main container, so that its exit decides
 * @param probed whether the kubelet kills its main container if a probe fails
 * @param gates the scheduling gates that keep it from the scheduler, with commas between
 */
public record Pod(
    String uid,
    String resourceVersion,
    String namespace,
    String name,
    String key,
    int slot,
    Duty duty,
    String node,
    long created,
    long deletedAt,
    long killAt,
    String phase,
    String reason,
    String message,
    @Nullable Condition disruption,
    @Nullable Condition unscheduled,
    long unreachableAt,
    List<Container> containers,
    int main,
    boolean mainNamed,
    boolean restarts,
    boolean sidecarsStopped,
    boolean probed,
    String gates,
    boolean mayHaveBeenGated) {

  public record Condition(String reason, String message, long at) {}

  /** One ended run of a container. */
  public record Exit(int code, String reason, String message, long startedAt, long finishedAt) {
    /**
     * The exit code may be 0 all the same, as when the shell of {@code train | tee log} outlives
     * its child.
     */
    public boolean ranOutOfMemory() {
      return reason.equals("OOMKilled");
    }

    /**
     * The kubelet invents an exit for a container that it never started or lost track of. See
     * https://github.com/kubernetes/kubernetes/blob/v1.34.3/pkg/kubelet/status/status_manager.go
     */
    public boolean isInvented() {
      return reason.equals("ContainerStatusUnknown");
    }

    public boolean couldNotStart() {
      return reason.equals("StartError") || reason.equals("ContainerCannotRun");
    }

    boolean neverRan() {
      return isInvented() || couldNotStart();
    }
  }

  public enum Role {
    INIT,
    NATIVE_SIDECAR,
    ORDINARY
  }

  /**
   * One container.
   *
   * @param runningSince 0 unless it runs
   * @param exit set if it has ended
   * @param lastExit set if it ended before, and was or will be restarted
   */
  public record Container(
      String name,
      Role role,
      String image,
      String memoryLimit,
      int restarts,
      long runningSince,
      String waitingReason,
      String waitingMessage,
      @Nullable Exit exit,
      @Nullable Exit lastExit) {

    public boolean isRunning() {
      return runningSince != 0;
    }

    public Container withLastExit(Exit last) {
      return new Container(
          name,
          role,
          image,
          memoryLimit,
          restarts,
          runningSince,
          waitingReason,
          waitingMessage,
          exit,
          last);
    }

    /** Returns whether Launch added it. See {@link PrepareContainer}. */
    public boolean prepares() {
      return role == Role.INIT && name.equals(PrepareContainer.NAME);
    }

    /** Returns whether its program has really run, which an exit alone does not show. */
    public boolean hasRun() {
      return isRunning()
          || (exit != null && !exit.neverRan())
          || (lastExit != null && !lastExit.neverRan());
    }

    public boolean hasStarted() {
      return isRunning() || exit != null || lastExit != null;
    }
  }

  public Container mainContainer() {
    return containers.get(main);
  }

  public boolean hasEnded() {
    return phase.equals("Succeeded") || phase.equals("Failed");
  }

  public boolean isMainRunning() {
    return !hasEnded() && mainContainer().isRunning();
  }

  public boolean isMainDone() {
    Exit exit = mainContainer().exit();
    return hasEnded() || (exit != null && (exit.code() == 0 || !restarts));
  }

  public boolean hasStarted() {
    return hasEnded() || mainContainer().hasStarted();
  }

  /** Returns whether a replacement needs this very name, and so must wait until this is gone. */
  public boolean hasFixedName() {
    return slot == name.hashCode();
  }

  /**
   * Returns whether this cannot be a deleted pod's last state, whose grace period the server sets
   * to 0.
   */
  public boolean mayStillRun() {
    return !hasEnded() && (deletedAt == 0 || killAt > deletedAt);
  }

  public boolean isBeingRemoved() {
    return deletedAt != 0 || disruption != null;
  }

  /**
   * Returns whether its first container has ended while others run, and no main one was named. Each
   * is then part of the work.
   */
  public boolean outlivesFirstContainer() {
    return !mainNamed && outlivesMainContainer();
  }

  public boolean outlivesMainContainer() {
    return !hasEnded()
        && isMainDone()
        && containers.stream()
            .anyMatch(container -> container.role() == Role.ORDINARY && container.isRunning());
  }

  /** Returns whether the main container's exit stands for the pod's, whatever its sidecars do. */
  public boolean mainDecides() {
    return mainNamed
        && containers.stream().filter(container -> container.role() == Role.ORDINARY).count() > 1;
  }
}
