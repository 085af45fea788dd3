package dev.launch.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import dev.launch.RunSpec;
import dev.launch.k8s.KubernetesRunner;
import dev.launch.k8s.testing.TestCluster;
import io.kubernetes.client.openapi.ApiClient;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.Function;
import java.util.function.IntConsumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import okhttp3.MediaType;
import okhttp3.Request;
import okhttp3.RequestBody;
import okhttp3.Response;

/** Running Jobs and their pods on a real API server, written by us in place of the controllers. */
final class Fleet {
  static final String OWNER = "bench";

  /** A Job and its pod as the server returns them. */
  record Templates(JsonObject job, JsonObject pod) {}

  final TestCluster cluster;
  final String namespace;

  Fleet(TestCluster cluster) {
    this.cluster = cluster;
    namespace = cluster.createNamespace("bench").name();
  }

  static RunSpec spec(String id) {
    return RunSpec.builder()
        .id(id)
        .image("team/train:v42")
        .command("python", "train.py", "--epochs=90")
        .env("DATASET", "/data/imagenet")
        .env("BATCH_SIZE", "256")
        .env("LEARNING_RATE", "0.1")
        .cpu("8")
        .memory("64Gi")
        .gpus(1)
        .sharedMemory("8Gi")
        .label("team", "vision")
        .build();
  }

  Templates load(String owner, int count) throws Exception {
    Templates first = add(owner, 0);
    inParallel(count - 1, index -> add(owner, index + 1));
    return first;
  }

  static void inParallel(int count, IntConsumer task)
      throws InterruptedException, ExecutionException {
    ExecutorService threads = Executors.newFixedThreadPool(8);
    try {
      for (Future<Object> done :
          threads.invokeAll(
              IntStream.range(0, count)
                  .mapToObj(index -> Executors.callable(() -> task.accept(index)))
                  .toList())) {
        done.get();
      }
    } finally {
      threads.shutdown();
    }
  }

  private Templates add(String owner, int index) {
    String jobs = "/apis/batch/v1/namespaces/" + namespace + "/jobs";
    String pods = "/api/v1/namespaces/" + namespace + "/pods";
    JsonObject job =
        send(
            cluster.client(),
            "POST",
            jobs,
            KubernetesRunner.builder()
                .owner(owner)
                .namespace(namespace)
                .render(spec("train-" + index))
                .workload()
                .toString());
    String name = job.getAsJsonObject("metadata").get("name").getAsString();
    JsonObject pod = job.getAsJsonObject("spec").getAsJsonObject("template").deepCopy();
    pod.getAsJsonObject("metadata").addProperty("name", name + "-x7k2p");
    pod.getAsJsonObject("metadata").addProperty("generateName", name + "-");
    pod.getAsJsonObject("metadata")
        .add(
            "ownerReferences",
            JsonParser.parseString(
                "[{apiVersion: 'batch/v1', kind: Job, controller: true, name: '"
                    + name
                    + "', uid: "
                    + job.getAsJsonObject("metadata").get("uid")
                    + "}]"));
    pod.getAsJsonObject("spec").addProperty("nodeName", "node-" + index % 1000);
    send(cluster.client(), "POST", pods, pod.toString());
    String now = Instant.now().truncatedTo(ChronoUnit.SECONDS).toString();
    String conditions =
        Stream.of(
                "PodReadyToStartContainers",
                "Initialized",
                "Ready",
                "ContainersReady",
                "PodScheduled")
            .map(type -> "{type: " + type + ", status: 'True', lastTransitionTime: 'NOW'}")
            .collect(Collectors.joining(","));
    String podStatus =
        "{status: {phase: Running, startTime: 'NOW', hostIP: '127.0.0.1', podIP: '127.0.0.2', conditions: ["
            + conditions
            + "], containerStatuses: [{name: main, ready: true, started: true, restartCount: 0,"
            + " image: 'team/train:v42', imageID: 'sha256:HASH', containerID: 'containerd://HASH', state: {running: {startedAt: 'NOW'}}}]}}";
    Function<String, String> fill =
        text ->
            JsonParser.parseString(
                    text.replace("NOW", now).replace("HASH", "0123456789abcdef".repeat(4)))
                .toString();
    return new Templates(
        send(
            cluster.client(),
            "PATCH",
            jobs + "/" + name + "/status",
            fill.apply(
                "{status: {active: 1, ready: 1, terminating: 0, startTime: 'NOW', uncountedTerminatedPods: {}}}")),
        send(
            cluster.client(), "PATCH", pods + "/" + name + "-x7k2p/status", fill.apply(podStatus)));
  }

  static JsonObject send(ApiClient client, String method, String path, String json) {
    RequestBody body =
        RequestBody.create(
            json.getBytes(UTF_8),
            MediaType.get(
                method.equals("PATCH") ? "application/merge-patch+json" : "application/json"));
    String query =
        method.equals("PATCH")
            ? "?fieldManager=kubelet"
            : "?fieldManager=launch&fieldValidation=Strict";
    try (Response response =
        client
            .getHttpClient()
            .newCall(
                new Request.Builder()
                    .url(client.getBasePath() + path + query)
                    .method(method, body)
                    .build())
            .execute()) {
      String text = response.body().string();
      if (!response.isSuccessful()) {
        throw new IOException(text);
      }
      return JsonParser.parseString(text).getAsJsonObject();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
