package dev.launch.k8s.internal.api;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.launch.internal.errors.Failures;
import java.io.EOFException;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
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
 * The WebSocket of an exec or an attach. The first byte of each frame names its channel.
 * Thread-safe.
 */
public final class Channels implements AutoCloseable {
  public static final byte OUTPUT = 1;
  public static final byte ERRORS = 2;

  /** Has the server's word on how a process has ended, as JSON. */
  public static final byte STATUS = 3;

  private static final byte INPUT = 0;

  /** Every supported server has this version, and passes it to the node without translating it. */
  private static final String PROTOCOL = "v4.channel.k8s.io";

  /** Is called on the socket's own thread. While it blocks, the sender is held back. */
  public interface Receiver {
    void received(byte channel, ByteString data);
  }

  private final CountDownLatch answered = new CountDownLatch(1);
  private final CompletableFuture<IOException> end = new CompletableFuture<>();
  private final WebSocket socket;

  Channels(OkHttpClient http, Request request, Receiver receiver) {
    socket =
        http.newWebSocket(
            request.newBuilder().header("Sec-WebSocket-Protocol", PROTOCOL).build(),
            new Listener(receiver));
  }

  private final class Listener extends WebSocketListener {
    private final Receiver receiver;

    Listener(Receiver receiver) {
      this.receiver = receiver;
    }

    @Override
    public void onOpen(WebSocket unused, Response response) {
      answered.countDown();
    }

    @Override
    public void onMessage(WebSocket unused, ByteString message) {
      if (message.size() > 1) {
        receiver.received(message.getByte(0), message.substring(1));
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
      end.complete(why);
      answered.countDown();
    }
  }

  /** Waits for the server's answer. */
  Channels awaitOpen(long millis) throws IOException {
    try {
      IOException failure =
          answered.await(millis, MILLISECONDS)
              ? end.getNow(null)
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

  /** Returns why it has ended, once it has: with an {@link EOFException} if the process has. */
  public CompletableFuture<IOException> end() {
    return end;
  }

  /** Writes to the process's input. */
  public void write(String text) {
    socket.send(new Buffer().writeByte(INPUT).writeUtf8(text).readByteString());
  }

  /** Cuts the connection. The process sees the end of its input, and may live on. */
  @Override
  public void close() {
    socket.cancel();
  }
}
