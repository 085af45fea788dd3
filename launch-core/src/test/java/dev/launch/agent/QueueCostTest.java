package dev.launch.agent;

import static dev.launch.support.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.zaxxer.hikari.HikariDataSource;
import dev.launch.Code;
import dev.launch.RunSpec;
import dev.launch.RunState;
import dev.launch.Runner;
import dev.launch.internal.store.Leases;
import dev.launch.support.Eventually;
import dev.launch.support.Interceptors;
import dev.launch.support.TestPostgres;
import dev.launch.testing.FakeRun;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import javax.sql.DataSource;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Counts what agents ask of PostgreSQL. Each connection that is taken is one round trip. */
class QueueCostTest extends AgentFixture {
  @AutoClose private static final TestPostgres postgres = TestPostgres.start();
  @AutoClose private final HikariDataSource pool = new HikariDataSource();
  private final AtomicInteger roundTrips = new AtomicInteger();

  /** The same tables, for the test's own calls. */
  private RunQueue uncounted;

  @Override
  protected RunQueue newQueue() throws SQLException {
    pool.setJdbcUrl(postgres.newSchema());
    uncounted = RunQueue.postgres(pool);
    RunQueue counted =
        RunQueue.postgres(
            Interceptors.before(
                DataSource.class, pool, (method, arguments) -> roundTrips.incrementAndGet()));
    roundTrips.set(0);
    return counted;
  }

  private void enqueue(int count, IntFunction<RunSpec> specs) {
    uncounted.enqueueAll(IntStream.range(0, count).mapToObj(specs).toList(), Placement.defaults());
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 10, 100})
  void anItemTakesFewRoundTripsWithAnyNumberOfQueues(int queues) {
    enqueue(600, index -> spec("x" + index));
    runner.onSubmit(run -> run.become(RunState.FINISHED));
    String[] names =
        IntStream.range(0, queues)
            .mapToObj(index -> index == queues / 2 ? "default" : "idle-" + index)
            .toArray(String[]::new);

    for (int agent = 0; agent < 4; agent++) {
      closing(Agent.builder(queue).runner(runner).queues(names).start());
    }

    eventually(() -> assertThat(uncounted.counts(ItemQuery.all().notEnded())).isEmpty());
    assertThat(roundTrips.get()).isLessThanOrEqualTo(900);
  }

  @Test
  void anIdleAgentMakesOneRoundTripAPollAndFewHeartbeats() {
    long began = System.nanoTime();
    Agent agent =
        start(
            settings ->
                settings
                    .queues("a", "b", "c")
                    .pollInterval(Duration.ofMillis(100))
                    .lease(Duration.ofSeconds(3)));
    eventually(() -> assertThat(roundTrips.get()).isGreaterThan(25));
    int count = roundTrips.get();

    // An upper bound, which a slow machine cannot break.
    long intervals = (System.nanoTime() - began) / 100_000_000 + 1;
    assertThat(count).isLessThanOrEqualTo((int) (1.2 * intervals));
    assertThat(agent.state()).isEqualTo(Agent.State.POLLING);
  }

  @Test
  void itemsThatCanNeverFitCostAlmostNothing() {
    enqueue(10_000, index -> spec("large-" + index).toBuilder().gpus(8).build());
    uncounted.enqueue(spec("small").toBuilder().gpus(1).build());
    uncounted.setLimit("default", Limit.none().resource("nvidia.com/gpu", 4));
    closing(Agent.builder(queue).runner(runner).start());

    eventually(() -> assertThat(runner.runs()).hasSize(1));
    assertThat(roundTrips.get()).isLessThan(150);
    assertThat(uncounted.waitReason("large-9999").orElseThrow().kind())
        .isEqualTo(WaitReason.Kind.EXCEEDS_LIMIT);
  }

  @Test
  void leasesAreRenewedWhileAClaimIsStuck() throws Exception {
    CountDownLatch stuck = new CountDownLatch(1);
    CountDownLatch free = new CountDownLatch(1);
    Runner slow =
        Interceptors.before(
            Runner.class,
            runner,
            (method, arguments) -> {
              if (method.equals("totalResources")
                  && ((RunSpec) arguments[0]).id().orElseThrow().equals("limited")) {
                stuck.countDown();
                free.await();
              }
            });
    start(settings -> settings.runner(slow).queues("default", "small"));
    closing(free::countDown);
    FakeRun run = submitted(queue.enqueue(spec("x")).id());
    queue.setLimit("small", Limit.none().runs(1));
    queue.enqueue(spec("limited"), Placement.defaults().queue("small"));
    stuck.await();

    uncounted.cancel("x"); // only a renewal tells the agent of this

    assertThat(run.await(Eventually.PATIENCE).state()).isEqualTo(RunState.STOPPED);
  }

  @Test
  void nothingParsesASpecWhenItsRowIsWritten() throws SQLException {
    try (Connection connection = pool.getConnection();
        ResultSet found =
            connection
                .createStatement()
                .executeQuery(
                    """
                SELECT tgname FROM pg_trigger WHERE tgrelid = 'launch_items'::regclass AND NOT tgisinternal
                UNION SELECT attname FROM pg_attribute WHERE attrelid = 'launch_items'::regclass AND attgenerated <> ''
                """)) {
      assertThat(found.next()).isFalse();
    }
  }

  @Test
  void codeIsReadOnlyWhenItIsAskedFor() {
    enqueue(
        20,
        index ->
            spec("x" + index).toBuilder()
                .label("team", "a")
                .code(Code.fromJson("[{path: f" + index + ", executable: false, base64: ''}]"))
                .build());

    List<QueueItem> items = queue.items(ItemQuery.all());
    assertThat(roundTrips).hasValue(1);
    assertThat(queue.usageByLabel("team", ItemQuery.all(), Instant.EPOCH, Instant.now()))
        .containsOnlyKeys("a");
    assertThat(roundTrips).hasValue(3);
    assertThat(items.get(7).spec().code().orElseThrow().files()).containsExactly("f7");
    assertThat(roundTrips).hasValue(4);
  }

  @Test
  void anAgentThatLacksAManifestsRunnerDoesNotSayWhatItNeeds() {
    queue.setLimit("default", Limit.none().resource("nvidia.com/gpu", 4));
    queue.enqueue(
        RunSpec.builder().id("manifest").manifest("{kind: Job}").build(),
        Placement.defaults().runner("cluster"));
    Leases leases = queue.store.leases();
    long version =
        leases
            .line("default", new Leases.Runners(Set.of(), Set.of(), Set.of()), 0)
            .orElseThrow()
            .version();
    leases.admit(
        "default",
        version,
        Map.of(),
        Set.of(),
        List.of(stored("manifest").lease()),
        Duration.ofHours(1));
    queue.enqueue(spec("x").toBuilder().gpus(4).build());

    awaitPolls(start(settings -> settings));

    assertThat(leases.demand("manifest")).isEmpty();
    assertThat(runner.runs()).isEmpty();
  }
}
