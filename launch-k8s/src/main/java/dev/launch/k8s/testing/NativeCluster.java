package dev.launch.k8s.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The {@code local-cluster} script, which takes its cluster down when our end of a pipe closes. */
final class NativeCluster implements TestCluster.Provider {
  private static final String ADVICE =
      "No test cluster can be started. Set LAUNCH_TEST_KUBECONFIG to a cluster's kubeconfig; or run Docker, with"
          + " testcontainers-k3s on the class path; or, as root on Debian 12, install micromamba. ";

  private final Path scratch;
  private final Map<String, String> env;
  private final Process server;

  NativeCluster(boolean withNode, List<String> controllerFlags) {
    try (InputStream script = NativeCluster.class.getResourceAsStream("local-cluster")) {
      scratch = Files.createTempDirectory("launch-cluster");
      Files.copy(requireNonNull(script), scratch.resolve("local-cluster"));
      env =
          Map.of(
              "CLUSTER_SCRATCH",
              scratch.toString(),
              "CLUSTER_DIR",
              scratch.resolve("state").toString(),
              "CLUSTER_PORT",
              Integer.toString(freePorts()),
              "CONTROLLER_ARGS",
              String.join(" ", controllerFlags));
      ProcessBuilder serve =
          new ProcessBuilder(script("serve", List.of(withNode ? "" : "--no-node")));
      serve.environment().putAll(env);
      server = serve.redirectErrorStream(true).start();
      BufferedReader output = server.inputReader(UTF_8);
      StringJoiner printed = new StringJoiner("\n");
      for (String line = output.readLine();
          !scratch.resolve("state/kubeconfig").toString().equals(line);
          line = output.readLine()) {
        if (line == null) {
          throw new IllegalStateException(ADVICE + printed);
        }
        printed.add(line);
      }
    } catch (IOException e) {
      throw new IllegalStateException(ADVICE + e, e);
    }
  }

  /** Returns the first of seven, below the range that the kernel hands out. */
  static int freePorts() {
    while (true) {
      int first = ThreadLocalRandom.current().nextInt(20_000, 30_000);
      if (IntStream.range(first, first + 7).allMatch(NativeCluster::isFree)) {
        return first;
      }
    }
  }

  private static boolean isFree(int port) {
    try (ServerSocket socket = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
      return socket.isBound();
    } catch (IOException e) {
      return false;
    }
  }

  /** In a session of its own, so that Ctrl-C does not end it before it has cleaned up. */
  private List<String> script(String command, List<String> arguments) {
    return Stream.concat(
            Stream.of(
                "setsid", "--wait", "bash", scratch.resolve("local-cluster").toString(), command),
            arguments.stream())
        .toList();
  }

  @Override
  public Path kubeconfig() {
    return scratch.resolve("state/kubeconfig");
  }

  void restartApiServer() {
    run(script("restart-api", List.of()), env);
  }

  @Override
  public String kubectl(List<String> arguments) {
    return run(script("kubectl", arguments), env);
  }

  @Override
  public void loadImage(Path archive) {
    run(script("load-image", List.of(archive.toString())), env);
  }

  @Override
  public synchronized void close() {
    try {
      if (server.isAlive()) {
        server.getOutputStream().close();
        String output = new String(server.getInputStream().readAllBytes(), UTF_8);
        if (server.onExit().join().exitValue() != 0) {
          throw new IllegalStateException("The test cluster did not stop: " + output);
        }
      }
    } catch (IOException e) {
      throw new IllegalStateException(e);
    }
  }
}
