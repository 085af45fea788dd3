package dev.launch.internal.diagnosis;

import dev.launch.Cause;
import dev.launch.internal.logs.LogSettings;
import dev.launch.internal.logs.UserPattern;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The messages of PyTorch, NCCL, Gloo, JAX and TensorFlow that tell what went wrong. The first row
 * that is found in a line counts.
 */
public final class ErrorPatterns {
  /** What a line says of the process that printed it. */
  public enum Meaning {
    /** The fault is its own. */
    ERROR,
    /** It waited in vain for another rank. */
    TIMED_OUT,
    /** Another rank went away. */
    LOST_PEER,
    /** It looks like an error, and says nothing of the cause. */
    HARMLESS
  }

  /** One row. Only an error has a kind. */
  public record Row(Meaning meaning, @Nullable Cause kind, Pattern pattern) {}

  public static final List<Row> BUILT_IN =
      List.of(
          row(Meaning.HARMLESS, "this is not a failure|CUDA_LAUNCH_BLOCKING|TORCH_USE_CUDA_DSA"),
          row(Meaning.HARMLESS, "ChildFailedError|SignalException|closing signal SIG|death signal"),
          error(
              Cause.SHARED_MEMORY,
              "unable to allocate shared memory|unable to write to file </torch_|insufficient shared memory"),
          error(
              Cause.SHARED_MEMORY,
              "is killed by signal: Bus error|Error while creating shared memory segment|failed to extend /dev/shm"),
          error(
              Cause.GPU_MEMORY,
              "(CUDA|HIP)( error:)? out of memory|CUBLAS_STATUS_ALLOC_FAILED|Cuda failure.{0,8}out of memory"),
          error(Cause.GPU_MEMORY, "RESOURCE_EXHAUSTED: Out of memory|OOM when allocating tensor"),
          error(
              Cause.HARDWARE,
              "uncorrectable (ECC|NVLink) error|NET/IB ?:.{0,200}async fatal event|fallen off the bus"),
          error(
              Cause.OUT_OF_DISK,
              "No space left on device|Disk quota exceeded|PytorchStreamWriter failed writing file"),
          error(
              Cause.OUT_OF_MEMORY,
              "DefaultCPUAllocator: (can't allocate|not enough) memory|^[\\w.]{0,60}(?<!OutOf)MemoryError\\b|std::bad_alloc"),
          error(Cause.KILLED, "is killed by signal: |Segmentation fault"),
          error(
              Cause.PROGRAM_ERROR,
              "CUDA error: (device-side assert|an illegal memory access|unspecified launch failure)"),
          error(
              Cause.PROGRAM_ERROR,
              "Multiple Ranks are using the same GPU|Duplicate GPU detected|no socket interface found|can't open file '"),
          error(Cause.NETWORK, "NET/IB ?: Got completion (from peer|with error)"),
          error(Cause.UNRESPONSIVE, "watchdog got stuck for"),
          row(
              Meaning.TIMED_OUT,
              "Watchdog caught collective operation timeout|Timed out waiting \\d+ms for|failed to pass monitoredBarrier"),
          row(
              Meaning.TIMED_OUT,
              "client socket has timed out|waiting for clients\\. \\d+/\\d+|wait timeout after \\d+ms|heartbeat timeout"),
          row(
              Meaning.LOST_PEER,
              "dump signal|taking the entire process down|NCCL communicator was aborted|JAX distributed service detected fatal errors"),
          row(
              Meaning.LOST_PEER,
              "Connection closed by (remote )?peer|remote process exited|Failed to recv, got 0 bytes|Rendezvous(Connection|Closed|Timeout)Error"),
          row(
              Meaning.LOST_PEER,
              "(?i:gloo|c10d|TCPStore|NCCL|Dist\\w+Error).{0,300}(Connection reset by peer|Broken pipe|Connection refused|Socket closed|Socket unexpectedly closed)"));

  private final List<Row> own = new ArrayList<>();

  /** Puts the spec's own patterns first. */
  public ErrorPatterns(LogSettings settings) {
    settings.errorPatterns().forEach((regex, kind) -> own.add(error(Cause.of(kind), regex)));
  }

  private static Row error(Cause kind, String regex) {
    return new Row(Meaning.ERROR, kind, Pattern.compile(regex));
  }

  private static Row row(Meaning meaning, String regex) {
    return new Row(meaning, null, Pattern.compile(regex));
  }

  @Nullable Row find(String line) {
    for (Row row : own) {
      if (UserPattern.finds(row.pattern(), line, false)) {
        return row;
      }
    }
    for (Row row : BUILT_IN) {
      if (row.pattern().matcher(line).find()) {
        return row;
      }
    }
    return null;
  }
}
