package dev.launch.k8s;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import com.google.gson.JsonPrimitive;
import dev.launch.Cause;
import dev.launch.RunSpec;
import dev.launch.RunState;
import dev.launch.RunStatus;
import dev.launch.Runner;
import dev.launch.SubmittedRun;
import dev.launch.agent.Agent;
import dev.launch.agent.LogStore;
import dev.launch.agent.QueueItem;
import dev.launch.agent.RunQueue;
import dev.launch.sweep.SearchSpace;
import dev.launch.sweep.SearchStrategy;
import dev.launch.sweep.Sweep;
import dev.launch.sweep.SweepSpec;
import dev.launch.sweep.Sweeps;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What becomes of a secret value that a program prints. */
class SecretOutputTest extends ClusterFixture {
  private static final String TOKEN = "hf_s3cr3tT0kenValue";
  private static final String PROGRAM =
      """
      echo "launch-report: {'loss': 1, 'url': 'https://$TOKEN@hub', 'user': '$USER_NAME'}"
      echo "RuntimeError: CUDA error: uncorrectable ECC error encountered, with $TOKEN"
      exit 1
      """;

  private final RunQueue queue = RunQueue.inMemory();
  private LogStore logs;

  @BeforeEach
  void createSecret(@TempDir Path folder) {
    logs = LogStore.directory(folder);
    create(
        "{apiVersion: v1, kind: Secret, metadata: {name: hub}, stringData: {token: %s, user: research-team}}"
            .formatted(TOKEN));
  }

  private Sweep runAsTrial(Runner runner) throws Exception {
    closing(Agent.builder(queue).runner(runner).keepLogs(logs).start());
    RunSpec template =
        script(PROGRAM)
            .envFromSecret("TOKEN", "hub", "token")
            .env("USER_NAME", "research-team")
            .build();
    Sweep sweep =
        closing(Sweeps.builder(queue).build())
            .start(
                SweepSpec.builder(
                        "s",
                        template,
                        SearchStrategy.grid(SearchSpace.builder().choice("n", 1).build()))
                    .build());
    sweep.await(PATIENCE);
    return sweep;
  }

  private List<String> allThatIsShown(Sweep sweep) {
    QueueItem item = sweep.trials().get(0).item();
    return List.of(
        jobs().toString(),
        pods().toString(),
        item.toJson(),
        item.failure().orElseThrow().logTail(),
        queue.metrics(item.id()).outputs().toString(),
        sweep.toHtml(),
        sweep.toCsv());
  }

  @Test
  void aValueOfASecretThatTheRunRefersToIsMaskedEverywhere() throws Exception {
    Sweep sweep = runAsTrial(runner());

    assertThat(allThatIsShown(sweep)).noneMatch(text -> text.contains(TOKEN));
    assertThat(texts(logs.read("s/trial-0", 1)))
        .hasSize(2)
        .allMatch(line -> line.contains("<redacted>") && !line.contains(TOKEN));
    assertThat(queue.metrics("s/trial-0").outputs())
        .isEqualTo(Map.of("url", "https://<redacted>@hub", "user", "research-team"));
    assertThat(sweep.trials().get(0).item().attempts().get(0).diagnosis().orElseThrow().toString())
        .contains("ECC error encountered, with <redacted>");
  }

  @Test
  void ifTheSecretCannotBeReadTheOutputIsLeftOutAndTheKindOfFailureStays() throws Exception {
    JsonObject role = documentedRole();
    role.getAsJsonArray("rules")
        .forEach(
            rule ->
                rule.getAsJsonObject()
                    .getAsJsonArray("resources")
                    .remove(new JsonPrimitive("secrets")));
    role.getAsJsonArray("rules")
        .asList()
        .removeIf(rule -> rule.getAsJsonObject().getAsJsonArray("resources").isEmpty());

    Sweep sweep =
        runAsTrial(closing(KubernetesRunner.builder().kubeconfig(kubeconfigWith(role)).build()));

    QueueItem item = sweep.trials().get(0).item();
    assertThat(allThatIsShown(sweep)).noneMatch(text -> text.contains(TOKEN));
    assertThat(queue.metrics(item.id()).last("loss")).hasValue(1);
    assertThat(item.attempts().get(0).diagnosis().orElseThrow().kind()).isEqualTo(Cause.HARDWARE);
    assertThat(item.warnings()).anyMatch(warning -> warning.contains("cannot be masked"));
  }

  @Test
  void aSecretEnvValueStaysOutOfThePodsStatus() throws Exception {
    RunStatus end =
        assertEnds(
            runner().submit(script(PROGRAM).secretEnv("TOKEN", TOKEN).build()),
            RunState.FAILED,
            Cause.EXIT_CODE);

    assertThat(pods().toString()).contains("terminated").doesNotContain(TOKEN);
    assertThat(end.logTail()).contains("with <redacted>");
  }

  @Test
  void aManifestsEnvFromAndVolumesCountToo() throws Exception {
    create(
        "{apiVersion: v1, kind: Secret, metadata: {name: key}, stringData: {pem: \"first-line-of-key\\nsecond-line-of-key\"}}");
    String manifest =
        """
        apiVersion: batch/v1
        kind: Job
        spec:
          template:
            spec:
              volumes: [{name: key, secret: {secretName: key}}]
              containers:
              - name: main
                envFrom: [{secretRef: {name: hub}}, {secretRef: {name: absent, optional: true}}]
                volumeMounts: [{name: key, mountPath: /key}]
        """;
    SubmittedRun run =
        runner()
            .submit(script("echo $token; cat /key/pem; echo; exit 1").manifest(manifest).build());

    assertThat(assertEnds(run, RunState.FAILED, Cause.EXIT_CODE).logTail().lines())
        .containsExactly("<redacted>", "<redacted>", "<redacted>");
    assertThat(texts(run.logs())).contains(TOKEN);
  }
}
