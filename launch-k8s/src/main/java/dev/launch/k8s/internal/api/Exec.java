package dev.launch.k8s.internal.api;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.launch.internal.util.Failures;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CountDownLatch;
import okhttp3.OkHttpClient;
import okhttp3.Request;
import okhttp3.Response;
import okhttp3.WebSocket;
import okhttp3.WebSocketListener;
import okio.Buffer;
import okio.ByteString;
import org.jspecify.annotations.Nullable;

/**
 * A process in a container, over a WebSocket. The first byte of each frame names its channel. One
 * thread uses it.
 *
 * <p>The server may drop the end of the output of a process that exits, and report success all the
 * same. So a caller that needs it all keeps the process alive until it has read it.
 */
public final class Exec implements AutoCloseable {
  /** Every supported server has this version, and passes it to the node without translating it. */
  private static final String PROTOCOL = "v4.channel.k8s.io";

  private static final byte INPUT = 0;
  private static final byte OUTPUT = 1;
  private static final int KEPT_ERROR_CHARS = 1000;

  /**
   * Frames of up to 32 kB. While it is full the socket is not read, which holds the sender back.
   */
  private final BlockingQueue<ByteString> frames = new ArrayBlockingQueue<>(64);

  private final CountDownLatch answered = new CountDownLatch(1);
  private final Lifetime lifetime;
  private final WebSocket socket;
  private ByteBuffer frame = ByteBuffer.allocate(0);
  private volatile @Nullable IOException end;
  private volatile boolean closed;
  private volatile String errors = "";

  Exec(OkHttpClient http, Request request, Lifetime lifetime) {
    this.lifetime = lifetime;
    socket =
        http.newWebSocket(
            request.newBuilder().header("Sec-WebSocket-Protocol", PROTOCOL).build(),
            new Listener());
  }

  private final class Listener extends WebSocketListener {
    @Override
    public void onOpen(WebSocket unused, Response response) {
      answered.countDown();
    }

    @Override
    public void onMessage(WebSocket unused, ByteString message) {
      if (message.size() > 1 && message.getByte(0) == OUTPUT) {
        hand(message);
      } else if (message.size() > 1) {
        String all = errors + message.substring(1).utf8();
        errors = all.substring(Math.max(0, all.length() - KEPT_ERROR_CHARS));
      }
    }

    @Override
    public void onClosing(WebSocket unused, int code, String reason) {
      ended(new EOFException("The process has ended"));
    }

    @Override
    public void onFailure(WebSocket unused, Throwable failure, @Nullable Response response) {
      try {
        ended(
            response == null || response.code() < 300
                ? new IOException(failure)
                : new Refusal(Reply.read(response)));
      } catch (IOException e) {
        ended(e);
      }
    }

    private void ended(IOException why) {
      end = why;
      answered.countDown();
      hand(ByteString.EMPTY); // wakes the reader
    }

    private void hand(ByteString message) {
      try {
        while (!closed && !frames.offer(message, 200, MILLISECONDS)) {}
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
      }
    }
  }

  /** Waits for the server's answer. */
  Exec awaitOpen(long millis) throws IOException {
    try {
      IOException failure =
          answered.await(millis, MILLISECONDS)
              ? end
              : new IOException("No answer in " + millis + " ms");
      if (failure == null || failure instanceof EOFException) {
        return this;
      }
      close();
      throw failure;
    } catch (InterruptedException e) {
      close();
      throw Failures.interrupted(e);
    }
  }

  /** Writes to the process's input. A broken connection shows at the next {@link #read}. */
  public void write(String text) {
    socket.send(new Buffer().writeByte(INPUT).writeUtf8(text).readByteString());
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
        IOException why = end;
        ByteString next = frames.poll(why == null ? MILLISECONDS.toNanos(200) : 0, NANOSECONDS);
        if (next == null && why != null) {
          throw why;
        }
        if (next != null && next.size() > 0) {
          frame = next.asByteBuffer().position(1);
        }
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
    socket.cancel();
  }
}
