package dev.launch.bench;

import static java.util.Objects.requireNonNull;

import dev.launch.RunState;
import dev.launch.Runner;
import dev.launch.k8s.KubernetesRunner;
import dev.launch.support.Eventually;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import io.fabric8.kubernetes.client.dsl.Informable;
import io.fabric8.kubernetes.client.informers.cache.ReducedStateItemStore;
import io.kubernetes.client.common.KubernetesObject;
import io.kubernetes.client.informer.ResourceEventHandler;
import io.kubernetes.client.informer.SharedIndexInformer;
import io.kubernetes.client.informer.SharedInformerFactory;
import io.kubernetes.client.openapi.ApiClient;
import io.kubernetes.client.openapi.apis.BatchV1Api;
import io.kubernetes.client.openapi.apis.CoreV1Api;
import io.kubernetes.client.openapi.models.V1Job;
import io.kubernetes.client.openapi.models.V1JobList;
import io.kubernetes.client.openapi.models.V1Pod;
import io.kubernetes.client.openapi.models.V1PodList;
import io.kubernetes.client.util.ClientBuilder;
import io.kubernetes.client.util.KubeConfig;
import java.io.IOException;
import java.io.OutputStream;
import java.io.StringReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import okhttp3.Call;
import okhttp3.Request;
import okhttp3.Response;

/** The ways to follow an owner's Jobs and pods that are compared. */
record Readers(Path kubeconfig, String namespace, String owner, Heard heard) {
  static final List<String> ALL =
      List.of("launch", "floor", "official", "official-tuned", "fabric8", "fabric8-tuned");

  /** What a reader's listeners were told. */
  interface Heard {
    void job();

    void pod(int restarts);

    void end();
  }

  private String selector() {
    return "launch.dev/owner=" + owner;
  }

  /** Starts a reader, and returns once it has read everything. */
  AutoCloseable start(String name) throws Exception {
    return switch (name) {
      case "launch" -> launch();
      case "floor" -> floor();
      case "official", "official-tuned" -> official(name.endsWith("tuned"));
      default -> fabric8(name.endsWith("tuned"));
    };
  }

  private AutoCloseable launch() throws InterruptedException, TimeoutException {
    KubernetesRunner.Builder builder =
        KubernetesRunner.builder().kubeconfig(kubeconfig).owner(owner);
    Runner runner =
        (namespace.equals("all") ? builder.followAllNamespaces() : builder.namespace(namespace))
            .build();
    runner
        .monitor()
        .subscribe(
            (run, status) -> {
              if (status.state().isFinal()) {
                heard.end();
              } else if (status.state() == RunState.RUNNING) {
                heard.job();
                status.pods().forEach(pod -> heard.pod(pod.restarts()));
              }
            });
    runner.monitor().awaitSynced(Duration.ofMinutes(10));
    return runner;
  }

  ApiClient officialClient() throws IOException {
    return ClientBuilder.kubeconfig(
            KubeConfig.loadKubeConfig(new StringReader(Files.readString(kubeconfig))))
        .build();
  }

  AutoCloseable dropWatchOfJobs() throws IOException {
    ApiClient client = officialClient();
    Call call =
        client
            .getHttpClient()
            .newCall(
                new Request.Builder()
                    .url(
                        client.getBasePath()
                            + "/apis/batch/v1/namespaces/"
                            + namespace
                            + "/jobs?watch=true&labelSelector="
                            + selector())
                    .build());
    Response response = call.execute();
    new Thread(
            new FutureTask<>(
                () -> response.body().byteStream().transferTo(OutputStream.nullOutputStream())))
        .start();
    return call::cancel;
  }

  private AutoCloseable floor() throws IOException {
    ApiClient client = officialClient();
    for (String path :
        List.of(
            "/apis/batch/v1/namespaces/" + namespace + "/jobs",
            "/api/v1/namespaces/" + namespace + "/pods")) {
      try (Response response =
          client
              .getHttpClient()
              .newCall(
                  new Request.Builder()
                      .url(client.getBasePath() + path + "?labelSelector=" + selector())
                      .build())
              .execute()) {
        response.body().byteStream().transferTo(OutputStream.nullOutputStream());
      }
    }
    return client.getHttpClient().connectionPool()::evictAll;
  }

