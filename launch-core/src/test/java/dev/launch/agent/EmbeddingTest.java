package dev.launch.agent;

import static dev.launch.support.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import dev.launch.RunSpec;
import dev.launch.RunState;
import dev.launch.RunStatus;
import dev.launch.support.Eventually;
import dev.launch.sweep.Sweep;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;

/** What a program with tables of its own uses, here with the queue in memory. */
class EmbeddingTest extends AgentFixture {
  @Test
  void manySpecsAreAddedTogetherOrNotAtAll() {
    RunSpec otherA = spec("a").toBuilder().image("other").build();
    assertThat(queue.enqueueAll(List.of(spec("b"), spec("a"), spec("b")), Placement.defaults()))
        .map(QueueItem::id)
        .containsExactly("b", "a", "b");

    assertThatThrownBy(() -> queue.enqueueAll(List.of(spec("c"), otherA), Placement.defaults()))
        .hasMessageContaining("'a'");
    assertThatThrownBy(
            () ->
                queue.enqueueAll(
                    List.of(spec("c"), spec("c").toBuilder().args("1").build()),
                    Placement.defaults()))
        .hasMessageContaining("'c'");
    assertThat(queue.items(ItemQuery.all())).map(QueueItem::id).containsExactly("b", "a");
  }

  @Test
  void eachEndGoesToOneHandlerOfEachNameEvenIfNoneWasUp() {
    List<String> heard = new CopyOnWriteArrayList<>();
    queue.cancel(queue.enqueue(spec("before")).id());
    queue
        .onEnded(
            "billing", (connection, item) -> heard.add("billing " + item.id() + " " + item.state()))
        .close();
    closing(
        queue.onEnded(
            "mail", (connection, item) -> heard.add("mail " + item.id() + " " + item.state())));
    queue.cancel(queue.enqueue(spec("x")).id());
    runner.onSubmit(run -> run.become(RunState.FINISHED));
    queue.retry("x");
    start(settings -> settings);
    eventually(() -> assertThat(queue.delete("x")).isTrue());

    for (int replica = 0; replica < 3; replica++) {
      closing(
          queue.onEnded(
              "billing",
              (connection, item) -> heard.add("billing " + item.id() + " " + item.state())));
    }

    eventually(
        () ->
            assertThat(heard)
                .containsExactlyInAnyOrder(
                    "billing x STOPPED",
                    "billing x FINISHED",
                    "mail x STOPPED",
                    "mail x FINISHED"));
  }

  @Test
  void aHandlerThatThrowsIsUndoneCalledAgainAndHoldsUpNoOtherEnd() {
    List<String> calls = new CopyOnWriteArrayList<>();
    closing(
        queue.onEnded(
            "steps",
            (connection, item) -> {
              calls.add(item.id());
              queue.enqueue(connection, spec("after-" + item.id() + "-" + calls.size()));
              if (calls.size() == 1) {
                throw new IOException("not now");
              }
            }));
    queue.enqueueAll(List.of(spec("a"), spec("b")), Placement.defaults());
    queue.cancel("a");
    queue.cancel("b");

    eventually(() -> assertThat(queue.items(ItemQuery.all().notEnded())).hasSize(2));
    assertThat(calls).containsExactlyInAnyOrder("a", "a", "b").startsWith("a");
    assertThat(queue.item("after-a-1")).isEmpty();
  }

  @Test
  void aRemovedHandlersEndsAreForgotten() {
    List<String> heard = new CopyOnWriteArrayList<>();
    queue.onEnded("old", (connection, item) -> {}).close();
    queue.cancel(queue.enqueue(spec("a")).id());
    queue.removeEndHandler("old");
    closing(queue.onEnded("old", (connection, item) -> heard.add(item.id())));
    queue.cancel(queue.enqueue(spec("b")).id());

    eventually(() -> assertThat(heard).containsExactly("b"));
  }

  @Test
  void itemsAndSweepsComplete() {
    CompletableFuture<QueueItem> item = queue.enqueue(spec("x")).completion();
    Sweep sweep = sweeps(1).start(grid("s", 2).build());
    CompletableFuture<Sweep.State> opened = sweeps(1).open("s").orElseThrow().completion();
    assertThat(List.of(item, opened, sweep.completion())).noneMatch(CompletableFuture::isDone);
    runner.onSubmit(run -> run.log("launch-objective: 1").become(RunState.FINISHED));
    start(settings -> settings);

    assertThat(item)
        .succeedsWithin(Eventually.PATIENCE)
        .returns(ItemState.FINISHED, QueueItem::state);
    assertThat(List.of(opened, sweep.completion()))
        .allSatisfy(
            end ->
                assertThat(end)
                    .succeedsWithin(Eventually.PATIENCE)
                    .isEqualTo(Sweep.State.FINISHED));
    assertThat(item("x").completion()).isDone();
  }

  @Test
  void anItemIsBuiltForATestAndWrittenAsJson() {
    QueueItem item =
        QueueItem.builder(spec("x\"y")).attempt(PREEMPTED, 5).attempt(PREEMPTED, 9).build();
    assertThat(RetryPolicy.longTraining().decide(item, item.attempts().get(1)).renewsBudget())
        .isTrue();

    QueueItem failed =
        QueueItem.builder(spec("x\"y"))
            .attempt(RunStatus.builder(RunState.FAILED).message("boom").build())
            .state(ItemState.FAILED)
            .build();
    JsonObject json = JsonParser.parseString(failed.toJson()).getAsJsonObject();
    assertThat(json.get("id").getAsString()).isEqualTo("x\"y");
    assertThat(json.get("state").getAsString()).isEqualTo("FAILED");
    assertThat(json.getAsJsonObject("failure").get("message").getAsString()).isEqualTo("boom");
    assertThat(PREEMPTED.toJson()).contains("\"state\":\"PREEMPTED\"", "\"cause\":\"EVICTED\"");
  }

  @Test
  void aNameThatADatabaseCannotHoldIsRefusedByName() {
    for (String bad : List.of("a\0b", "x".repeat(4000))) {
      assertThatThrownBy(() -> queue.enqueue(spec("x"), Placement.defaults().queue(bad)))
          .hasMessageContaining("A queue's name");
      assertThatThrownBy(() -> queue.enqueue(spec("x"), Placement.defaults().runner(bad)))
          .hasMessageContaining("A runner's name");
      assertThatThrownBy(() -> queue.setLimit(bad, Limit.none()))
          .hasMessageContaining("A queue's name");
      assertThatThrownBy(() -> Agent.builder(queue).queues(bad))
          .hasMessageContaining("A queue's name");
      assertThatThrownBy(() -> sweeps(1).open(bad)).hasMessageContaining("A sweep's id");
      assertThatThrownBy(() -> queue.items(ItemQuery.all().label("a", bad)))
          .hasMessageContaining("A label's value");
      assertThatThrownBy(() -> queue.item(bad)).hasMessageContaining("An item's id");
    }
  }
}
