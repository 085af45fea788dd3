package dev.launch.k8s.internal.api;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.launch.internal.errors.Failures;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import okio.ByteString;

/**
 * A process in a container, whose output is read as a stream. One thread uses it.
 *
 * <p>The server may drop the end of the output of a process that exits, and report success all the
 * same. So a caller that needs it all keeps the process alive until it has read it.
 */
public final class Exec implements AutoCloseable {
  private static final int KEPT_ERROR_CHARS = 1000;

  /**
   * Frames of up to 32 kB. While it is full the socket is not read, which holds the sender back.
   */
  private final BlockingQueue<ByteString> frames = new ArrayBlockingQueue<>(64);

  private final Lifetime lifetime;
  private final Channels channels;
  private ByteBuffer frame = ByteBuffer.allocate(0);
  private volatile boolean closed;
  private volatile String errors = "";

  Exec(
      Api api,
      Lifetime lifetime,
      String namespace,
      String pod,
      String container,
      List<String> command)
      throws IOException {
    this.lifetime = lifetime;
    channels = api.connect(namespace, pod, container, command, true, this::received);
    CompletableFuture<?> unused =
        channels.end().thenRun(() -> frames.offer(ByteString.EMPTY)); // wakes the reader
  }

  private void received(byte channel, ByteString data) {
    if (channel != Channels.OUTPUT) {
      String all = errors + data.utf8();
      errors = all.substring(Math.max(0, all.length() - KEPT_ERROR_CHARS));
      return;
    }
    try {
      while (!closed && !frames.offer(data, 200, MILLISECONDS)) {}
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  /** Writes to the process's input. A broken connection shows at the next {@link #read}. */
  public void write(String text) {
    channels.write(text);
  }

  /**
   * Waits for some of the process's output, and returns how many bytes it has put at {@code from}.
   *
   * @throws EOFException if the process has ended
   */
  public int read(byte[] bytes, int from) throws IOException {
    try {
      while (!frame.hasRemaining()) {
        if (lifetime.isOver()) {
          throw Failures.closed();
        }
        IOException why = channels.end().getNow(null);
        ByteString next = frames.poll(why == null ? 200 : 0, MILLISECONDS);
        if (next == null && why != null) {
          throw why;
        }
        frame = next == null ? frame : next.asByteBuffer();
      }
    } catch (InterruptedException e) {
      throw Failures.interrupted(e);
    }
    int count = Math.min(frame.remaining(), bytes.length - from);
    frame.get(bytes, from, count);
    return count;
  }

  /** Returns the last of what the process and the server have said about errors. */
  public String errors() {
    return errors.strip();
  }

  /** Cuts the connection. The process sees the end of its input, and may live on. */
  @Override
  public void close() {
    closed = true;
    channels.close();
  }
}