  /** Its informer cannot page, so tuning is a transform that drops what no status needs. */
  private AutoCloseable official(boolean tuned) throws IOException {
    ApiClient client = officialClient();
    SharedInformerFactory factory = new SharedInformerFactory(client);
    SharedIndexInformer<V1Job> jobs =
        factory.sharedIndexInformerFor(
            call ->
                new BatchV1Api(client)
                    .listNamespacedJob(namespace)
                    .labelSelector(selector())
                    .resourceVersion(call.resourceVersion)
                    .timeoutSeconds(call.timeoutSeconds)
                    .watch(call.watch)
                    .buildCall(null),
            V1Job.class,
            V1JobList.class);
    SharedIndexInformer<V1Pod> pods =
        factory.sharedIndexInformerFor(
            call ->
                new CoreV1Api(client)
                    .listNamespacedPod(namespace)
                    .labelSelector(selector())
                    .resourceVersion(call.resourceVersion)
                    .timeoutSeconds(call.timeoutSeconds)
                    .watch(call.watch)
                    .buildCall(null),
            V1Pod.class,
            V1PodList.class);
    if (tuned) {
      jobs.setTransform(job -> ((V1Job) job).spec(null));
      pods.setTransform(pod -> ((V1Pod) pod).spec(null));
    }
    jobs.addEventHandler(officialHandler(job -> heard.job()));
    pods.addEventHandler(
        officialHandler(
            pod ->
                heard.pod(
                    requireNonNull(requireNonNull(pod.getStatus()).getContainerStatuses())
                        .get(0)
                        .getRestartCount())));
    factory.startAllRegisteredInformers();
    Eventually.eventually(() -> Subject.check(jobs.hasSynced() && pods.hasSynced()));
    return factory::stopAllRegisteredInformers;
  }

  private static <T extends KubernetesObject> ResourceEventHandler<T> officialHandler(
      Consumer<T> listener) {
    return new ResourceEventHandler<>() {
      @Override
      public void onAdd(T object) {
        listener.accept(object);
      }

      @Override
      public void onUpdate(T old, T object) {
        listener.accept(object);
      }

      @Override
      public void onDelete(T object, boolean unknown) {}
    };
  }

  private AutoCloseable fabric8(boolean tuned) throws Exception {
    Config config = Config.fromKubeconfig(Files.readString(kubeconfig));
    config.setRequestTimeout(300_000);
    config.setOnlyHttpWatches(
        config.getMasterUrl().startsWith("http:")); // our loopback servers have no WebSockets
    KubernetesClient client = new KubernetesClientBuilder().withConfig(config).build();
    CompletableFuture<Void> jobs =
        inform(
            client,
            client.batch().v1().jobs().inNamespace(namespace).withLabelSelector(selector()),
            Job.class,
            tuned,
            job -> heard.job());
    inform(
            client,
            client.pods().inNamespace(namespace).withLabelSelector(selector()),
            Pod.class,
            tuned,
            pod -> heard.pod(pod.getStatus().getContainerStatuses().get(0).getRestartCount()))
        .get();
    jobs.get();
    return client;
  }

  private static <T extends HasMetadata> CompletableFuture<Void> inform(
      KubernetesClient client,
      Informable<T> resource,
      Class<T> type,
      boolean tuned,
      Consumer<T> listener) {
    var informer = (tuned ? resource.withLimit(500L) : resource).runnableInformer(0);
    if (tuned) {
      informer.itemStore(
          new ReducedStateItemStore<>(
              ReducedStateItemStore.NAME_KEY_STATE,
              type,
              client.getKubernetesSerialization(),
              "metadata.labels",
              "status"));
    }
    informer.addEventHandler(
        new io.fabric8.kubernetes.client.informers.ResourceEventHandler<>() {
          @Override
          public void onAdd(T object) {
            listener.accept(object);
          }

          @Override
          public void onUpdate(T old, T object) {
            listener.accept(object);
          }

          @Override
          public void onDelete(T object, boolean unknown) {}
        });
    return informer.start().toCompletableFuture();
  }
}
