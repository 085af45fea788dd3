package dev.launch.support;

import dev.launch.Cause;
import dev.launch.RunState;
import dev.launch.RunStatus;
import java.nio.file.Path;
import java.util.stream.Stream;

/** A fault that one rank of real PyTorch runs into, and what its diagnosis must say. */
public record TrainingFault(
    String name, int nodes, int processes, int rank, Cause kind, String words) {
  public static final Path FOLDER = Path.of("../launch-core/src/test/resources/pytorch-faults");

  public static Stream<TrainingFault> all() {
    return Stream.of(
            new TrainingFault(
                "value-error", 3, 1, 1, Cause.PROGRAM_ERROR, "ValueError: batch 5 has no labels"),
            new TrainingFault(
                "wrong-shape", 2, 2, 3, Cause.PROGRAM_ERROR, "shapes cannot be multiplied"),
            new TrainingFault(
                "missing-module", 2, 1, 1, Cause.PROGRAM_ERROR, "No module named 'flash_attn'"),
            new TrainingFault("chained-error", 2, 1, 0, Cause.PROGRAM_ERROR, "cannot load shard 5"),
            new TrainingFault("bad-sample", 2, 1, 1, Cause.PROGRAM_ERROR, "KeyError: 'label'"),
            new TrainingFault(
                "caught-elsewhere", 2, 1, 1, Cause.PROGRAM_ERROR, "batch 5 has no labels"),
            new TrainingFault(
                "buried-error", 2, 1, 1, Cause.PROGRAM_ERROR, "batch 5 has no labels"),
            new TrainingFault("never-exits", 2, 1, 1, Cause.PROGRAM_ERROR, "batch 5 has no labels"),
            new TrainingFault("silent-exit", 2, 2, 2, Cause.PROGRAM_ERROR, "exitcode : 3"),
            new TrainingFault("sigkill", 2, 2, 2, Cause.KILLED, "-9"),
            new TrainingFault("segfault", 2, 1, 1, Cause.KILLED, "-11"),
            new TrainingFault("abort", 2, 1, 0, Cause.KILLED, "-6"),
            new TrainingFault("hang", 3, 1, 2, Cause.UNRESPONSIVE, "no error"),
            new TrainingFault("hang-beside-a-sibling", 2, 2, 3, Cause.UNRESPONSIVE, "no error"),
            new TrainingFault("hang-after-caught", 2, 1, 1, Cause.UNRESPONSIVE, "no error"),
            new TrainingFault("leaves-early", 2, 1, 1, Cause.UNRESPONSIVE, "no error"),
            new TrainingFault("memory-limit", 2, 1, 1, Cause.OUT_OF_MEMORY, ""),
            new TrainingFault("huge-tensor", 2, 1, 1, Cause.OUT_OF_MEMORY, "can't allocate memory"),
            new TrainingFault("shared-memory", 2, 1, 1, Cause.SHARED_MEMORY, "shared memory"),
            new TrainingFault("full-disk", 2, 1, 1, Cause.OUT_OF_DISK, "No space left on device"))
        .filter(fault -> fault.name.matches(System.getProperty("launch.only", ".*")));
  }

  /**
   * Returns the file with a node's log. Its last line is the shell command with which the pod
   * ended.
   */
  public Path log(int node) {
    return FOLDER.resolve(name + "." + node + ".txt");
  }

  /** Returns whether a failed Job's status names this fault, its pod and its rank. */
  public boolean isNamedIn(RunStatus status, String job) {
    return status.state() == RunState.FAILED
        && !status.message().contains("ChildFailedError")
        && status
            .diagnosis()
            .filter(
                found ->
                    found.pod().startsWith(job + "-" + rank / processes + "-")
                        && found.node().isPresent())
            .filter(found -> found.kind().equals(kind) && found.rank().orElse(rank) == rank)
            .filter(
                found -> found.line().contains(words) && status.message().startsWith(found.line()))
            .isPresent();
  }

  @Override
  public String toString() {
    return name;
  }
}
