package dev.launch.k8s;
import java.net.InetSocketAddress;
import dev.launch.k8s.internal.json.Json;
import dev.launch.RunState;
import java.io.IOException;
import dev.launch.Cause;
import java.util.concurrent.CompletableFuture;
import java.time.Duration;
import java.net.InetAddress;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.api.Test;
import java.util.concurrent.atomic.AtomicBoolean;
import dev.launch.SubmittedRun;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import static dev.launch.support.Eventually.eventually;
import static org.junit.jupiter.api.Assumptions.assumeTrue;
import com.sun.net.httpserver.HttpHandler;
import com.sun.net.httpserver.HttpServer;

/** Pulls from a registry on this host's loopback address, which only a node on this host reaches. */
class ImagePullTest extends ClusterTest {
  private String imageAt(HttpHandler registry) throws IOException {
    assumeTrue(Json.text(admin.get("/version").orThrow("read"), "gitVersion").matches("v[\\d.]+(\\+(?!k3s).*|-.*)?"), "k3s runs in a container");
    HttpServer server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.createContext("/", exchange -> {
      try (exchange) {
        registry.handle(exchange);
      }
    });
    server.start();
    closing(() -> server.stop(0));
    return "127.0.0.1:" + server.getAddress().getPort() + "/team/train:v1";
  }

  @Test
  void anImageThatDoesNotExistGetsOnlyAShortGracePeriod() throws Exception {
    SubmittedRun run = runner().submit(script("true").image(imageAt(exchange -> exchange.sendResponseHeaders(404, -1))).build());

    assertThat(assertEnds(run, RunState.FAILED, Cause.IMAGE_PULL).message()).contains("of 10 s", "not found");
  }

  @Test
  void aPullThatIsUnderWayOutlastsTheGracePeriodOfAnEarlierError() throws Exception {
    AtomicBoolean failing = new AtomicBoolean(true);
    CompletableFuture<Long> pulling = new CompletableFuture<>();
    CompletableFuture<Void> answer = new CompletableFuture<>();
    String image = imageAt(exchange -> {
      if (!failing.get()) {
        pulling.complete(System.nanoTime());
        answer.join();
      }
      exchange.sendResponseHeaders(503, -1);
    });
    closing(() -> answer.complete(null));
    SubmittedRun run = closing(builder().startGracePeriod(Duration.ofSeconds(30)).build()).submit(script("true").image(image).build());
    eventually(() -> assertThat(run.status().cause()).contains(Cause.IMAGE_PULL));
    failing.set(false);

    assertThatThrownBy(() -> run.await(Duration.ofSeconds(35))).isInstanceOf(TimeoutException.class);

    assertThat(pulling).isDone();
  }
}
