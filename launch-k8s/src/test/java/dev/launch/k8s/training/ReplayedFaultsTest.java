package dev.launch.k8s.training;

import static org.assertj.core.api.Assertions.assertThat;

import dev.launch.RunSpec;
import dev.launch.SubmittedRun;
import dev.launch.k8s.ClusterFixture;
import dev.launch.support.TrainingFault;
import java.nio.file.Files;
import java.time.Duration;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Has busybox pods print what real PyTorch printed, and end as its pods did. */
class ReplayedFaultsTest extends ClusterFixture {
  /**
   * The ranks first meet twice at rank 0, so that none ends before all have started. One that was
   * stopped says its last lines only then.
   */
  private static final String REPLAY =
      """
      log=/logs/$NODE_RANK
      trap 'sed -n "/death signal/,\\$p" $log | sed "\\$d"; exit 1' TERM
      for round in 1 2; do
        if [ $NODE_RANK = 0 ]; then
          for rank in $(seq $((PET_NNODES - 1))); do nc -l -p 90$round$rank </dev/null; done
        else
          until nc $MASTER_ADDR 90$round$NODE_RANK </dev/null 2>/dev/null; do sleep 0.3; done
        fi
      done
      sed '$d' $log | sed '/death signal/,$d'
      sleep 600 &
      [ "$(tail -1 $log)" = wait ] || sleep 1
      eval "$(tail -1 $log)"
      """;

  @ParameterizedTest
  @MethodSource("twoFaults")
  void theGuiltyRankIsNamed(TrainingFault fault) throws Exception {
    RunSpec.Builder spec =
        script(REPLAY)
            .nodes(fault.nodes())
            .memory("64Mi")
            .terminationGracePeriod(Duration.ofSeconds(10));
    for (int node = 0; node < fault.nodes(); node++) {
      spec.file("/logs/" + node, Files.readString(fault.log(node)));
    }
    SubmittedRun run = runner().submit(spec.build());

    assertThat(run.await(PATIENCE)).matches(ended -> fault.isNamedIn(ended, nameOf(run)));
  }

  /** The diagnoser's own tests read all of them. These show that the pods' logs reach it. */
  static Stream<TrainingFault> twoFaults() {
    return TrainingFault.all()
        .filter(fault -> Set.of("value-error", "memory-limit").contains(fault.name()));
  }
}
