package dev.launch.k8s.internal.tracking;

import static dev.launch.support.Eventually.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.stream.JsonReader;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.launch.RunState;
import dev.launch.RunStatus;
import dev.launch.SubmittedRun;
import dev.launch.k8s.internal.api.Api;
import dev.launch.k8s.internal.api.Discovery;
import dev.launch.k8s.internal.json.Json;
import dev.launch.k8s.internal.kind.Kinds;
import dev.launch.k8s.internal.kind.LabelKeys;
import dev.launch.k8s.internal.model.KindCatalog;
import dev.launch.k8s.internal.model.Pod;
import dev.launch.k8s.internal.model.PodReader;
import dev.launch.k8s.internal.rules.Evidence;
import dev.launch.support.Eventually;
import io.kubernetes.client.openapi.ApiClient;
import java.io.IOException;
import java.io.OutputStream;
import java.io.StringReader;
import java.lang.reflect.Modifier;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.PriorityBlockingQueue;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/**
 * The tracker's waits at their real lengths, on a clock that the test moves and a scripted server.
 */
class TrackerClockTest {
  private static final long ZERO = Instant.parse("2026-01-01T00:00:00Z").toEpochMilli();

  private static final String JOB =
      """
  {metadata: {uid: u, name: train, namespace: ml, resourceVersion: '1', creationTimestamp: '2026-01-01T00:00:00Z',
    annotations: {'launch.dev/start-timeout-seconds': '1800'}}}
  """;

  private record Task(long at, FutureTask<Void> work) {}

  private final AtomicLong now = new AtomicLong(ZERO);
  private final Queue<Task> tasks =
      new PriorityBlockingQueue<>(11, Comparator.comparingLong(Task::at));
  private final List<String> patches = new CopyOnWriteArrayList<>();
  private HttpServer server;
  private Tracker tracker;

  @BeforeEach
  void start() throws IOException {
    server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.createContext("/", this::answer);
    server.start();
    Api api =
        new Api(
            new ApiClient().setBasePath("http://127.0.0.1:" + server.getAddress().getPort()),
            Duration.ofMinutes(10));
    Cluster cluster =
        new Cluster(
            api,
            new Discovery(api),
            new KindCatalog(List.of()),
            "default",
            List.of("ml"),
            List.of(Kinds.DEFAULT),
            Duration.ofMinutes(5),
            Duration.ofSeconds(10));
    tracker =
        new Tracker(
            cluster,
            timer ->
                new Clock() {
                  @Override
                  public long now() {
                    return now.get();
                  }

                  @Override
                  public Future<?> schedule(long millis, Runnable work) {
                    Task task = new Task(now.get() + millis, new FutureTask<>(work, null));
                    tasks.add(task);
                    return task.work();
                  }
                });
  }

  @AfterEach
  void stop() {
    tracker.close();
    server.stop(0);
  }

  /** Lists one Job that never gets a pod in the namespace ml, and keeps every watch open. */
  private void answer(HttpExchange exchange) throws IOException {
    String target = exchange.getRequestURI().toString();
    if (exchange.getRequestMethod().equals("PATCH")) {
      patches.add(new String(exchange.getRequestBody().readAllBytes(), UTF_8));
    }
    exchange.sendResponseHeaders(target.matches(".*/jobs/[^?]*") ? 404 : 200, 0);
    if (target.contains("watch=true")) {
      exchange.getResponseBody().flush();
      return;
    }
    try (OutputStream out = exchange.getResponseBody()) {
      out.write(
          Json.parse(
                  "{metadata: {resourceVersion: '1'}, items: ["
                      + (target.contains("/ml/jobs?") ? JOB : "")
                      + "]}")
              .toString()
              .getBytes(UTF_8));
    }
  }

  private void advanceTo(Duration time) {
    long until = ZERO + time.toMillis();
    while (!tasks.isEmpty() && tasks.peek().at() <= until) {
      Task task = tasks.remove();
      now.set(Math.max(now.get(), task.at()));
      task.work().run();
    }
    now.set(until);
  }

