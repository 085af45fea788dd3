package dev.launch.agent;

import static dev.launch.support.Eventually.eventually;
import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.launch.LaunchException;
import dev.launch.RunSpec;
import dev.launch.RunState;
import dev.launch.support.Eventually;
import dev.launch.support.Interceptors;
import dev.launch.support.TcpProxy;
import dev.launch.support.TestPostgres;
import dev.launch.sweep.Sweep;
import dev.launch.sweep.Sweeps;
import dev.launch.testing.FakeRun;
import java.net.URI;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import javax.sql.DataSource;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Adds trouble with the database itself. */
class PostgresPassingTroubleTest extends PassingTroubleTest {
  @AutoClose private static final TestPostgres postgres = TestPostgres.start();
  private String url;

  @Override
  protected RunQueue newQueue() throws SQLException {
    url = postgres.newSchema();
    return RunQueue.postgres(TestPostgres.dataSource(url));
  }

  private int port() {
    return URI.create(url.substring("jdbc:".length())).getPort();
  }

  private RunQueue through(TcpProxy link) {
    return RunQueue.postgres(
        TestPostgres.dataSource(url.replace(":" + port(), ":" + link.port()) + "&sslmode=disable"));
  }

  private Agent agentOn(RunQueue own) {
    return closing(
        Agent.builder(own)
            .runner(runner)
            .maxRuns(200)
            .pollInterval(Duration.ofMillis(50))
            .lease(Duration.ofSeconds(2))
            .start());
  }

  @Test
  void aSweepWaitsWhileLoginsAreRefused() throws Exception {
    TestPostgres.execute(url, "CREATE ROLE rotated LOGIN SUPERUSER PASSWORD 'p'");
    AtomicInteger logins = new AtomicInteger();
    DataSource rotated =
        Interceptors.before(
            DataSource.class,
            TestPostgres.dataSource(url + "&user=rotated&password=p"),
            (method, arguments) -> logins.incrementAndGet());
    Sweep sweep =
        closing(Sweeps.builder(RunQueue.postgres(rotated)).build()).start(grid("s", 8).build());
    start(settings -> settings);
    submitted("s/trial-7");

    TestPostgres.execute(url, "ALTER ROLE rotated NOLOGIN");
    int before = logins.get();
    eventually(() -> assertThat(logins).hasValueGreaterThan(before + 4));
    TestPostgres.execute(url, "ALTER ROLE rotated LOGIN");
    IntStream.range(0, 8).forEach(index -> submitted("s/trial-" + index).become(RunState.FINISHED));

    assertThat(sweep.await(Eventually.PATIENCE)).isEqualTo(Sweep.State.FINISHED);
  }

  @Test
  void anAgentGoesOnWithANewConnectionWhenItsLinkWentSilent() throws Exception {
    TcpProxy link = closing(new TcpProxy(port()));
    agentOn(through(link));
    link.goSilentAfter("COMMIT");
    eventually(() -> assertThat(link.isSilent()).isTrue());
    eventually(() -> assertThat(link.silentConnections()).isPositive());

    link.heal();

    submitted(queue.enqueue(spec("x")).id());
  }

  @Test
  void aCallerIsReleasedWhenNothingTakesItsLargeWrite() throws Exception {
    TcpProxy link = closing(new TcpProxy(port()));
    RunQueue own = through(link);
    link.goSilentAfter("INSERT");
    RunSpec large = spec("x").toBuilder().env("A", "a".repeat(30 << 20)).build();

    assertThat(CompletableFuture.runAsync(() -> own.enqueue(large)))
        .failsWithin(Eventually.PATIENCE)
        .withThrowableThat()
        .withMessageContaining("did not answer in 10 s");
  }

  @Test
  void anAgentThatIsCutOffInARenewalLocksNoItem() throws Exception {
    TcpProxy link = new TcpProxy(port());
    agentOn(through(link));
    closing(link);
    List<String> ids =
        IntStream.range(0, 20).mapToObj(index -> queue.enqueue(spec("i" + index)).id()).toList();
    ids.forEach(this::submitted);
    link.goSilentAfter("UPDATE launch_items SET due_at");
    eventually(() -> assertThat(link.isSilent()).isTrue());

    agentOn(queue);
    ids.forEach(queue::cancel);

    for (String id : ids) {
      ended(id, ItemState.STOPPED);
    }
  }

