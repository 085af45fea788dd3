package dev.launch.support;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;

/** A link to a port on loopback, which can go down or silent. */
public final class TcpProxy implements AutoCloseable {
  private final ServerSocket server = new ServerSocket(0, 200, InetAddress.getLoopbackAddress());
  private final Set<Socket> sockets = ConcurrentHashMap.newKeySet();
  private final Set<Socket> silent = ConcurrentHashMap.newKeySet();
  private final AtomicInteger refused = new AtomicInteger();
  private volatile boolean down;
  private volatile boolean allSilent;
  private volatile String trigger = "";

  public TcpProxy(int target) throws IOException {
    start(
        () -> {
          while (true) {
            Socket client = server.accept();
            if (down) {
              refused.incrementAndGet();
              client.close();
              continue;
            }
            start(() -> connect(client, target));
          }
        });
  }

  private interface Task {
    void run() throws IOException;
  }

  private static void start(Task task) {
    Thread thread =
        new Thread(
            () -> {
              try {
                task.run();
              } catch (IOException expected) {
                // The socket was closed.
              }
            });
    thread.setDaemon(true);
    thread.start();
  }

  private void connect(Socket client, int target) throws IOException {
    sockets.add(client);
    try {
      Socket upstream = new Socket(InetAddress.getLoopbackAddress(), target);
      sockets.add(upstream);
      start(() -> relay(upstream, client));
      relay(client, upstream);
    } catch (ConnectException e) {
      client.close();
    }
  }

  private void relay(Socket from, Socket to) throws IOException {
    try {
      copy(from, to);
    } finally {
      if (!silent.contains(from)) {
        to.close();
      }
    }
  }

  private void copy(Socket from, Socket to) throws IOException {
    to.setTcpNoDelay(true);
    byte[] buffer = new byte[1 << 16];
    for (int count = from.getInputStream().read(buffer);
        count > 0;
        count = from.getInputStream().read(buffer)) {
      if (allSilent || silent.contains(from)) {
        silent.addAll(List.of(from, to));
        return;
      }
      if (!trigger.isEmpty() && new String(buffer, 0, count, ISO_8859_1).contains(trigger)) {
        allSilent = true;
      }
      to.getOutputStream().write(buffer, 0, count);
    }
  }

  public int port() {
    return server.getLocalPort();
  }

  /**
   * Passes on the next bytes that hold this text. From then on, no connection that is used passes
   * on anything ever again.
   */
  public void goSilentAfter(String text) {
    trigger = text;
  }

  /** From now on, no connection that is used passes on anything ever again. */
  public void goSilent() {
    allSilent = true;
  }

  public int silentConnections() {
    return silent.size() / 2;
  }

  public boolean isSilent() {
    return allSilent;
  }

  /** Closes every connection, and each new one. */
  public void goDown() throws IOException {
    down = true;
    for (Socket socket : sockets) {
      socket.close();
    }
  }

  public int refusedConnections() {
    return refused.get();
  }

  /** Lets new connections work. */
  public void heal() {
    trigger = "";
    allSilent = false;
    down = false;
  }

  @Override
  public void close() throws IOException {
    server.close();
    goDown();
  }
}
