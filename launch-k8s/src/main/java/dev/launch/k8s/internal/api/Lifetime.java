package dev.launch.k8s.internal.api;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import okhttp3.Call;

/** Requests and pauses that end together, from any thread. */
public final class Lifetime implements AutoCloseable {
  private final Set<Call> calls = ConcurrentHashMap.newKeySet();
  private final CountDownLatch ended = new CountDownLatch(1);

  void add(Call call) {
    calls.add(call);
    if (isOver()) {
      call.cancel();
    }
  }

  void remove(Call call) {
    calls.remove(call);
  }

  /** Breaks the requests under way. An interrupt would not: it leaves a socket read blocked. */
  public void cancelCalls() {
    calls.forEach(Call::cancel);
  }

  public boolean isOver() {
    return ended.getCount() == 0;
  }

  /** Waits, and returns false if the lifetime ended instead. */
  public boolean pause(long millis) throws InterruptedException {
    return !ended.await(millis, MILLISECONDS);
  }

  @Override
  public void close() {
    ended.countDown();
    cancelCalls();
  }
}
