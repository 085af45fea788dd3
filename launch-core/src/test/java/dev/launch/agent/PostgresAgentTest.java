package dev.launch.agent;

import static dev.launch.support.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.launch.RunSpec;
import dev.launch.RunSpecTest;
import dev.launch.RunState;
import dev.launch.support.Eventually;
import dev.launch.support.TestPostgres;
import dev.launch.sweep.Sweep;
import dev.launch.sweep.SweepSpec;
import dev.launch.sweep.Sweeps;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class PostgresAgentTest extends AgentTest {
  @AutoClose private static final TestPostgres postgres = TestPostgres.start();
  private String url;

  @Override
  protected RunQueue newQueue() throws SQLException {
    url = postgres.newSchema();
    return RunQueue.postgres(TestPostgres.dataSource(url));
  }

  @Test
  void aNewerFormatIsRefused() throws SQLException {
    queue.enqueue(spec("x"));
    TestPostgres.execute(url, "UPDATE launch_format SET version = 99");

    assertThatThrownBy(() -> claim("default", Duration.ofHours(1)))
        .hasMessageContaining("format 99");
    assertThat(item("x").state()).isEqualTo(ItemState.WAITING);
    assertThatThrownBy(() -> RunQueue.postgres(TestPostgres.dataSource(url)))
        .hasMessageContaining("format 99");
  }

  @Test
  void aSpecWithASettingOfALaterReleaseIsNeverRunWithoutIt() throws Exception {
    queue.enqueue(spec("x"));
    TestPostgres.execute(url, "UPDATE launch_items SET spec = left(spec, -1) || ',\"later\":1}'");
    start(settings -> settings);

    eventually(() -> assertThat(item("x").warnings().toString()).contains("later"));
    assertThat(runner.runs()).isEmpty();
    queue.cancel("x");
    ended("x", ItemState.STOPPED);
  }

  /** These are the columns by which agents of 0.1.0 and 0.2.0 claim, renew, store and insert. */
  @Test
  void anEarlierAgentsStatementsFail() {
    queue.enqueue(spec("x"));

    assertThat(List.of("leased = true", "format = 1", "stop_grace_ms = 0"))
        .allSatisfy(
            change ->
                assertThatThrownBy(
                        () -> TestPostgres.execute(url, "UPDATE launch_items SET " + change))
                    .hasMessageContaining("does not exist"));
  }

  /** The fixture is what release 0.1.0 stored. Never edit it. */
  @Test
  void theFirstStoredFormatOpensWhole() throws Exception {
    url = postgres.newSchema();
    TestPostgres.execute(url, Files.readString(Path.of("src/test/resources/queue-format-1.sql")));
    queue = RunQueue.postgres(TestPostgres.dataSource(url));
    QueueItem failed = ended("failed", ItemState.FAILED);

    assertThat(queue.item("all").orElseThrow().spec()).isEqualTo(RunSpecTest.everySetting());
    assertThat(failed.attempt()).isEqualTo(2);
    assertThat(failed.warnings()).containsExactly("careful");
    assertThat(failed.failure().orElseThrow()).hasToString("RUN (EXIT_CODE) boom");
    assertThat(failed.lastStatus().orElseThrow().exitCode()).hasValue(3);
    Sweeps sweeps = Sweeps.builder(queue).build();
    opened.add(sweeps);
    Sweep sweep =
        sweeps.start(SweepSpec.builder("s", spec("t"), earlier -> Optional.empty()).build());
    assertThat(sweep.await(Eventually.PATIENCE)).isEqualTo(Sweep.State.FINISHED);
    assertThat(sweep.best().orElseThrow().objective()).hasValue(0.25);

    runner.onSubmit(run -> run.become(RunState.FINISHED));
    start(settings -> settings);
    ended("all", ItemState.FINISHED);
    ended("running", ItemState.LOST);
  }

  @Test
  void aSweepWhoseTrialsTheFirstReleaseWroteForHydraIsJoined() throws Exception {
    queue.enqueue(
        RunSpec.builder()
            .id("s/trial-0")
            .command("++m=q,v")
            .env("LAUNCH_PARAMETERS", "{\"m\":\"q,v\"}")
            .build());
    RunSpec template = RunSpec.builder().command("${args_override_hydra}").build();

    Sweep sweep =
        sweeps(1).start(SweepSpec.builder("s", template, earlier -> Optional.empty()).build());

    eventually(() -> assertThat(sweep.trials()).hasSize(1));
  }

  private int storedCodes() throws SQLException {
    try (Connection connection = DriverManager.getConnection(url);
        ResultSet count =
            connection.createStatement().executeQuery("SELECT count(*) FROM launch_code")) {
      count.next();
      return count.getInt(1);
    }
  }

  @Test
  void codeIsStoredOnceAndGoesWithItsLastItem() throws Exception {
    RunSpec spec = RunSpecTest.withLaterSettings(spec("a"));
    for (String id : List.of("a", "b")) {
      queue.cancel(queue.enqueue(spec.toBuilder().id(id).build()).id());
    }
    TestPostgres.execute(url, "UPDATE launch_code SET stored_at = now() - interval '1 hour'");

    queue.delete("b");
    assertThat(storedCodes()).isOne();
    assertThat(RunQueue.postgres(TestPostgres.dataSource(url)).item("a").orElseThrow().spec())
        .isEqualTo(spec);

    queue.delete("a");
    assertThat(storedCodes()).isZero();
  }
}
