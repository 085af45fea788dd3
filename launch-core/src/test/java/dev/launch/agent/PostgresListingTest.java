package dev.launch.agent;

import static dev.launch.support.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.zaxxer.hikari.HikariDataSource;
import dev.launch.RunState;
import dev.launch.RunStatus;
import dev.launch.support.TestPostgres;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class PostgresListingTest extends ListingTest {
  @AutoClose private static final TestPostgres postgres = TestPostgres.start();
  @AutoClose private final HikariDataSource pool = new HikariDataSource();

  @Override
  protected RunQueue newQueue() throws SQLException {
    pool.setJdbcUrl(postgres.newSchema());
    return RunQueue.postgres(pool);
  }

  @Test
  void aChangeThatCommitsLateIsStillHeardOf() throws Exception {
    queue.enqueue(spec("slow"));
    List<String> heard = new CopyOnWriteArrayList<>();
    closing(RunQueue.postgres(pool).subscribe(item -> heard.add(item.id())));
    try (Connection other = pool.getConnection();
        Statement statement = other.createStatement()) {
      other.setAutoCommit(false);
      statement.execute(
          "UPDATE launch_items SET state = 'STOPPED', ended = true, ended_at = now(), changed_in = txid_current()");
      queue.enqueue(spec("quick"));
      eventually(() -> assertThat(heard).containsExactly("quick"));
      other.commit();
    }
    eventually(() -> assertThat(heard).containsExactly("quick", "slow"));
    assertThat(item("slow").endedAt()).isPresent();
  }

  @Test
  void itemsOfTheFirstReleaseAreListedAndRunAgain() throws Exception {
    String url = postgres.newSchema();
    TestPostgres.execute(url, Files.readString(Path.of("src/test/resources/queue-format-1.sql")));
    queue = RunQueue.postgres(TestPostgres.dataSource(url));

    assertThat(queue.items(ItemQuery.all().label("l", "v")))
        .map(QueueItem::id)
        .containsExactly("all");
    assertThat(queue.items(ItemQuery.all().ended()))
        .isNotEmpty()
        .allMatch(item -> item.endedAt().isPresent());
    assertThat(item("failed").attempts())
        .map(attempt -> attempt.status().map(RunStatus::state))
        .containsExactly(Optional.empty(), Optional.of(RunState.FAILED));
    runner.onSubmit(run -> run.become(RunState.FINISHED));
    queue.retry("failed");
    queue.move("failed", Placement.defaults());
    start(settings -> settings);
    assertThat(ended("failed", ItemState.FINISHED).attempt()).isEqualTo(3);
  }
}
