package dev.launch.internal.item;

import static org.assertj.core.api.Assertions.assertThat;

import dev.launch.Cause;
import dev.launch.CleanUp;
import dev.launch.LaunchException;
import dev.launch.PodSummary;
import dev.launch.RunSpec;
import dev.launch.RunState;
import dev.launch.RunStatus;
import dev.launch.agent.ItemGroup;
import dev.launch.agent.ItemState;
import dev.launch.agent.Placement;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.yaml.snakeyaml.Yaml;

class ItemRulesTest {
  static final ItemRules RULES =
      new ItemRules(
          1,
          failures -> 10_000L * failures,
          Duration.ofMinutes(5),
          Duration.ofSeconds(1),
          Duration.ofSeconds(30));
  private static final Event.Pause PAUSE = new Event.Pause("down", Duration.ofSeconds(7));

  private ItemRules.Step step;

  static List<Map<String, Object>> cases() throws IOException {
    return new Yaml().load(Files.readString(Path.of("src/test/resources/item-rules.yaml")));
  }

  @ParameterizedTest
  @MethodSource("cases")
  void eachCaseHolds(Map<String, Object> row) {
    RunSpec.Builder spec = RunSpec.builder().id("x").image("i");
    if (row.containsKey("cleanUp")) {
      spec.cleanUp(CleanUp.valueOf((String) row.get("cleanUp")));
    }
    Placement placement =
        row.containsKey("runners") ? Placement.defaults().runners("a", "b") : Placement.defaults();
    step = new ItemRules.Step(Item.of(spec.build(), placement, ""), Effect.NOTHING);

    ((List<?>) row.get("events")).forEach(event -> give((String) event));

    Item item = step.item();
    assertThat(
            "%s %s %s %d %s"
                .formatted(
                    item.phase(),
                    item.state(),
                    item.sent(),
                    item.progress().attempt(),
                    shown(step.effect())))
        .isEqualTo(row.get("gives"));
  }

  private static String shown(Effect effect) {
    if (effect instanceof Effect.Release release) {
      return "Release "
          + release.delay().toSeconds()
          + (release.deletion() == null
              ? ""
              : " delete after " + release.deletion().delay().toSeconds());
    }
    return effect.getClass().getSimpleName()
        + (effect instanceof Effect.Submit submit ? submit.isFirst() ? " first" : " again" : "");
  }

  private void apply(Event event) {
    Item item = event instanceof Event.Claimed ? step.item().with(ItemState.RUNNING) : step.item();
    step = RULES.apply(item, event, 1000);
  }

  private void end(RunStatus status) {
    apply(new Event.Found("fake:x", Map.of(), status, null));
    apply(new Event.Collected(status, null, false));
  }

  private void neverStart(Cause cause, String message) {
    end(RunStatus.builder(RunState.FAILED).cause(cause).message(message).build());
  }

  private void give(String event) {
    String last = event.substring(event.lastIndexOf(' ') + 1);
    Supplier<RunStatus> status = () -> RunStatus.of(RunState.valueOf(last));
    Supplier<RunStatus> ended = () -> step.item().progress().lastStatus().orElseThrow();
    ItemGroup.State going = ItemGroup.State.RUNNING;
    switch (event.split(" ", -1)[0]) {
      case "claim", "reclaim" ->
          apply(
              new Event.Claimed(
                  false, event.contains(" in ") ? ItemGroup.State.valueOf(last) : going, null));
      case "claimWhilePaused" -> apply(new Event.Claimed(false, going, PAUSE));
      case "takeOver" -> apply(new Event.Claimed(true, going, null));
      case "answered" -> apply(new Event.Answered("b"));
      case "stored" -> apply(new Event.Stored());
      case "found" -> apply(new Event.Found("fake:x", Map.of(), status.get(), null));
      case "notFound" -> apply(new Event.NotFound(going));
      case "refused", "refusedWithNoRun" ->
          apply(
              new Event.Refused(
                  new LaunchException(LaunchException.Reason.valueOf(last), "no"),
                  event.contains("NoRun"),
                  null));
      case "runnerDown" -> apply(new Event.Refused(new IllegalStateException(), false, PAUSE));
      case "status" -> apply(new Event.StatusChanged(status.get()));
      case "collected" -> apply(new Event.Collected(status.get(), null, false));
      case "ends" -> end(status.get());
      case "endsOnLostNode" ->
          end(
              RunStatus.builder(RunState.PREEMPTED)
                  .pods(List.of(PodSummary.builder("p", "Running").running(true).build()))
                  .build());
      case "overQuota" -> neverStart(Cause.QUOTA, "exceeded quota");
      case "clusterFull" ->
          neverStart(
              Cause.UNSCHEDULABLE,
              "0/2 nodes are available: 2 Insufficient cpu. preemption: 0/2 nodes are available: 2 No preemption victims found for incoming pod.");
      case "fitsNoNode" ->
          neverStart(
              Cause.UNSCHEDULABLE,
              "0/2 nodes are available: 2 Insufficient cpu. preemption: 0/2 nodes are available: 2 Preemption is not helpful for scheduling.");
      case "matchesNoNode" ->
          neverStart(
              Cause.UNSCHEDULABLE,
              "0/2 nodes are available: 2 node(s) didn't match Pod's node affinity/selector.");
      case "checked" -> apply(new Event.Checked(null, null, ""));
      case "checkFailed" -> apply(new Event.Checked(null, new IOException("no model"), ""));
      case "decided" ->
          apply(new Event.Decided(ended.get(), ItemState.valueOf(last), false, null, ""));
      case "renewsBudget" ->
          apply(new Event.Decided(ended.get(), ItemState.WAITING, true, null, ""));
      case "stop" -> apply(new Event.StopRequested(StopRequest.of(null, "", Cause.CANCELLED)));
      case "closing" -> apply(new Event.Closing());
      default -> throw new IllegalArgumentException(event);
    }
  }
}
