package dev.launch.agent;

import static dev.launch.support.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.launch.PodSummary;
import dev.launch.RunSpec;
import dev.launch.RunState;
import dev.launch.RunStatus;
import dev.launch.internal.errors.Require;
import dev.launch.internal.item.AttemptRecord;
import dev.launch.internal.item.Item;
import dev.launch.internal.item.Progress;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Finding items, hearing of their changes, and summing their usage. */
class ListingTest extends AgentFixture {
  private static final Placement VISION = Placement.defaults().queue("vision");

  private List<String> ids(ItemQuery query) {
    return queue.items(query).stream().map(QueueItem::id).toList();
  }

  private static RunSpec gang(String id, int nodes, int gpus) {
    return spec(id).toBuilder().nodes(nodes).gpus(gpus).build();
  }

  @Test
  void itemsAreFoundCountedAndPaged() {
    queue.enqueue(spec("a").toBuilder().label("team", "x").env("NUL", "\0\\u0000").build(), VISION);
    QueueItem second =
        queue.enqueue(spec("b").toBuilder().label("team", "y").label("user", "z").build());
    queue.group("s").create();
    queue.group("s").add(spec("c"), VISION, List.of());
    queue.cancel("b", "wrong data");
    ItemQuery all = ItemQuery.all();

    assertThat(ids(all)).containsExactly("a", "b", "c");
    assertThat(ids(all.queue("vision").notEnded())).containsExactly("a", "c");
    assertThat(ids(all.ended()))
        .isEqualTo(ids(all.state(ItemState.STOPPED)))
        .isEqualTo(ids(all.label("team", "y").label("user", "z")))
        .isEqualTo(ids(all.endedBefore(Instant.MAX)))
        .containsExactly("b");
    assertThat(ids(all.label("team", "x")))
        .isEqualTo(ids(all.enqueuedBefore(second.enqueuedAt())))
        .containsExactly("a");
    assertThat(ids(all.label("team", "' OR true --"))).isEmpty();
    assertThat(ids(all.sweep("s"))).containsExactly("c");
    assertThat(ids(all.enqueuedSince(second.enqueuedAt()).newestFirst())).containsExactly("c", "b");
    assertThat(queue.counts(all))
        .isEqualTo(
            Map.of(
                "vision", Map.of(ItemState.WAITING, 2L), "default", Map.of(ItemState.STOPPED, 1L)));
    assertThat(item("b").cancelReason()).contains("wrong data");
    assertThat(ids(all.pageSize(2))).containsExactly("a", "b");
    queue.delete("b");
    assertThat(ids(all.after(second))).containsExactly("c");
    assertThat(ids(all.newestFirst().after(second))).containsExactly("a");
  }

  @Test
  void aSubscriberHearsOfEachItemsLatestState() throws Exception {
    queue.enqueue(spec("before"), VISION);
    Map<String, ItemState> heard = new ConcurrentHashMap<>();
    closing(
        queue.subscribe(
            item -> {
              heard.put(item.id(), item.state());
              Require.that(!item.id().equals("0"), "a listener's bug");
            }));
    runner.onSubmit(run -> run.become(RunState.FINISHED));
    start(settings -> settings);
    IntStream.range(0, 12).parallel().forEach(index -> queue.enqueue(spec("" + index)));

    eventually(() -> assertThat(heard.values()).hasSize(12).containsOnly(ItemState.FINISHED));
  }

  @Test
  void usageIsSplitAndCutToItsPeriod() {
    queue.enqueue(gang("x", 2, 4).toBuilder().cpu("500m").label("team", "a").build(), VISION);
    Item claimed = claim("vision", Duration.ofHours(1));
    Instant start = Instant.now().minus(Duration.ofDays(10)).truncatedTo(ChronoUnit.HOURS);
    List<AttemptRecord> attempts = new ArrayList<>();
    long hour = 0;
    for (String attempt :
        List.of(
            "WAITING:1 QUEUED:2 STARTING:1 RUNNING:10 SUSPENDED:50 RUNNING:6 PREEMPTED:0",
            "WAITING:4 STARTING:1 RUNNING:20 FINISHED:0")) {
      List<AttemptRecord.Span> spans = new ArrayList<>();
      for (String span : attempt.split(" ", -1)) {
        spans.add(
            new AttemptRecord.Span(
                span.split(":", -1)[0], start.plus(Duration.ofHours(hour)).toEpochMilli()));
        hour += Long.parseLong(span.split(":", -1)[1]);
      }
      attempts.add(
          new AttemptRecord(
              attempts.size() + 1,
              "fake:x",
              "default",
              List.of(),
              runner.totalResources(claimed.spec().bare()),
              spans,
              null,
              null,
              false,
              null));
    }
    release(claimed.with(Progress.of(attempts)).with(ItemState.FINISHED));

    ResourceHours whole =
        queue.usageByLabel("team", ItemQuery.all(), Instant.MIN, Instant.MAX).get("a");
    assertThat(Stream.of(ResourceHours.Part.values()).map(whole::gpuHours))
        .containsExactly(7 * 8.0, 2 * 8.0, 20 * 8.0, 16 * 8.0);
    assertThat(whole.coreHours(ResourceHours.Part.RUNNING)).isEqualTo(20);
    assertThat(
            queue
                .usageByQueue(ItemQuery.all(), start.plus(Duration.ofHours(9)), Instant.MAX)
                .get("vision")
                .gpuHours(ResourceHours.Part.INTERRUPTED))
        .isEqualTo(11 * 8.0);
    assertThat(
            queue
                .usage(ItemQuery.all().queue("default"), Instant.MIN, Instant.MAX)
                .gpuHours(ResourceHours.Part.RUNNING))
        .isZero();
  }

  @Test
  void aWideRunsStatusIsStoredInBrief() throws Exception {
    List<PodSummary> pods =
        IntStream.range(0, 5000)
            .mapToObj(
                index ->
                    PodSummary.builder("train-" + index, index == 4321 ? "Failed" : "Succeeded")
                        .node("node-" + index)
                        .exitCode(index == 4321 ? 1 : 0)
                        .build())
            .toList();
    runner.onSubmit(run -> run.become(RunStatus.builder(RunState.FAILED).pods(pods).build()));
    start(settings -> settings);

    RunStatus stored =
        ended(queue.enqueue(spec("x")).id(), ItemState.FAILED).lastStatus().orElseThrow();
    assertThat(stored.podCounts()).isEqualTo(Map.of("Failed", 1, "Succeeded", 4999));
    assertThat(stored.pods()).hasSize(20).contains(pods.get(4321));
    assertThat(stored("x").progress().toJson()).hasSizeLessThan(7000);
  }
}
