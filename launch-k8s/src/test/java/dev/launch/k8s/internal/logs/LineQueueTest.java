package dev.launch.k8s.internal.logs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.launch.LaunchException;
import dev.launch.LogLine;
import java.time.Instant;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.Test;

class LineQueueTest {
  private static final LogLine LINE = LogLine.builder(Instant.EPOCH, "x".repeat(10_000)).build();

  private final Semaphore largeQueues = new Semaphore(1);

  /** A reader that has to wait gets an exception, as it would from a closed runner. */
  private LineQueue queue() {
    return new LineQueue(
        largeQueues,
        () -> {
          throw new IllegalStateException("full");
        });
  }

  private static int fill(LineQueue queue) throws InterruptedException {
    int added = 0;
    try {
      for (; added < 1000; added++) {
        queue.add(() -> LINE);
      }
    } catch (IllegalStateException full) {
      return added;
    }
    throw new AssertionError("The queue has no bound");
  }

  @Test
  void onlySoManyQueuesAreLargeAtATime() throws Exception {
    LineQueue first = queue();
    LineQueue second = queue();
    int held = fill(first);
    assertThat(held).isEqualTo(103);
    assertThat(fill(second)).isEqualTo(7);

    for (int i = 0; i < held; i++) {
      assertThat(first.take()).isSameAs(LINE);
    }
    assertThat(fill(second)).isEqualTo(103 - 7);

    second.close();
    second.close();
    assertThat(second.take()).isNull();
    assertThat(largeQueues.availablePermits()).isOne();
  }

  @Test
  void aFailureComesAfterTheLinesThatWereRead() throws Exception {
    LineQueue queue = queue();
    queue.add(() -> LINE);
    queue.end(new LaunchException(LaunchException.Reason.FORBIDDEN, "no logs"));
    queue.end(null);

    assertThat(queue.take()).isSameAs(LINE);
    assertThatThrownBy(queue::take).hasMessageContaining("no logs");
  }
}