  @Test
  void awaitOutlastsADatabaseThatIsDown() throws Exception {
    TcpProxy link = closing(new TcpProxy(port()));
    RunQueue own = through(link);
    queue.enqueue(spec("x"));
    link.goDown();
    FutureTask<QueueItem> waiting = new FutureTask<>(() -> own.await("x", Duration.ofDays(2)));
    new Thread(waiting).start();
    eventually(() -> assertThat(link.refusedConnections() > 2 || waiting.isDone()).isTrue());
    assertThatThrownBy(() -> own.await("x", Duration.ZERO))
        .isInstanceOf(TimeoutException.class)
        .hasMessageContaining("database failed");

    link.heal();
    queue.cancel("x");

    assertThat(waiting.get(3, MINUTES).state()).isEqualTo(ItemState.STOPPED);
  }

  @ParameterizedTest
  @ValueSource(strings = {"repeatable%5C%20read", "serializable"})
  void thePoolsIsolationLevelDoesNotMatter(String level) throws Exception {
    for (int round = 0; round < 3; round++) {
      DataSource strict =
          TestPostgres.dataSource(
              postgres.newSchema() + "&options=-c%20default_transaction_isolation%3D" + level);
      CyclicBarrier together = new CyclicBarrier(4);
      ExecutorService jvms = Executors.newFixedThreadPool(4);
      closing(jvms::shutdownNow);

      for (Future<QueueItem> start :
          jvms.<QueueItem>invokeAll(
              Collections.nCopies(
                  4,
                  () -> {
                    together.await();
                    RunQueue own = RunQueue.postgres(strict);
                    own.cancel(own.enqueue(spec("x")).id());
                    return own.item("x").orElseThrow();
                  }))) {
        assertThat(start.get().state()).isEqualTo(ItemState.STOPPED);
      }
    }
  }

  @Test
  void aConnectionReturnsToItsPoolAsItWasAfterAFailure() throws Exception {
    Connection only = closing(DriverManager.getConnection(url));
    only.setAutoCommit(false);
    Connection kept =
        (Connection)
            java.lang.reflect.Proxy.newProxyInstance(
                getClass().getClassLoader(),
                new Class<?>[] {Connection.class},
                (proxy, method, arguments) ->
                    method.getName().equals("close") ? null : method.invoke(only, arguments));
    RunQueue own =
        RunQueue.postgres(
            (DataSource)
                java.lang.reflect.Proxy.newProxyInstance(
                    getClass().getClassLoader(),
                    new Class<?>[] {DataSource.class},
                    (proxy, method, arguments) -> kept));

    own.enqueue(spec("x"));
    assertThatThrownBy(() -> own.enqueue(spec("x").toBuilder().image("other").build()))
        .isInstanceOf(LaunchException.class);

    own.enqueue(spec("y"));
    assertThat(queue.item("y")).isPresent();
    assertThat(only.getAutoCommit()).isFalse();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "{broken",
        "",
        "{\"warnings\": null}",
        "{\"run\": \"x\"}",
        "{\"status\": {\"state\": \"ODD\"}}"
      })
  void unreadableProgressWarnsFreesTheSlotAndIsKept(String progress) throws Exception {
    queue.enqueue(spec("bad"));
    FakeRun earlier = runner.submit(spec("bad/2"));
    TestPostgres.execute(url, "UPDATE launch_items SET progress = '" + progress + "'");
    start(settings -> settings.maxRuns(1).retryBackoff(Duration.ofHours(1), Duration.ofHours(1)));

    submitted(queue.enqueue(spec("next")).id());

    assertThat(item("bad").warnings())
        .singleElement()
        .asString()
        .contains("progress cannot be read");
    queue.cancel("bad");
    assertThat(ended("bad", ItemState.STOPPED).warnings()).hasSize(1);
    assertThat(earlier.status().state()).isEqualTo(RunState.STOPPED);
  }

  @Test
  void anItemWithUnreadableProgressIsNotStoppedWhileItsRunGoesOn() throws Exception {
    queue.enqueue(spec("bad"));
    runner.submit(spec("bad/1"));
    TestPostgres.execute(url, "UPDATE launch_items SET progress = '{', lease = 1");
    queue.cancel("bad");
    AtomicInteger refusals = new AtomicInteger();
    start(
        settings ->
            settings.runner(
                withRuns(
                    (method, arguments) -> {
                      if (method.equals("cancel") && refusals.incrementAndGet() < 3) {
                        throw new LaunchException(
                            LaunchException.Reason.FORBIDDEN, "may not patch");
                      }
                    })));
    ended("bad", ItemState.STOPPED);
    assertThat(runner.runs().get(0).status().state()).isEqualTo(RunState.STOPPED);
  }
}
