package dev.launch.internal.run;

import static dev.launch.support.Eventually.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import dev.launch.RunSpec;
import dev.launch.RunState;
import dev.launch.RunStatus;
import dev.launch.SubmittedRun;
import dev.launch.Subscription;
import dev.launch.internal.logs.LineReader;
import dev.launch.testing.FakeRun;
import dev.launch.testing.FakeRunner;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class ListenersTest {
  private final FakeRunner runner = FakeRunner.create();

  @AfterEach
  void close() {
    runner.close();
  }

  private FakeRun submit() {
    return runner.submit(RunSpec.builder().image("i").build());
  }

  @Test
  void subscribingDuringChangesHearsEachRunInOrderAndItsEndOnce() throws Exception {
    List<FakeRun> runs = Stream.generate(this::submit).limit(500).toList();
    CompletableFuture<Void> changes =
        CompletableFuture.runAsync(
            () -> runs.forEach(run -> run.become(RunState.RUNNING).become(RunState.FINISHED)));
    Map<SubmittedRun, List<RunState>> heard = new ConcurrentHashMap<>();
    runner
        .monitor()
        .subscribe(
            (run, status) ->
                heard
                    .computeIfAbsent(run, key -> new CopyOnWriteArrayList<>())
                    .add(status.state()));
    changes.get();

    eventually(
        () ->
            assertThat(heard)
                .hasSize(500)
                .allSatisfy(
                    (run, states) ->
                        assertThat(states)
                            .isSorted()
                            .doesNotHaveDuplicates()
                            .endsWith(RunState.FINISHED)));
  }

  @Test
  void aListenerThatBlocksOnEveryRunHoldsUpNoOtherAndThenHearsTheLatest() throws Exception {
    CountDownLatch gate = new CountDownLatch(1);
    List<RunStatus> slow = new CopyOnWriteArrayList<>();
    runner
        .monitor()
        .subscribe(
            (run, status) -> {
              assertThatCode(gate::await).doesNotThrowAnyException();
              slow.add(status);
            });
    FakeRun run = Stream.generate(this::submit).limit(100).toList().get(0);
    IntStream.range(0, 1000)
        .forEach(
            index -> run.become(RunStatus.builder(RunState.RUNNING).message("" + index).build()));
    CompletableFuture<RunStatus> end = run.completion();
    run.become(RunState.FINISHED);

    assertThat(end.get(3, MINUTES).state()).isEqualTo(RunState.FINISHED);
    gate.countDown();
    eventually(() -> assertThat(slow).contains(run.status()).hasSizeLessThan(200));
  }

  @Test
  void aClosedSubscriptionHearsNoMoreAndAFutureIsTheCallersOwn() throws Exception {
    FakeRun run = submit();
    BlockingQueue<RunState> heard = new LinkedBlockingQueue<>();
    Subscription subscription =
        runner.monitor().subscribe(run, (same, status) -> heard.add(status.state()));
    assertThat(heard.take()).isEqualTo(RunState.STARTING);
    subscription.close();
    run.completion().cancel(true);
    CompletableFuture<RunStatus> end = run.completion();
    run.become(RunState.FAILED);

    assertThat(end.get(3, MINUTES).state()).isEqualTo(RunState.FAILED);
    assertThat(heard).isEmpty();
  }

  @Test
  void aLineBeyondTheLimitComesInPiecesThatKeepCharactersWhole() throws IOException {
    String line = "x" + "é".repeat(LineReader.MAX_LINE_BYTES / 2 + 10);
    LineReader reader = new LineReader(new ByteArrayInputStream((line + "\nrest").getBytes(UTF_8)));
    String first = reader.next();

    assertThat(reader.endedLine()).isFalse();
    assertThat((first + reader.next()).equals(line)).isTrue();
    assertThat(reader.next()).isNull();
    assertThat(reader.rest()).isEqualTo("rest");
  }

  @Test
  void aFutureNeverWaitsBehindListenersThatBlock() throws Exception {
    Semaphore gate = new Semaphore(0);
    AtomicInteger blocked = new AtomicInteger();
    for (int i = 0; i < 200; i++) {
      runner
          .monitor()
          .subscribe(
              submit(),
              (run, status) -> {
                blocked.incrementAndGet();
                gate.acquireUninterruptibly();
              });
    }
    FakeRun other = submit();
    CompletableFuture<String> completedOn =
        other.completion().thenApply(status -> Thread.currentThread().getName());

    other.become(RunState.FINISHED);

    eventually(() -> assertThat(completedOn).isDone());
    assertThat(completedOn.get()).startsWith("launch-completion");
    eventually(() -> assertThat(blocked).hasValue(200));
    gate.release(200);
  }
}
