package dev.launch.k8s;

import static dev.launch.support.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.launch.Cause;
import dev.launch.RunSpec;
import dev.launch.RunState;
import dev.launch.SubmittedRun;
import java.time.Duration;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.api.Test;

/** Pulls from a registry that a pod plays on the node's loopback address. */
class ImagePullTest extends ClusterFixture {
  /** Answers every request with one status, and none once there is a file {@code /tmp/hang}. */
  private SubmittedRun startRegistry(int port, String status) {
    String answer =
        "[ ! -e /tmp/hang ] || { touch /tmp/pulling; sleep 600; }; printf 'HTTP/1.1 %s\\r\\nContent-Length: 0\\r\\nConnection: close\\r\\n\\r\\n'; sleep 1"
            .formatted(status);
    SubmittedRun registry =
        runner()
            .submit(
                script("echo up; exec nc -ll -p " + port + " -e sh /answer/sh")
                    .file("/answer/sh", answer)
                    .manifest(
                        "{apiVersion: batch/v1, kind: Job, spec: {template: {spec: {hostNetwork: true}}}}")
                    .build());
    eventually(() -> assertThat(texts(registry.logs())).contains("up"));
    return registry;
  }

  private static RunSpec pulledFrom(int port) {
    return script("true").image("127.0.0.1:" + port + "/team/train:v1").build();
  }

  @Test
  void anImageThatDoesNotExistGetsOnlyAShortGracePeriod() throws Exception {
    startRegistry(28404, "404 Not Found");

    assertThat(
            assertEnds(runner().submit(pulledFrom(28404)), RunState.FAILED, Cause.IMAGE_PULL)
                .message())
        .contains("of 10 s", "not found");
  }

  @Test
  void aPullThatIsUnderWayOutlastsTheGracePeriodOfAnEarlierError() {
    SubmittedRun registry = startRegistry(28503, "503 Service Unavailable");
    String pod = registry.status().pods().get(0).name();
    SubmittedRun run =
        closing(builder().startGracePeriod(Duration.ofSeconds(22)).build())
            .submit(pulledFrom(28503));
    eventually(() -> assertThat(run.status().cause()).contains(Cause.IMAGE_PULL));

    registry.exec(pod, "touch", "/tmp/hang");

    assertThatThrownBy(() -> run.await(Duration.ofSeconds(27)))
        .isInstanceOf(TimeoutException.class);
    assertThat(registry.exec(pod, "ls", "/tmp/pulling").exitCode()).isZero();
  }
}
