package dev.launch.agent;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.launch.RunState;
import dev.launch.RunStatus;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Isolated;

/** What an agent cannot store on an item goes to its log. */
@Isolated("replaces System.err, to which the tests' logger writes")
class AgentLogTest extends AgentFixture {
  private final ByteArrayOutputStream log = new ByteArrayOutputStream();

  @BeforeEach
  void captureLog() {
    PrintStream before = System.err;
    System.setErr(new PrintStream(log, true, UTF_8));
    opened.add(() -> System.setErr(before));
  }

  @Test
  void aRetryPolicysExceptionIsLogged() throws Exception {
    runner.onSubmit(run -> run.become(PREEMPTED));
    start(
        settings ->
            settings.retryPolicy(
                (item, attempt) -> {
                  throw new IllegalStateException("a bug in the policy");
                }));

    ended(queue.enqueue(spec("x")).id(), ItemState.FAILED);

    assertThat(log.toString(UTF_8))
        .contains("a bug in the policy", "at dev.launch.agent.AgentLogTest");
  }

  @Test
  void aWarningBeyondTheFiftiethIsLogged() throws Exception {
    List<String> warnings =
        IntStream.rangeClosed(1, 51).mapToObj(number -> "warning " + number).toList();
    runner.onSubmit(
        run -> run.become(RunStatus.builder(RunState.FINISHED).warnings(warnings).build()));
    start(settings -> settings);

    assertThat(ended(queue.enqueue(spec("x")).id(), ItemState.FINISHED).warnings()).hasSize(50);

    assertThat(log.toString(UTF_8)).containsOnlyOnce("warning 51").doesNotContain("warning 50");
  }
}
