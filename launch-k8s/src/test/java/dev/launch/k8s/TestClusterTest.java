package dev.launch.k8s;

import static dev.launch.support.Eventually.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.google.gson.JsonObject;
import dev.launch.Cause;
import dev.launch.RunSpec;
import dev.launch.RunState;
import dev.launch.RunStatus;
import dev.launch.Runner;
import dev.launch.SubmittedRun;
import dev.launch.internal.text.Hashes;
import dev.launch.k8s.internal.api.Discovery;
import dev.launch.k8s.internal.api.Resource;
import dev.launch.k8s.internal.json.Json;
import dev.launch.support.Programs;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What the test cluster must offer, and must share with k3s. */
class TestClusterTest extends ClusterFixture {
  @TempDir Path dir;

  @Test
  void ranksFindEachOtherThroughAHeadlessService() throws Exception {
    String manifest =
        """
   --- {apiVersion: v1, kind: Service, metadata: {name: peers}, spec: {clusterIP: None, selector: {job-name: '${run_name}'}}}
   --- {apiVersion: batch/v1, kind: Job, spec: {completionMode: Indexed, completions: 2, parallelism: 2,
     template: {spec: {subdomain: peers, containers: [{name: main, env: [{name: FIRST, value: '${run_name}-0.peers'}]}]}}}}
   """;

    SubmittedRun run =
        runner()
            .submit(
                script(
                        "if [ $JOB_COMPLETION_INDEX = 0 ]; then nc -l -p 5000; else until echo hello | nc $FIRST 5000 2>/dev/null; do sleep 1; done; fi")
                    .manifest(manifest)
                    .build());

    assertEnds(run, RunState.FINISHED, null);
    assertThat(texts(run.logs())).containsExactly("hello");
  }

  @Test
  void aClaimOfTheDefaultClassKeepsItsFilesForTheNextRun() throws Exception {
    create(
        "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}}");
    Runner runner = runner();

    assertEnds(
        runner.submit(script("echo kept >/data/file").mountClaim("data", "/data").build()),
        RunState.FINISHED,
        null);

    assertThat(
            texts(
                runner
                    .submit(script("cat /data/file").mountClaim("data", "/data").build())
                    .followLogs()))
        .containsExactly("kept");
  }

  @Test
  void itIsNotEmpty() {
    eventually(() -> assertThat(admin.list(Resource.PODS, "kube-system", "")).isNotEmpty());
    assertThat(new Discovery(admin).apiVersions()).contains("metrics.k8s.io/v1beta1");
  }

  /**
   * Returns a layer with one text file, and the configuration of an image that has only that layer.
   */
  @SuppressWarnings("ArrayRecordComponent") // never compared
  private record Image(byte[] layer, byte[] config) {
    static String digest(byte[] bytes) throws Exception {
      return "sha256:"
          + HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(bytes));
    }
  }

  private Image ownImage() throws Exception {
    Files.writeString(dir.resolve("file"), Hashes.random(10));
    Programs.run(new ProcessBuilder("tar", "-cf", "layer.tar", "file").directory(dir.toFile()));
    byte[] layer = Files.readAllBytes(dir.resolve("layer.tar"));
    String architecture = Json.text(realNode(), "status.nodeInfo.architecture");
    return new Image(
        layer,
        Json.write(
                Json.of(
                    "architecture",
                    architecture,
                    "os",
                    "linux",
                    "rootfs",
                    Json.of("type", "layers", "diff_ids", List.of(Image.digest(layer)))))
            .getBytes(UTF_8));
  }

  /** The image has no program. The runtime can say so only once it has the image. */
  private void assertReachesTheNode(String image) throws Exception {
    RunStatus status =
        assertEnds(
            closing(builder().startGracePeriod(Duration.ZERO).build())
                .submit(RunSpec.builder().image(image).command("/file").build()),
            RunState.FAILED,
            Cause.CONFIGURATION);
    assertThat(status.message()).contains("/file", "permission denied");
  }

  @Test
  void anArchiveIsLoaded() throws Exception {
    assumeTrue(namespace.cluster().canLoadImages(), "The cluster was not started by the kit");
    Files.write(dir.resolve("config.json"), ownImage().config());
    Files.writeString(
        dir.resolve("manifest.json"),
        "[{\"Config\": \"config.json\", \"RepoTags\": [\"loaded:1\"], \"Layers\": [\"layer.tar\"]}]");
    Programs.run(
        new ProcessBuilder("tar", "-cf", "image.tar", "manifest.json", "config.json", "layer.tar")
            .directory(dir.toFile()));

    namespace.cluster().loadImage(dir.resolve("image.tar"));

    assertReachesTheNode("loaded:1");
  }

  @Test
  void theNodePullsWhatATestHasPushed() throws Exception {
    Image image = ownImage();
    String repository = "http://" + namespace.cluster().registry() + "/v2/" + namespace.name();
    JsonObject manifest =
        Json.of(
            "schemaVersion",
            2,
            "config",
            push(repository, image.config(), "config.v1+json"),
            "layers",
            List.of(push(repository, image.layer(), "layer.v1.tar")));

    send(
        "PUT",
        repository + "/manifests/1",
        "application/vnd.oci.image.manifest.v1+json",
        Json.write(manifest).getBytes(UTF_8));

    assertReachesTheNode(namespace.cluster().registry() + "/" + namespace.name() + ":1");
  }

  private static JsonObject push(String repository, byte[] blob, String type) throws Exception {
    String upload = send("POST", repository + "/blobs/uploads/", "text/plain", new byte[0]);
    send("PUT", upload + "&digest=" + Image.digest(blob), "application/octet-stream", blob);
    return Json.of(
        "mediaType",
        "application/vnd.oci.image." + type,
        "digest",
        Image.digest(blob),
        "size",
        blob.length);
  }

  /** Returns the answer's location. */
  private static String send(String method, String url, String type, byte[] body) throws Exception {
    HttpResponse<String> response =
        HttpClient.newBuilder()
            .proxy(HttpClient.Builder.NO_PROXY)
            .version(HttpClient.Version.HTTP_1_1)
            .build()
            .send(
                HttpRequest.newBuilder(URI.create(url))
                    .header("Content-Type", type)
                    .method(method, HttpRequest.BodyPublishers.ofByteArray(body))
                    .build(),
                HttpResponse.BodyHandlers.ofString());
    assertThat(response.statusCode()).as(response.body()).isBetween(200, 299);
    return response.headers().firstValue("Location").orElseThrow();
  }
}
