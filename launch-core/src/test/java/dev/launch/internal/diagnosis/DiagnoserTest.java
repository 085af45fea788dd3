package dev.launch.internal.diagnosis;

import static org.assertj.core.api.Assertions.assertThat;

import dev.launch.Cause;
import dev.launch.Diagnosis;
import dev.launch.RunState;
import dev.launch.RunStatus;
import dev.launch.internal.logs.LogSettings;
import dev.launch.internal.logs.SecretMask;
import dev.launch.internal.status.StatusJson;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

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
        Arguments.of("UNRESPONSIVE 0", List.of(VICTIM, "|step 4", "|step 4")),
        Arguments.of("UNRESPONSIVE 0", List.of(VICTIM, VICTIM)),
        Arguments.of(
            "UNRESPONSIVE 1",
            List.of(
                VICTIM,
                "1|[rank1]:[E] Observed flight recorder dump signal from another rank via TCPStore.\n[rank1]:[W] TCPStore: Broken pipe",
                VICTIM)),
        Arguments.of(
            "PROGRAM_ERROR 1",
            List.of(
                "|step 4",
                "0|Traceback (most recent call last):\n  File \"train.py\", line 3\nKeyError: 3")),
        Arguments.of(
            "HARDWARE 0",
            List.of(
                "1|"
                    + raised(
                        "torch.distributed.DistBackendError: NCCL error in: NCCLUtils.cpp",
                        "Last error:",
                        "communicator encountered a fatal error (ncclIbQpFatal)"))),
        Arguments.of(
            "NETWORK 0",
            List.of(
                "1|h:1:2 [0] NCCL WARN NET/OFI Request 0x7f completed with error. RC: 103\n"
                    + raised(
                        "torch.distributed.DistBackendError: NCCL error: unhandled system error"))),
        Arguments.of(
            "NETWORK 0",
            List.of(
                "1|"
                    + raised(
                        "DistBackendError: NCCL error: remote process exited or there was a network error",
                        "ncclRemoteError: A call failed",
                        "Last error:",
                        "NET/IB: Got completion from peer 10.0.0.2 with status=12"))),
        Arguments.of(
            "PROGRAM_ERROR 0",
            List.of(
                "1|WARNING: Retrying after Connection timed out\nException in thread Thread-1:\n"
                    + raised("KeyError: 3"))),
        Arguments.of(
            "NETWORK 0",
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

  private static Diagnosis diagnose(Cause cause, String... logs) {
    List<Suspect> suspects = new ArrayList<>();
    for (String text : logs) {
      PodLog log = new PodLog(new ErrorPatterns(LogSettings.NONE));
      Stream.of(text.split("\n", -1))
          .forEach(line -> log.accept(PodLog.shorten(line), Instant.EPOCH));
      suspects.add(new Suspect("" + suspects.size(), null, log, 1, false));
    }
    RunStatus status =
        Diagnoser.explain(
            RunStatus.builder(RunState.FAILED).cause(cause).build(), "", suspects, text -> text);
    assertThat(StatusJson.read(StatusJson.write(status))).isEqualTo(status);
    return status.diagnosis().orElseThrow();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"train.py: error: unrecognized arguments: --epochz 3", "The data set is empty"})
  void aScriptsLastLineIsFoundUnderALauncher(String why) {
    String ofOneProcess =
        """
        Traceback (most recent call last):
          File "/venv/lib/python3.12/site-packages/accelerate/commands/launch.py", line 9, in simple_launcher
        subprocess.CalledProcessError: Command '['/venv/bin/python', 'train.py']' returned non-zero exit status 2.
        """;
    String ofSeveral =
        """
        W0302 10:15:07.101000 1 torch/distributed/elastic/multiprocessing/api.py:897] Sending process 9 closing signal SIGTERM
        E0302 10:15:07.912000 1 torch/distributed/elastic/multiprocessing/api.py:869] failed (exitcode: 2) local_rank: 0 (pid: 8)
        Root Cause (first observed failure):
          exitcode  : 2 (pid: 8)
        """;

    assertThat(List.of(ofOneProcess, ofSeveral))
        .allSatisfy(
            end -> assertThat(diagnose(Cause.EXIT_CODE, why + "\n" + end).line()).startsWith(why));
  }

  @Test
  void aBareAssertHasTheUsersFileAndLine() {
    String log =
        """
        Traceback (most recent call last):
          File "/app/train.py", line 9, in <module>
          File "/app/data.py", line 4, in load
          File "/venv/lib/python3.12/site-packages/datasets/load.py", line 77, in check
        AssertionError
        """;

    assertThat(diagnose(Cause.EXIT_CODE, log).line())
        .isEqualTo("AssertionError at /app/data.py, line 4, in load");
  }

  @Test
  void anErrorBehindALongBarIsFound() {
    String bar = "\r 42%|####  | 420/1000 [01:10<01:36,  6.00it/s]".repeat(20_000);

    assertThat(
            diagnose(
                    Cause.EXIT_CODE,
                    bar + "RuntimeError: CUDA error: uncorrectable ECC error encountered")
                .kind())
        .isEqualTo(Cause.HARDWARE);
  }

  /** Takes the calls as {@code FILE:LINE:FUNCTION}, the innermost first. */
  private static String stack(int rank, int pid, int parent, String calls) {
    return "launch-stack: rank=%d pid=%d parent=%d\nFatal Python error: Aborted\n\nThread 0x1 (most recent call first):\n  File \"/app/other.py\", line 1 in run\n\nCurrent thread 0x2 (most recent call first):\n"
            .formatted(rank, pid, parent)
        + Stream.of(calls.replace("~", "/lib/site-packages/").split(" ", -1))
            .map(call -> "  File \"%s\", line %s in %s\n".formatted((Object[]) call.split(":", -1)))
            .collect(Collectors.joining());
  }

  static Stream<Arguments> stacks() {
    String waits =
        stack(0, 7, 1, "~torch/distributed/distributed_c10d.py:9:barrier train.py:20:main");
    String onGpu = stack(0, 7, 1, "train.py:12:main") + stack(1, 8, 1, "train.py:12:main");
    return Stream.of(
        Arguments.of(
            "Rank 1 hangs at train.py, line 4, in load",
            List.of(
                waits,
                "ValueError: caught\n" + stack(1, 7, 1, "train.py:4:load train.py:11:main"))),
        Arguments.of(
            "Rank 2 hangs at train.py, line 30, in main, within save",
            List.of(onGpu, stack(2, 7, 1, "~torch/serialization.py:5:save train.py:30:main"))),
        Arguments.of(
            "Rank 1 hangs at data.py, line 3, in __getitem__, waiting for its data loader",
            List.of(
                waits,
                stack(1, 7, 1, "~torch/dataloader.py:5:_try_get_data train.py:10:main")
                    + stack(1, 8, 7, "~torch/worker.py:2:_worker_loop train.py:10:main")
                    + stack(
                        1,
                        9,
                        7,
                        "data.py:3:__getitem__ ~torch/worker.py:2:_worker_loop train.py:10:main"))),
        Arguments.of(
            "Every rank that printed its stack stands at train.py, line 12, in main",
            List.of(onGpu)),
        Arguments.of(
            "Rank 0 stands at train.py, line 12, in main. Rank 1 stands at train.py, line 4, in load",
            List.of(stack(0, 7, 1, "train.py:12:main"), stack(1, 7, 1, "train.py:4:load"))));
  }

  @ParameterizedTest
  @MethodSource("stacks")
  void theRankThatIsNotWaitingHangs(String line, List<String> logs) {
    assertThat(diagnose(Cause.STALLED, logs.toArray(String[]::new)).line()).isEqualTo(line);
  }
}
