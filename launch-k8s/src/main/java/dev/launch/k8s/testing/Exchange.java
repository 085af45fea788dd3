package dev.launch.k8s.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.launch.internal.concurrent.Threads;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.net.Socket;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import okhttp3.Call;
import okhttp3.Response;
import okio.Okio;
import org.jspecify.annotations.Nullable;

/** One client's connection to the proxy, and the request under way on it. */
final class Exchange {
  private final Socket socket;
  private final InputStream in;
  private final OutputStream out;
  private volatile @Nullable Call call;
  private volatile boolean frozen;
  final Map<String, String> headers = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
  byte[] body = new byte[0];

  Exchange(Socket socket) throws IOException {
    this.socket = socket;
    socket.setTcpNoDelay(true);
    in = new BufferedInputStream(socket.getInputStream());
    out = new BufferedOutputStream(socket.getOutputStream(), 1 << 16);
  }

  ApiRequest readRequest() throws IOException {
    String[] start = readLine().split(" ", -1);
    headers.clear();
    for (String line = readLine(); !line.isEmpty(); line = readLine()) {
      headers.put(
          line.substring(0, line.indexOf(':')), line.substring(line.indexOf(':') + 1).strip());
    }
    body = in.readNBytes(Integer.parseInt(headers.getOrDefault("Content-Length", "0")));
    // A client that takes us for a forward proxy sends the whole URL.
    return new ApiRequest(start[0], start[1].replaceFirst("^http://[^/]*", ""));
  }

  private String readLine() throws IOException {
    StringBuilder line = new StringBuilder();
    for (int next = in.read(); next != '\n'; next = in.read()) {
      if (next < 0) {
        throw new EOFException();
      }
      line.append((char) next);
    }
    return line.toString().strip();
  }

  void prepare(Call upstream) {
    call = upstream;
  }

  Response send() throws IOException {
    return requireNonNull(call).execute();
  }

  void relay(long limit) throws IOException {
    try (Response response = send()) {
      if (response.code() == 101) {
        tunnel(response, limit);
        return;
      }
      StringBuilder kept = new StringBuilder();
      for (String name : List.of("Content-Type", "Date", "Retry-After", "Warning")) {
        response
            .headers(name)
            .forEach(value -> kept.append(name).append(": ").append(value).append("\r\n"));
      }
      head(response.code(), kept.toString());
      InputStream source = response.body().byteStream();
      byte[] buffer = new byte[1 << 15];
      long left = limit;
      for (int count = source.read(buffer); count > 0; count = source.read(buffer)) {
        if (left > 0) {
          chunk(buffer, (int) Math.min(count, left));
        }
        left -= count;
        if (left < 0) {
          cut();
          return;
        }
      }
      chunk(buffer, 0);
    }
  }

  /** Passes on the bytes of an upgraded connection, such as that of an exec, in both directions. */
  private void tunnel(Response response, long limit) throws IOException {
    okio.Socket upstream = requireNonNull(response.socket());
    out.write(
        ("HTTP/1.1 101 \r\n" + response.headers() + "\n")
            .replaceAll("\r?\n", "\r\n")
            .getBytes(UTF_8));
    out.flush();
    Threads.start(
        "proxy-upgrade",
        () -> {
          try (OutputStream toServer = Okio.buffer(upstream.getSink()).outputStream()) {
            pump(in, toServer, Long.MAX_VALUE);
          } catch (IOException e) {
            // The other direction ends too, which closes the connection.
          } finally {
            upstream.cancel();
          }
        });
    try (InputStream fromServer = Okio.buffer(upstream.getSource()).inputStream()) {
      pump(fromServer, out, limit);
    } finally {
      cut();
    }
  }

  private void pump(InputStream from, OutputStream to, long limit) throws IOException {
    byte[] buffer = new byte[1 << 15];
    for (long left = limit; left > 0; ) {
      int count = from.read(buffer, 0, (int) Math.min(buffer.length, left));
      if (count < 0) {
        return;
      }
      if (!frozen) {
        to.write(buffer, 0, count);
        to.flush();
      }
      left -= count;
    }
  }

  void answer(int code, String extraHeaders, String text) throws IOException {
    head(code, extraHeaders);
    byte[] bytes = text.getBytes(UTF_8);
    if (bytes.length > 0) {
      chunk(bytes, bytes.length);
    }
    chunk(bytes, 0);
  }

  void head(int code, String extraHeaders) throws IOException {
    staySilentIfFrozen();
    out.write(
        ("HTTP/1.1 " + code + " \r\nTransfer-Encoding: chunked\r\n" + extraHeaders + "\r\n")
            .getBytes(UTF_8));
    out.flush();
  }

  private void chunk(byte[] bytes, int length) throws IOException {
    staySilentIfFrozen();
    out.write((Integer.toHexString(length) + "\r\n").getBytes(UTF_8));
    out.write(bytes, 0, length);
    out.write(new byte[] {'\r', '\n'});
    out.flush();
  }

  void freeze() {
    frozen = true;
  }

  private void staySilentIfFrozen() throws IOException {
    if (frozen) {
      staySilent();
    }
  }

  /** Says nothing until the client gives up. */
  void staySilent() throws IOException {
    in.transferTo(OutputStream.nullOutputStream());
    throw new EOFException();
  }

  void cut() {
    Call upstream = call;
    if (upstream != null) {
      upstream.cancel();
    }
    try {
      socket.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
