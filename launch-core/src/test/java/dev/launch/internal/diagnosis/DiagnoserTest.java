package dev.launch.internal.diagnosis;

import static org.assertj.core.api.Assertions.assertThat;

import dev.launch.Cause;
import dev.launch.RunState;
import dev.launch.RunStatus;
import dev.launch.internal.format.StatusJson;
import dev.launch.internal.logs.LogSettings;
import dev.launch.internal.logs.SecretMask;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Messages that take a GPU, as their sources spell them, and cases in which nothing may be said.
 */
class DiagnoserTest {
  private static final String VICTIM =
      "1|[rank0]:[E] Watchdog caught collective operation timeout: WorkNCCL(SeqNum=9) ran for 600 milliseconds";

  private static String raised(String... lines) {
    return Stream.concat(
            Stream.of(
                "Traceback (most recent call last):",
                "  File \"train.py\", line 3",
                "    step()  # CUDA out of memory"),
            Stream.of(lines))
        .map(line -> "[rank1]: " + line)
        .collect(Collectors.joining("\n"));
  }

  /** Each pod is its own exit code, or nothing if it was stopped, and then its log. */
  static Stream<Arguments> cases() {
    return Stream.of(
        Arguments.of(
            "GPU_MEMORY 1",
            List.of(
                VICTIM,
                "1|"
                    + raised(
                        "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2 GiB"))),
        Arguments.of(
            "GPU_MEMORY 1",
            List.of(
                "1|F JAX distributed service detected fatal errors",
                "1|jaxlib._jax.XlaRuntimeError: RESOURCE_EXHAUSTED: Out of memory while trying to allocate 9 bytes")),
        Arguments.of(
            "HARDWARE 1",
            List.of(
                "1|" + raised("KeyError: 3"),
                "|"
                    + raised(
                        "RuntimeError: CUDA error: uncorrectable ECC error encountered",
                        "For debugging consider passing CUDA_LAUNCH_BLOCKING=1"))),
        Arguments.of(
            "HARDWARE 1",
            List.of(
                VICTIM,
                "1|host:1:2 NCCL WARN NET/IB : mlx5_0:1 async fatal event on QP\n"
                    + raised(
                        "torch.distributed.DistBackendError: NCCL error: remote process exited or there was a network error"))),
        Arguments.of(
            "NETWORK 1",
            List.of(
                VICTIM,
                "1|"
                    + raised(
                        "torch.distributed.DistBackendError: NCCL error in: NCCLUtils.cpp",
                        "ncclSystemError: System call failed",
                        "Last error:",
                        "NET/IB: Got completion from peer 10.0.0.2 with status=12"))),
        Arguments.of(
            "PROGRAM_ERROR 0",
            List.of(
                "1|CUDA out of memory, retrying with half the batch\n" + raised("KeyError: 3"))),
        Arguments.of(
            "UNRESPONSIVE 1",
            List.of(
                VICTIM,
                "|ran out of memory trying to allocate 2 GiB; this is not a failure\nstep 4",
                VICTIM)),
        Arguments.of("KILLED 1", List.of(VICTIM, "137|step 4", "|step 4")),
        Arguments.of("", List.of(VICTIM, "|step 4", "|step 4")),
        Arguments.of("", List.of(VICTIM, VICTIM)),
        Arguments.of(
            "",
            List.of(
                "1|"
                    + raised(
                        "RuntimeError: Connection closed by peer [10.0.0.2]:1",
                        "The above exception was the direct cause of the following exception:")
                    + "\n"
                    + raised("RuntimeError: training failed"))),
        Arguments.of("", List.of("3|ValueError: no cache\nstep 1\nstep 2\nboom")),
        Arguments.of("", List.of("3|boom", "|ValueError: no cache")));
  }

  @ParameterizedTest
  @MethodSource("cases")
  void blamesTheRightPodOrNone(String expected, List<String> pods) {
    List<Suspect> suspects = new ArrayList<>();
    for (String pod : pods) {
      String[] parts = pod.split("\\|", 2);
      PodLog log = new PodLog(new ErrorPatterns(LogSettings.NONE));
      parts[1].lines().forEach(line -> log.accept(line, Instant.EPOCH));
      suspects.add(
          new Suspect(
              "" + suspects.size(),
              null,
              log,
              parts[0].isEmpty() ? null : Integer.valueOf(parts[0]),
              false));
    }
    RunStatus status =
        Diagnoser.explain(
            RunStatus.builder(RunState.FAILED).cause(Cause.EXIT_CODE).build(),
            "",
            suspects,
            new SecretMask(List.of()));

    assertThat(status.diagnosis().map(found -> found.kind() + " " + found.pod()).orElse(""))
        .isEqualTo(expected);
    assertThat(status.cause()).contains(Cause.EXIT_CODE);
    assertThat(StatusJson.read(StatusJson.write(status))).isEqualTo(status);
  }
}
