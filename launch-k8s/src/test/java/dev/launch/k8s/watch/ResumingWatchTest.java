package dev.launch.k8s.watch;

import static dev.launch.support.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import com.google.gson.JsonObject;
import dev.launch.k8s.ClusterFixture;
import dev.launch.k8s.internal.auth.ClusterAccess;
import dev.launch.k8s.internal.json.Json;
import dev.launch.k8s.testing.ApiRequest;
import dev.launch.k8s.testing.Fault;
import dev.launch.k8s.testing.FaultProxy;
import io.kubernetes.client.openapi.ApiClient;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class ResumingWatchTest extends ClusterFixture {
  private final List<String> heard = new CopyOnWriteArrayList<>();

  private ResumingWatch watch(FaultProxy proxy) {
    ApiClient client = ClusterAccess.of(null, proxy.kubeconfig(), null).client();
    return closing(
        ResumingWatch.builder(client, "v1", "configmaps")
            .namespace(namespace.name())
            .labelSelector("watched=yes")
            .requestTimeout(Duration.ofSeconds(3))
            .start(
                ObjectReader.trees(),
                new WatchHandler<>() {
                  @Override
                  public void updated(JsonObject object) {
                    heard.add("+" + Json.text(object, "metadata.name"));
                  }

                  @Override
                  public void deleted(JsonObject object) {
                    heard.add("-" + Json.text(object, "metadata.name"));
                  }
                }));
  }

  private FaultProxy adminProxy() {
    return closing(FaultProxy.start(namespace.cluster().kubeconfig()));
  }

  private void add(String name) {
    create(
        "{apiVersion: v1, kind: ConfigMap, metadata: {name: "
            + name
            + ", labels: {watched: 'yes'}}}");
  }

  static Stream<Arguments> faults() {
    return Stream.of(
        arguments("410", Fault.status(410, "Expired"), true),
        arguments("410 in the stream", Fault.expiredInStream(), true),
        arguments("empty streams", Fault.emptyStream(), true),
        arguments("a cut in mid-event", Fault.cutAfterBytes(70), false),
        arguments("429", Fault.retryAfter(429, Duration.ofSeconds(1)), false),
        arguments("silence", Fault.silence(), false));
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("faults")
  void noChangeIsMissedOrRepeated(String name, Fault fault, boolean listsAgain) {
    add("kept");
    add("removed");
    FaultProxy proxy = adminProxy();
    ResumingWatch watch = watch(proxy);
    eventually(() -> assertThat(watch.health().isFresh()).isTrue());
    AtomicBoolean down = new AtomicBoolean(true);
    proxy.inject(request -> down.get(), Fault.disconnect());
    proxy.inject(ApiRequest::isWatch, fault, 3);
    proxy.cutConnections();
    delete(path("v1", "ConfigMap", "removed"));
    add("added");
    down.set(false);

    eventually(() -> assertThat(heard).contains("+added", "-removed"));
    add("later");
    eventually(
        () ->
            assertThat(heard)
                .containsExactlyInAnyOrder("+kept", "+removed", "-removed", "+added", "+later"));
    if (listsAgain) {
      assertThat(watch.health().counters().get("lists")).isGreaterThan(1);
    }
  }

  @Test
  void anExpiredContinueTokenStartsTheListAgain() {
    IntStream.range(0, 501).forEach(index -> add("map-" + index));
    FaultProxy proxy = adminProxy();
    proxy.inject(
        request -> request.target().contains("continue="), Fault.status(410, "Expired"), 1);
    ResumingWatch watch = watch(proxy);

    eventually(() -> assertThat(watch.health().isFresh()).isTrue());
    assertThat(proxy.faultsInjected()).isEqualTo(1);
    assertThat(heard).hasSize(501).doesNotHaveDuplicates();
  }
}