  @Test
  void aRunIsGivenUpAtItsStartTimeoutWithNoEventToPromptIt() throws Exception {
    tracker.awaitSynced(Eventually.PATIENCE);
    SubmittedRun run = tracker.runs().iterator().next();

    advanceTo(Duration.ofMinutes(30));
    assertThat(tasks)
        .filteredOn(task -> !task.work().isCancelled())
        .extracting(Task::at)
        .containsExactly(now.get() + 1000);
    assertThat(patches).isEmpty();

    advanceTo(Duration.ofMinutes(30).plusSeconds(1));
    eventually(() -> assertThat(patches).hasSize(2));
    assertThat(patches.get(0)).contains("START_TIMEOUT");
    assertThat(patches.get(1)).contains("activeDeadlineSeconds");
    assertThat(run.status().state()).isEqualTo(RunState.STOPPING);

    eventually(
        () -> {
          advanceTo(Duration.ofMillis(now.get() - ZERO + 1000));
          assertThat(run.status().state()).isEqualTo(RunState.FAILED);
        });
  }

  @Test
  void aRunThatItsWatchNeverShowsIsLostAndItsWatchesAreRetiredAMinuteLater() throws Exception {
    SubmittedRun run =
        tracker.whileWatching(
            "other",
            Kinds.DEFAULT,
            () ->
                tracker.adopt(
                    Kinds.DEFAULT,
                    Json.parse(JOB.replace("namespace: ml", "namespace: other")),
                    List.of()));

    advanceTo(Duration.ofMillis(14_999));
    assertThat(run.status().state()).isEqualTo(RunState.STARTING);

    advanceTo(Duration.ofSeconds(15));
    assertThat(run.await(Eventually.PATIENCE).state()).isEqualTo(RunState.LOST);
    eventually(() -> assertThat(tasks).extracting(Task::at).contains(ZERO + 75_000));

    advanceTo(Duration.ofMillis(74_999));
    assertThat(watchThreads()).isNotEmpty();
    advanceTo(Duration.ofSeconds(75));
    eventually(() -> assertThat(watchThreads()).isEmpty());
  }

  private static Pod podOfTheJob(int index, String phase) throws IOException {
    String json =
        "{metadata: {uid: p%d, name: p%<d, labels: {'%s': u}}, status: {phase: %s}}"
            .formatted(index, LabelKeys.JOB_UID, phase);
    return new PodReader("", Set.of())
        .read(new JsonReader(new StringReader(Json.parse(json).toString())));
  }

  @Test
  void aWideRunsChangesAreJudgedTogetherAndNoneIsMissed() throws Exception {
    tracker.awaitSynced(Eventually.PATIENCE);
    TrackedRun run = (TrackedRun) tracker.runs().iterator().next();
    List<RunStatus> heard = new CopyOnWriteArrayList<>();
    run.observe(() -> heard.add(run.status()));
    for (String phase : List.of("Pending", "Running")) {
      for (int index = 0; index < 5000; index++) {
        run.scope.pod(podOfTheJob(index, phase), Evidence.Departure.NONE, true);
      }
    }
    advanceUntil(() -> assertThat(run.status().podCounts()).isEqualTo(Map.of("Running", 5000)));
    assertThat(heard).hasSizeLessThan(70);

    for (int index = 0; index < 5000; index++) {
      run.scope.pod(podOfTheJob(index, "Succeeded"), Evidence.Departure.DELETED, true);
    }
    run.scope.update(run, evidence -> evidence.departed(Evidence.Departure.DELETED));
    advanceUntil(() -> assertThat(run.status().state()).isEqualTo(RunState.STOPPED));
    assertThat(run.status().pods())
        .as("none is forgotten, since any may be the one that broke")
        .hasSize(5000);
    eventually(() -> assertThat(run.scope.knows("u")).isFalse());
    assertThat(tracker.runs()).isEmpty();
  }

  private void advanceUntil(Runnable check) {
    eventually(
        () -> {
          advanceTo(Duration.ofMillis(now.get() - ZERO + 300));
          check.run();
        });
  }

  @Test
  void aCopyOfTheEvidenceHasEveryField() throws Exception {
    String source =
        Files.readString(Path.of("src/main/java/dev/launch/k8s/internal/rules/Evidence.java"));
    assertThat(Evidence.class.getDeclaredFields())
        .filteredOn(field -> !Modifier.isStatic(field.getModifiers()))
        .isNotEmpty()
        .allMatch(field -> source.contains(field.getName() + " = other." + field.getName()));
  }

  private static List<String> watchThreads() {
    return Thread.getAllStackTraces().keySet().stream()
        .map(Thread::getName)
        .filter(name -> name.matches("launch-watch-.*-other"))
        .toList();
  }
}
