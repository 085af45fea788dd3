package dev.launch.k8s;

import static dev.launch.RunState.FINISHED;
import static dev.launch.RunState.RUNNING;
import static dev.launch.support.Eventually.eventually;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.launch.Cause;
import dev.launch.LaunchException;
import dev.launch.LogLine;
import dev.launch.LogOptions;
import dev.launch.PodSummary;
import dev.launch.RunState;
import dev.launch.Runner;
import dev.launch.SubmittedRun;
import dev.launch.k8s.testing.ApiRequest;
import dev.launch.k8s.testing.Fault;
import dev.launch.k8s.testing.FaultProxy;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LogsTest extends ClusterFixture {
  private static List<String> numbers(int from, int to) {
    return IntStream.rangeClosed(from, to).mapToObj(Integer::toString).toList();
  }

  @Test
  void everyLineArrivesOnceThroughAStreamThatIsCutEverySecond() throws Exception {
    FaultProxy proxy = proxy();
    SubmittedRun run = runner(proxy).submit(script("seq 100000; sleep 3").build());
    awaitState(run, RUNNING);
    ScheduledExecutorService cutter = Executors.newSingleThreadScheduledExecutor();
    closing(cutter::shutdownNow);
    // A busy machine may take more than a second to connect, so each cut waits for a new line.
    AtomicBoolean progressed = new AtomicBoolean();
    Runnable cut =
        () -> {
          if (progressed.getAndSet(false)) {
            proxy.cutConnections();
          }
        };
    Future<?> unused = cutter.scheduleAtFixedRate(cut, 200, 1000, MILLISECONDS);

    assertThat(texts(run.followLogs().peek(line -> progressed.set(true))))
        .isEqualTo(numbers(1, 100_000));
  }

  @Test
  void aSecondTooBusyForOneConnectionStillArrivesWhole() throws Exception {
    FaultProxy proxy = proxy();
    SubmittedRun run = runner(proxy).submit(script("seq 20000; yes same | head -3000").build());
    assertEnds(run, FINISHED, null);
    proxy.inject(request -> request.concerns("log"), Fault.cutAfterBytes(100_003));

    assertThat(texts(run.logs()))
        .isEqualTo(
            Stream.concat(numbers(1, 20_000).stream(), Collections.nCopies(3000, "same").stream())
                .toList());
  }

  @Test
  void oddOutputComesThrough() {
    String script =
        "printf 'a\\377b\\n10%%\\r99%%\\n\\n'; head -c 5000000 /dev/zero | tr '\\0' x; printf '\\nlast'";
    List<String> lines = texts(runner().submit(script(script).build()).followLogs());

    assertThat(
            lines.stream()
                .map(
                    line ->
                        line.equals("x".repeat(5_000_000))
                            ? "5 MB"
                            : line.substring(0, Math.min(80, line.length()))))
        .containsExactly("a\uFFFDb", "10%\r99%", "", "5 MB", "last");
  }

  @Test
  void optionsAndCursorsPickLines() throws Exception {
    SubmittedRun run =
        runner()
            .submit(
                script("seq 1 10")
                    .manifest(
                        """
        {apiVersion: batch/v1, kind: Job, spec: {completions: 2, parallelism: 2, template: {spec: {
          initContainers: [{name: fetch, image: 'busybox:1.36', command: [echo, fetched]}]}}}}
        """)
                    .build());
    assertEnds(run, FINISHED, null);
    List<LogLine> all = run.logs().toList();
    LogOptions onePod = LogOptions.all().onlyPods(all.get(0).pod());

    assertThat(all).hasSize(22);
    assertThat(texts(run.logs(LogOptions.all().onlyContainers("fetch"))))
        .containsExactly("fetched", "fetched");
    assertThat(texts(run.logs(onePod.tail(2)))).containsExactly("fetched", "9", "10");
    assertThat(texts(run.logs(onePod.since(all.get(8).time())))).containsExactly("8", "9", "10");
    assertThat(all.get(15).cursor()).hasSizeLessThan(140);
    SubmittedRun elsewhere = runner().attach(run.ref()).orElseThrow();
    assertThat(texts(elsewhere.logs(LogOptions.all().after(all.get(15).cursor()))))
        .isEqualTo(numbers(5, 10));
    assertThat(texts(elsewhere.followLogs(LogOptions.all().after(all.get(21).cursor())))).isEmpty();
    refusal(LaunchException.Reason.INVALID, () -> run.logs(LogOptions.all().after("nonsense")));
  }

  @Test
  void followingCoversEveryRestart() {
    SubmittedRun run =
        runner()
            .submit(
                script(
                        "test -e /m/seen && echo second && exec sleep 600; touch /m/seen; echo first; sleep 1; exit 1")
                    .manifest(
                        """
        {apiVersion: batch/v1, kind: Job, spec: {backoffLimit: 5, template: {spec: {restartPolicy: OnFailure,
          volumes: [{name: m, emptyDir: {}}], containers: [{name: main, volumeMounts: [{name: m, mountPath: /m}]}]}}}}
        """)
                    .build());

    assertThat(
            closing(run.followLogs())
                .limit(2)
                .map(line -> line.restart() + " " + line.text())
                .toList())
        .containsExactly("0 first", "1 second");
    assertThat(texts(run.logs())).containsExactly("first", "second");
  }

  @Test
  void rotationIsReported() {
    SubmittedRun run =
        runner()
            .submit(
                script(
                        "echo first; sleep 3; head -c 11000000 /dev/zero | tr '\\0' x | fold -w 10000; while sleep 1; do echo tick; done")
                    .build());
    String cursor;
    try (Stream<LogLine> lines = run.followLogs()) {
      cursor = lines.findFirst().orElseThrow().cursor();
    }
    for (LogOptions options : List.of(LogOptions.all().after(cursor), LogOptions.all())) {
      eventually(
          () -> {
            try (Stream<LogLine> lines = run.logs(options)) {
              LogLine line = lines.findFirst().orElseThrow();
              // The kubelet may rotate once 10 MiB are written, so also before the last x.
              assertThat(line.text()).matches("tick|x+(tick)?");
              assertThat(line.isAfterGap()).as("whether a gap is flagged").isTrue();
            }
          });
    }
  }

  @Test
  void aReaderThatStallsHoldsUpNothingAndCanBeClosedFromOutside() throws Exception {
    Runner runner = runner();
    Stream<LogLine> stalled =
        closing(runner.submit(script("seq 100000; sleep 600").build()).followLogs());
    assertThat(stalled.iterator().next().text()).isEqualTo("1");
    assertThat(texts(runner.submit(script("echo other").build()).followLogs()))
        .containsExactly("other");

    Stream<LogLine> waiting = runner.submit(suspended().build()).followLogs();
    List<LogLine> read = new ArrayList<>();
    Thread reader = new Thread(() -> waiting.forEach(read::add));
    reader.start();
    eventually(
        () -> assertThat(reader.getState()).isIn(Thread.State.WAITING, Thread.State.TIMED_WAITING));
    waiting.close();
    reader.join(PATIENCE.toMillis());
    assertThat(reader.isAlive()).isFalse();
  }

  @Test
  void aReaderThatIsFarBehindACancelledRunStillGetsItsLastLine() throws Exception {
    SubmittedRun run = runner().submit(script("seq 50000; sleep 600").build());
    Iterator<LogLine> slow = closing(run.followLogs()).iterator();
    List<String> read = new ArrayList<>(List.of(slow.next().text()));
    eventually(
        () -> assertThat(texts(run.logs(LogOptions.all().tail(1)))).containsExactly("50000"));

    run.cancel();
    assertEnds(run, RunState.STOPPED, Cause.CANCELLED);
    eventually(() -> assertThat(pods()).isEmpty());
    slow.forEachRemaining(line -> read.add(line.text()));

    assertThat(read).isEqualTo(numbers(1, 50_000));
  }

  @Test
  void aStreamThatHasGivenAllIsNotWaitedFor() throws Exception {
    FaultProxy proxy = proxy();
    Iterator<LogLine> rest = endBehindASilentStream(proxy, "true");

    assertThat(rest).isExhausted();
    assertThat(proxy.requests())
        .filteredOn(request -> request.concerns("log"))
        .last()
        .matches(LogsTest::asksForTheEnd);
  }

  @ParameterizedTest
  @ValueSource(strings = {"echo more", "printf more"})
  void aStreamThatStillOwesLinesIsNotCut(String ending) throws Exception {
    FaultProxy proxy = proxy();
    Iterator<LogLine> rest = endBehindASilentStream(proxy, ending);
    // The silent stream ends only by its timeout, and the log is then read again.
    assertThat(rest)
        .toIterable()
        .singleElement()
        .matches(line -> line.text().equals("more") && !line.isAfterGap());
  }

  /** Reads a run's first line, silences its stream, and lets it end. Returns the further lines. */
  private Iterator<LogLine> endBehindASilentStream(FaultProxy proxy, String ending)
      throws Exception {
    SubmittedRun run =
        runner(proxy)
            .submit(
                script("echo first; until [ -e /tmp/end ]; do sleep 0.1; done; " + ending).build());
    Iterator<LogLine> lines = closing(run.followLogs()).iterator();
    String pod = lines.next().pod();
    proxy.inject(request -> request.target().contains("follow=true"), Fault.silenceAfterHeaders());
    proxy.cutConnections();
    eventually(() -> assertThat(proxy.faultsInjected()).isPositive());

    runner().attach(run.ref()).orElseThrow().exec(pod, "touch", "/tmp/end");
    assertEnds(run, FINISHED, null);
    eventually(() -> assertThat(proxy.requests()).anyMatch(LogsTest::asksForTheEnd));
    return lines;
  }

  private static boolean asksForTheEnd(ApiRequest request) {
    return request.concerns("log") && !request.target().contains("follow=");
  }

  @Test
  void linesThatWentWithTheirPodAreFlagged() throws Exception {
    FaultProxy proxy = proxy();
    SubmittedRun run = runner(proxy).submit(script("while sleep 0.1; do echo tick; done").build());
    Iterator<LogLine> lines = closing(run.followLogs()).iterator();
    List<LogLine> read = new ArrayList<>(List.of(lines.next()));
    proxy.inject(request -> request.concerns("log"), Fault.disconnect());
    proxy.cutConnections();

    run.cancel();
    assertEnds(run, RunState.STOPPED, Cause.CANCELLED);
    lines.forEachRemaining(read::add);

    assertThat(read).last().matches(line -> line.isAfterGap() && line.text().isEmpty());
  }

  @Test
  void aCutStreamWhoseContainerIsThenRemovedIsFlagged() throws Exception {
    FaultProxy proxy = proxy();
    proxy.inject(request -> request.concerns("log"), Fault.emptyStream(), 1);
    SubmittedRun run = runner(proxy).submit(script("while sleep 0.1; do echo tick; done").build());
    Iterator<LogLine> lines = closing(run.followLogs()).iterator();
    List<LogLine> read = new ArrayList<>(List.of(lines.next()));
    proxy.inject(request -> request.concerns("log"), Fault.status(200, "NotFound"));
    proxy.cutConnections();

    run.cancel();
    lines.forEachRemaining(read::add);

    assertThat(read).last().matches(line -> line.isAfterGap() && line.text().isEmpty());
  }

  @Test
  void aContainerThatWasReadToItsEndHasNoGapThoughItsLogThenFailsAndGoes() throws Exception {
    FaultProxy proxy = proxy();
    SubmittedRun run =
        runner(proxy)
            .submit(script("echo first; until [ -e /tmp/end ]; do sleep 0.1; done").build());
    Iterator<LogLine> lines = closing(run.followLogs()).iterator();
    String pod = lines.next().pod();
    // The runner hears of the container's end only from its log.
    proxy.inject(request -> !request.concerns("log"), Fault.disconnect());
    proxy.cutConnections();

    runner().attach(run.ref()).orElseThrow().exec(pod, "touch", "/tmp/end");
    eventually(
        () ->
            assertThat(proxy.requests())
                .filteredOn(request -> request.concerns("log"))
                .hasSizeGreaterThan(5));
    AtomicInteger failed = new AtomicInteger();
    proxy.inject(request -> request.concerns("log"), Fault.badGateway(), 1);
    proxy.inject(
        request -> request.concerns("log") && failed.incrementAndGet() > 0,
        Fault.status(404, "NotFound"));
    eventually(() -> assertThat(failed).hasPositiveValue());
    proxy.heal();

    assertThat(lines).toIterable().isEmpty();
  }

  @Test
  void aPodThatCameAndWentDuringAnOutageIsFlagged() throws Exception {
    SubmittedRun run = runner().submit(gated("echo unseen; sleep 600").build());
    eventually(() -> assertThat(run.status().pods()).hasSize(1));
    FaultProxy proxy = proxy();
    Stream<LogLine> lines = closing(runner(proxy).attach(run.ref()).orElseThrow().followLogs());
    proxy.inject(request -> true, Fault.disconnect());
    proxy.cutConnections();

    release();
    awaitState(run, RUNNING).cancel();
    assertEnds(run, RunState.STOPPED, Cause.CANCELLED);
    eventually(() -> assertThat(list("v1", "Pod")).isEmpty());
    proxy.heal();

    assertThat(lines).singleElement().matches(line -> line.isAfterGap() && line.text().isEmpty());
  }

  /** For a container that it has removed, the kubelet answers 200 with a text that has no time. */
  @ParameterizedTest
  @ValueSource(ints = {404, 200})
  void aLogThatIsGoneAtTheFirstRequestIsFlagged(int code) {
    FaultProxy proxy = proxy();
    proxy.inject(request -> request.concerns("log"), Fault.status(code, "NotFound"));

    assertThat(runner(proxy).submit(script("echo unseen").build()).followLogs())
        .singleElement()
        .matches(line -> line.isAfterGap() && line.text().isEmpty());
  }

  /** The kubelet stops no container of a pod until the postStart hook has returned. */
  @Test
  void aContainerThatItsRunEndsWithoutIsFlagged() throws Exception {
    FaultProxy proxy = proxy();
    proxy.inject(request -> request.target().contains("container=main"), Fault.badGateway());
    SubmittedRun run =
        runner(proxy)
            .submit(
                script("sleep 600")
                    .manifest(
                        """
        {apiVersion: batch/v1, kind: Job, spec: {template: {spec: {
          initContainers: [{name: side, image: 'busybox:1.36', restartPolicy: Always, command: [sh, -c, 'echo first; sleep 600']}],
          containers: [{name: main, lifecycle: {postStart: {exec: {command: [sleep, '60']}}}}]}}}}
        """)
                    .build());
    Iterator<LogLine> lines = closing(run.followLogs()).iterator();
    assertThat(lines.next().text()).isEqualTo("first");
    eventually(
        () ->
            assertThat(list("v1", "Event"))
                .anyMatch(
                    event ->
                        event
                            .toString()
                            .matches("(?s)(?=.*\"Started\")(?=.*containers\\{main}).*")));

    run.cancel("Enough", Duration.ofSeconds(1));

    assertThat(assertEnds(run, RunState.STOPPED, Cause.CANCELLED).pods())
        .singleElement()
        .matches(PodSummary::isRunning);
    assertThat(lines)
        .toIterable()
        .allMatch(line -> line.isAfterGap() && line.text().isEmpty())
        .extracting(LogLine::container)
        .containsExactlyInAnyOrder("side", "main");
  }

  @Test
  void aContainerThatNeverRanHasNoGapThoughItsLogCannotBeRead() {
    FaultProxy proxy = proxy();
    proxy.inject(request -> request.target().contains("follow="), Fault.badGateway(), 1);
    proxy.inject(request -> request.target().contains("follow="), Fault.status(404, "NotFound"));

    assertThat(runner(proxy).submit(script("true").command("pythn").build()).followLogs())
        .isEmpty();
    assertThat(proxy.faultsInjected()).isGreaterThan(1);
  }

  /** Each burst pauses in its last line, so that rotations split lines. */
  @Test
  void aReaderThatFallsRotationsBehindGetsNoLineTwiceAndEveryLossFlagged() {
    String script =
        "x=$(head -c 1000 /dev/zero | tr '\\0' x); echo 0; sleep 2; for i in $(seq 0 199); do seq $((i*300+1)) $((i*300+299)) | sed \"s/$/ $x/\"; printf \"$((i*300+300)) xx\"; sleep 0.2; echo xx; done;"
            + " n=60000; while sleep 0.1; do echo $((n=n+1)); done";
    SubmittedRun run = runner().submit(script(script).build());
    Iterator<LogLine> lines = closing(run.followLogs()).iterator();
    int last = number(lines.next().text());
    eventually(
        () ->
            assertThat(number(texts(run.logs(LogOptions.all().tail(1))).get(0)))
                .isGreaterThan(60_000));
    int end = number(texts(run.followLogs(LogOptions.all().tail(1)).limit(1)).get(0)) + 100;

    int gaps = 0;
    while (last < end) {
      LogLine line = lines.next();
      boolean flagged = line.isAfterGap();
      // A rotation may split a line, so the file behind a gap may begin with the end of one.
      if (flagged && line.text().matches("x*")) {
        line = lines.next();
      }
      int number = number(line.text());
      assertThat(number).as("the line after %d", last).isGreaterThan(last);
      if (number > last + 1) {
        assertThat(flagged).as("a flag on %d, after %d", number, last).isTrue();
        gaps++;
      }
      last = number;
    }

    assertThat(gaps).isPositive();
  }

  private static int number(String line) {
    return Integer.parseInt(line.split(" ", 2)[0]);
  }

  @Test
  void aQuietStartIsNoGap() throws Exception {
    SubmittedRun run = runner().submit(script("sleep 5; seq 100").build());
    assertEnds(run, FINISHED, null);

    assertThat(run.logs()).hasSize(100).noneMatch(LogLine::isAfterGap);
  }

  @Test
  void aCursorWithAnImpossibleCountGivesAGapAndEnds() throws Exception {
    SubmittedRun run = runner().submit(script("echo a; sleep 1; echo b").build());
    assertEnds(run, FINISHED, null);
    List<LogOptions> forged =
        run.logs()
            .map(line -> LogOptions.all().after(line.cursor().replaceFirst("\\.1$", ".zzzz")))
            .toList();

    assertThat(
            CompletableFuture.supplyAsync(
                () ->
                    forged.stream()
                        .flatMap(run::followLogs)
                        .map(line -> line.isAfterGap() + " " + line.text())
                        .toList()))
        .succeedsWithin(PATIENCE)
        .isEqualTo(List.of("true b", "true "));
    refusal(
        LaunchException.Reason.INVALID,
        () ->
            run.logs(
                LogOptions.all()
                    .after(forged.get(0).cursor().orElseThrow().replace("zzzz", "-1"))));
    assertThat(run.logs(LogOptions.all().since(Instant.MIN))).hasSize(2);
    assertThat(run.logs(LogOptions.all().since(Instant.MAX))).isEmpty();
  }
}
