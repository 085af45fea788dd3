package dev.launch.agent;

import static dev.launch.support.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.launch.RunSpec;
import dev.launch.RunState;
import dev.launch.Runner;
import dev.launch.internal.spec.SpecWarnings;
import dev.launch.support.Eventually;
import dev.launch.sweep.Sweep;
import dev.launch.sweep.SweepSpec;
import dev.launch.sweep.Trial;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a queue takes, and what it makes of a trial's output. */
class QueuedInputTest extends AgentFixture {
  @ParameterizedTest
  @ValueSource(
      strings = {
        "kind: !!str Secret\nstringData: {a: b}",
        "kind: >-\n  Secret\nstringData: {a: b}",
        "{\"kind\": \"Secr\\u0065t\", \"data\": {}}",
        "x: &k Secret\nkind: *k",
        "kind: Job\n---\n? kind\n: Secret",
        "kind: Secret\ndata: {a: Yg==}\nkind: ConfigMap\ndata: {}",
        "kind: ${k}\nstringData: {a: b}",
        "kind: List\nitems: [{kind: Secret, data: {a: Yg==}}]",
        "kind: SecretList\nitems: [{data: {a: Yg==}}]",
        "kind: Workflow\nspec: {resource: {manifest: 'kind: Secret'}}",
        "kind: 'Secret\nstringData: {a: b}"
      })
  void aSecretIsRefusedHoweverItIsWritten(String manifest) {
    assertThatThrownBy(() -> queue.enqueue(RunSpec.builder().manifest(manifest).build()))
        .hasMessageContaining("no secret values");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "# needs a kind: Secret beside it\nkind: Job",
        "kind: Job # not kind: Secret",
        "kind: Job\nspec: {ref: {kind: Secret, name: hub}}",
        "kind: Job\nspec: {args: ['echo kind: Secret']}",
        "kind: [unclosed"
      })
  void aMentionOfASecretIsNone(String manifest) {
    assertThat(queue.enqueue(RunSpec.builder().manifest(manifest).build()).spec().manifest())
        .contains(manifest);
  }

  private Trial trialOf(Runner own) throws Exception {
    start(settings -> settings.runner(own));
    Sweep sweep = sweeps(1).start(grid("s", 1).build());
    sweep.await(Eventually.PATIENCE);
    return sweep.trials().get(0);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "\r 50%|#####     | 5/10 [00:01<00:01]launch-objective: 0.25",
        "[rank0]:launch-objective: 0.25",
        "[default0]: launch-objective:0.25\r",
        "\u001B[32mlaunch-objective: 0.25\u001B[0m",
        "launch-objective: 0.25\r100%|##########| 10/10",
        "2026-01-01 INFO launch-objective: 2.5e-1"
      })
  void anObjectiveIsFoundBehindOtherText(String line) throws Exception {
    runner.onSubmit(
        run ->
            run.log("launch-objective: 0.9", line, "    print(\"launch-objective:\", loss)")
                .become(RunState.FINISHED));

    Trial trial = trialOf(runner);

    assertThat(trial.objective()).hasValue(0.25);
    assertThat(trial.item().warnings()).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"[rank0]: launch-objective: nan", "launch-objective: tensor(0.2)"})
  void anEarlierObjectiveDoesNotStandInForABrokenOne(String line) throws Exception {
    runner.onSubmit(run -> run.log("launch-objective: 0.9", line).become(RunState.FINISHED));

    Trial trial = trialOf(runner);

    assertThat(trial.objective()).isEmpty();
    assertThat(trial.item().warnings()).hasSize(1);
  }

  @Test
  void aPlaceholderThatNothingFillsGetsAWarning() {
    RunSpec template = RunSpec.builder().image("i").args("--out=/ckpt/${lr}", "${HOME}").build();
    sweeps(1)
        .start(SweepSpec.builder("s", template, earlier -> Optional.of(Map.of("lr", 0.1))).build());

    eventually(() -> assertThat(queue.item("s/trial-0")).isPresent());

    assertThat(item("s/trial-0").warnings())
        .singleElement()
        .asString()
        .contains("${lr} stays as it is");
  }

  @Test
  void aCommandThatWasNotSplitGetsAWarning() {
    assertThat(SpecWarnings.of(RunSpec.builder().command("sh t.sh").build()))
        .singleElement()
        .asString()
        .contains("each word by itself");
    assertThat(SpecWarnings.of(RunSpec.builder().command("sh", "-c", "sh t.sh").build())).isEmpty();
  }
}
