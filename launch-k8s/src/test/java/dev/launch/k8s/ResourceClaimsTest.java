package dev.launch.k8s;

import static dev.launch.support.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.launch.Cause;
import dev.launch.LaunchException;
import dev.launch.RunSpec;
import dev.launch.RunState;
import dev.launch.Runner;
import dev.launch.agent.Agent;
import dev.launch.agent.Limit;
import dev.launch.agent.RunQueue;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** GPUs that are asked for through a ResourceClaimTemplate. */
class ResourceClaimsTest extends ClusterFixture {
  private static final String JOB =
      "{apiVersion: batch/v1, kind: Job, spec: {parallelism: 3, template: {spec: {resourceClaims: [{name: gpus, resourceClaimTemplateName: two-gpus}]}}}}";

  @Test
  void thoseOfTheManifestsOwnTemplateAreCounted() {
    String template =
        "{apiVersion: resource.k8s.io/v1, kind: ResourceClaimTemplate, metadata: {name: two-gpus}, spec: {spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu.nvidia.com, count: 2}}]}}}}";

    assertThat(runner().totalResources(script("true").manifest(JOB + "\n---\n" + template).build()))
        .isEqualTo(Map.of("nvidia.com/gpu", BigDecimal.valueOf(6)));
  }

  @Test
  void aLimitThatCannotCountThemLetsNoSuchRunStart() {
    RunQueue queue = RunQueue.inMemory();
    queue.setLimit("default", Limit.none().resource("nvidia.com/gpu", 8));
    closing(Agent.builder(queue).runner(runner()).start());

    String id = queue.enqueue(script("true").manifest(JOB).build()).id();

    eventually(
        () ->
            assertThat(queue.waitReason(id).orElseThrow().toString())
                .contains("cannot be counted"));
    assertThat(jobs()).isEmpty();
  }

  @Test
  void aMissingTemplateIsAFaultOfConfiguration() throws Exception {
    assumeTrue(admin.get("/apis/resource.k8s.io/v1").ok(), "The cluster has no ResourceClaims");
    Runner runner = closing(builder().startGracePeriod(Duration.ofSeconds(2)).build());

    assertThat(
            assertEnds(
                    runner.submit(script("true").manifest(JOB).build()),
                    RunState.FAILED,
                    Cause.CONFIGURATION)
                .message())
        .contains("two-gpus");
  }

  @Test
  void theRestrictedPolicyAllowsOnlyTheClaimsThatItWasGiven() {
    RunSpec spec = RunSpec.builder().image("i").manifest(JOB).build();

    assertThat(
            refusal(
                LaunchException.Reason.FORBIDDEN,
                () -> builder().policy(RestrictedPolicy.builder().build()).render(spec)))
        .hasMessageContaining("resourceClaimTemplateName");
    assertThat(
            builder()
                .policy(RestrictedPolicy.builder().allowClaims("two-gpus").build())
                .render(spec)
                .workload()
                .toString())
        .contains("two-gpus");
  }
}
