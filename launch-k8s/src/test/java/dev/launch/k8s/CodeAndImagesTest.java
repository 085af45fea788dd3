package dev.launch.k8s;

import static dev.launch.support.Eventually.eventually;
import static dev.launch.support.Folders.commit;
import static dev.launch.support.Folders.write;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.cloud.tools.jib.api.Containerizer;
import com.google.cloud.tools.jib.api.Jib;
import com.google.cloud.tools.jib.api.RegistryImage;
import com.google.cloud.tools.jib.api.buildplan.Platform;
import com.google.gson.JsonObject;
import dev.launch.Cause;
import dev.launch.Code;
import dev.launch.LaunchException;
import dev.launch.RunSpec;
import dev.launch.RunState;
import dev.launch.SubmittedRun;
import dev.launch.image.ImageBuilder;
import dev.launch.k8s.internal.json.Json;
import dev.launch.k8s.internal.json.Located;
import dev.launch.k8s.internal.kind.KubeflowAdapter;
import dev.launch.k8s.status.WorkloadKind;
import dev.launch.k8s.testing.TestCluster;
import dev.launch.support.Jvms;
import dev.launch.support.Programs;
import java.io.File;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.FutureTask;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A folder or a commit on the real cluster, in a ConfigMap and in an image. */
class CodeAndImagesTest extends ClusterFixture {
  private static TestEngine engine;
  private static String base;
  @TempDir Path dir;

  /**
   * Pushes a base that has an entry point, a user, and a stand-in for Python that notes when it is
   * run.
   */
  @BeforeAll
  static void pushBase(TestCluster cluster, @TempDir Path folder) throws IOException {
    engine = new TestEngine();
    write(
        folder,
        "python",
        "#!/bin/sh\necho $PIP_BREAK_SYSTEM_PACKAGES >/tmp/guard; echo \"$* $(cat requirements.txt)\" >/tmp/installed; cat /proc/sys/kernel/random/uuid >>/tmp/installed; ! grep broken requirements.txt",
        "Dockerfile",
        "ARG BASE_IMAGE\nFROM $BASE_IMAGE\nCOPY python /bin/\nUSER 1000\nENTRYPOINT [\"sh\", \"-c\"]");
    base = images(cluster, "base").build().build("busybox:1.36", Code.directory(folder));
  }

  @AfterAll
  static void removeEngine() {
    engine.close();
  }

  private static ImageBuilder.Builder images(TestCluster cluster, String repository) {
    return engine
        .images()
        .repository(cluster.privateRegistry() + "/" + repository)
        .allowPlainHttp()
        .credentials("launch", "launch-test");
  }

  private ImageBuilder.Builder images() {
    return images(namespace.cluster(), namespace.name()).cacheDirectory(dir.resolve(".cache"));
  }

  private List<String> output(RunSpec.Builder spec) throws Exception {
    SubmittedRun run = runner().submit(spec.build());
    assertEnds(run, RunState.FINISHED, null);
    return texts(run.logs());
  }

  private RunSpec.Builder pulling(String image, String script) {
    return RunSpec.builder()
        .image(image)
        .args(script)
        .registryCredentials(namespace.cluster().privateRegistry(), "launch", "launch-test");
  }

  @Test
  void aCommitRunsUnderTheRestrictedPolicyAndItsConfigMapGoesWithIt() throws Exception {
    Code code =
        Code.git(dir.toString(), commit(write(dir, "train.sh", "echo trained; cat /bin/extra")));
    SubmittedRun run =
        closing(builder().policy(RestrictedPolicy.builder().build()).build())
            .submit(
                RunSpec.builder()
                    .image("busybox:1.36")
                    .args("sh", "train.sh")
                    .code(code)
                    .file("/bin/extra", "beside")
                    .build());

    assertEnds(run, RunState.FINISHED, null);
    assertThat(texts(run.logs())).containsExactly("trained", "beside");
    run.delete();
    eventually(() -> assertThat(list("v1", "ConfigMap")).noneMatch(map -> map.has("binaryData")));
  }

  /** Some builds of BusyBox have tar built into the shell, so this shell is told to deny it. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '#',
      value = {"sh # rm /bin/sh", "tar # rm /bin/sh && cp /no-tar /bin/sh"})
  void anImageThatLacksAToolSaysSoAndAHelperImageMendsIt(String tool, String change)
      throws Exception {
    write(
        dir,
        "Dockerfile",
        "FROM busybox:1.36\nCOPY no-tar /\nRUN " + change + "\nUSER 1000",
        "lib/a",
        "",
        "no-tar",
        "#!/bin/ash\nexec ash $1 \"command() { [ \\$2 != tar ]; }; $2\"");
    RunSpec spec =
        pulling(images().build().build(Code.directory(dir)), "")
            .args("touch", "lib/a", "lib/b")
            .code(Code.directory(dir))
            .build();

    assertThat(assertEnds(runner().submit(spec), RunState.FAILED, Cause.CONFIGURATION).message())
        .contains("has no " + tool + ",", "helperImage(");
    assertEnds(
        closing(builder().helperImage("busybox:1.36").build()).submit(spec),
        RunState.FINISHED,
        null);
  }

  @Test
  void everyKindWithAPodTemplateGetsTheCode() throws IOException {
    Code code = Code.directory(write(dir, "a", ""));
    RunSpec gang = PyTorchJob.builder().image("i").nodes(2).with(spec -> spec.code(code)).build();

    assertThat(KubeflowAdapter.PYTORCH_JOB.podTemplates())
        .flatMap(
            path -> Located.at(KubernetesRunner.builder().render(gang).workload(), List.of(path)))
        .hasSize(2)
        .allSatisfy(
            template ->
                assertThat(template.toString())
                    .contains("\"workingDir\":\"/app\"", "\"mountPath\":\"/app\""));
    assertThatThrownBy(
            () ->
                KubernetesRunner.builder()
                    .render(
                        RunSpec.builder()
                            .manifest(KindsTest.manifest(WorkloadKind.TRAIN_JOB, ""))
                            .code(code)
                            .build()))
        .hasMessageContaining("no pod template for code");
  }

  @Test
  void anImageKeepsItsBaseAndAnEditUploadsOnlyTheCode() throws Exception {
    List<String> progress = new CopyOnWriteArrayList<>();
    ImageBuilder images = images().listener(progress::add).build();
    write(dir, "run.sh", "#!/bin/sh\nid -u; cat 模型 empty", "模型", "first", "empty", "");

    String first = images.addCode(base, Code.directory(dir));
    Set<String> blobs = blobsOf(first);
    Files.setLastModifiedTime(
        dir.resolve("run.sh"), java.nio.file.attribute.FileTime.fromMillis(0));
    assertThat(images.addCode(base, Code.directory(dir)))
        .isEqualTo(first)
        .matches(".*/" + namespace.name() + "@sha256:\\p{XDigit}{64}");
    String second = images.addCode(base, Code.directory(write(dir, "模型", "second")));

    assertThat(blobs).containsAll(blobsOf(base)).hasSize(blobsOf(base).size() + 1);
    assertThat(blobsOf(second)).filteredOn(blob -> !blobs.contains(blob)).hasSize(1);
    assertThat(output(pulling(first, "./run.sh"))).containsExactly("1000", "first");
    assertThat(output(pulling(second, "./run.sh"))).containsExactly("1000", "second");
    assertThat(progress)
        .anyMatch(line -> line.contains(second))
        .noneMatch(line -> line.contains("launch-test"));
  }

  private static HttpResponse<String> manifest(String image, String method, String body)
      throws Exception {
    String[] parts = image.split("[/@]", -1);
    return request("%s/v2/%s/manifests/%s".formatted(parts[0], parts[1], parts[2]), method, body);
  }

  private static HttpResponse<String> request(String url, String method, String body)
      throws Exception {
    HttpResponse<String> response =
        HttpClient.newBuilder()
            .proxy(HttpClient.Builder.NO_PROXY)
            .version(HttpClient.Version.HTTP_1_1)
            .build()
            .send(
                HttpRequest.newBuilder(URI.create("http://" + url))
                    .header(
                        "Authorization",
                        "Basic "
                            + Base64.getEncoder()
                                .encodeToString("launch:launch-test".getBytes(UTF_8)))
                    .header("Accept", MANIFEST + ", " + LIST)
                    .header("Content-Type", LIST)
                    .method(method, HttpRequest.BodyPublishers.ofString(body))
                    .build(),
                HttpResponse.BodyHandlers.ofString());
    assertThat(response.statusCode()).as(response.body()).isBetween(200, 299);
    return response;
  }

  private static final String MANIFEST = "application/vnd.docker.distribution.manifest.v2+json";
  private static final String LIST = "application/vnd.docker.distribution.manifest.list.v2+json";

  private static Set<String> blobsOf(String image) throws Exception {
    return Json.objects(Json.parse(manifest(image, "GET", "").body()), "layers").stream()
        .map(layer -> Json.text(layer, "digest"))
        .collect(Collectors.toSet());
  }

  @Test
  void onlyTheWantedPlatformsOfTheBaseAreKept() throws Exception {
    String repository = namespace.cluster().privateRegistry() + "/" + namespace.name();
    List<JsonObject> entries = new ArrayList<>();
    for (String architecture : List.of("amd64", "arm64", "s390x")) {
      String digest =
          Jib.fromScratch()
              .setPlatforms(Set.of(new Platform(architecture, "linux")))
              .containerize(
                  Containerizer.to(
                          RegistryImage.named(
                              namespace.cluster().registry()
                                  + "/"
                                  + namespace.name()
                                  + ":"
                                  + architecture))
                      .setAllowInsecureRegistries(true))
              .getDigest()
              .toString();
      entries.add(
          Json.of(
              "mediaType",
              MANIFEST,
              "digest",
              digest,
              "size",
              manifest(
                      namespace.cluster().registry() + "/" + namespace.name() + "@" + digest,
                      "GET",
                      "")
                  .body()
                  .length(),
              "platform",
              Json.of("architecture", architecture, "os", "linux")));
    }
    manifest(
        namespace.cluster().registry() + "/" + namespace.name() + "@both",
        "PUT",
        Json.write(Json.of("schemaVersion", 2, "mediaType", LIST, "manifests", entries)));

    String image =
        images()
            .build()
            .addCode(
                namespace.cluster().registry() + "/" + namespace.name() + ":both",
                Code.directory(write(dir, "a", "")));

    assertThat(image).startsWith(repository);
    assertThat(Json.objects(Json.parse(manifest(image, "GET", "").body()), "manifests"))
        .map(entry -> Json.text(entry, "platform.architecture"))
        .containsExactlyInAnyOrder("amd64", "arm64");
    String both = namespace.cluster().registry() + "/" + namespace.name() + ":both";
    Code code = Code.directory(dir);
    assertThat(
            manifest(images().platforms("linux/s390x").build().addCode(both, code), "GET", "")
                .body())
        .contains("layers");
    assertThat(
            refusal(
                LaunchException.Reason.INVALID,
                () -> images().platforms("linux/riscv64").build().addCode(both, code)))
        .hasMessageContaining("linux/s390x");
  }

  @Test
  void anImageKeepsItsTagWhenItsBasesTagMoves() throws Exception {
    String moving = namespace.cluster().registry() + "/" + namespace.name();
    Code code = Code.directory(write(dir.resolve("code"), "a", ""));
    for (String version : List.of("1", "2")) {
      Jib.fromScratch()
          .addLabel("version", version)
          .containerize(
              Containerizer.to(RegistryImage.named(moving + ":base"))
                  .setAllowInsecureRegistries(true));
      images().build().addCode(moving + ":base", code);
    }

    assertThat(
            Json.texts(
                Json.parse(
                    request(
                            namespace.cluster().privateRegistry()
                                + "/v2/"
                                + namespace.name()
                                + "/tags/list",
                            "GET",
                            "")
                        .body()),
                "tags"))
        .hasSize(2);
  }

  @Test
  void aBuildIsForTheNodesPlatformAndNotForThisMachines() throws Exception {
    for (String architecture : List.of("amd64", "arm64")) {
      // With no base to tell them apart, podman 4.3 takes the other platform's layer from its
      // cache.
      Code code =
          Code.directory(write(dir, "Dockerfile", "FROM scratch\nCOPY a /", "a", architecture));
      String image =
          (architecture.equals("amd64") ? images() : images().platforms("linux/arm64"))
              .build()
              .build(code);
      String config = Json.text(Json.parse(manifest(image, "GET", "").body()), "config.digest");
      assertThat(
              Json.text(
                  Json.parse(
                      request(image.replaceFirst("/(.*)@.*", "/v2/$1/blobs/") + config, "GET", "")
                          .body()),
                  "architecture"))
          .isEqualTo(architecture);
    }
  }

  @Test
  void aProjectIsInstalledBesideAGuardedPython() throws Exception {
    String image =
        images()
            .build()
            .build(
                base,
                Code.directory(
                    write(dir, "pyproject.toml", "[build-system]\n[project]\nname = 'x'")));

    assertThat(
            output(
                pulling(
                    image,
                    "head -1 /tmp/installed; cat /tmp/guard; echo ${PIP_BREAK_SYSTEM_PACKAGES:-unset}")))
        .containsExactly("-m pip install --no-cache-dir . ", "1", "unset");
  }

  @Test
  void requirementsAreInstalledOnceAndAFailedBuildShowsItsOutput() throws Exception {
    ImageBuilder images = images().build();

    List<String> first =
        output(
            pulling(
                images.build(
                    base, Code.directory(write(dir, "requirements.txt", "numpy", "a", "first"))),
                "cat /tmp/installed a"));
    List<String> second =
        output(
            pulling(
                images.build(base, Code.directory(write(dir, "a", "second"))),
                "cat /tmp/installed a"));

    assertThat(first.get(0)).isEqualTo("-m pip install --no-cache-dir -r requirements.txt numpy");
    assertThat(second).containsExactly(first.get(0), first.get(1), "second");
    Code broken = Code.directory(write(dir, "requirements.txt", "broken unauthorized"));
    assertThat(refusal(LaunchException.Reason.INVALID, () -> images.build(base, broken)))
        .hasMessageContaining("broken unauthorized");
  }

  @Test
  void errorsTellAMissingBaseARefusedLoginAndAnUnreachableRegistryApart() throws IOException {
    Code code = Code.directory(write(dir, "a", ""));
    String absent = namespace.cluster().privateRegistry() + "/absent:1";
    for (BiConsumer<ImageBuilder, String> push :
        List.<BiConsumer<ImageBuilder, String>>of(
            (images, from) -> images.addCode(from, code),
            (images, from) -> images.build(from, code))) {
      refusal(LaunchException.Reason.NOT_FOUND, () -> push.accept(images().build(), absent));
      assertThat(
              refusal(
                  LaunchException.Reason.FORBIDDEN,
                  () -> push.accept(images().credentials("launch", "hunter2").build(), base)))
          .satisfies(
              e ->
                  assertThat(org.assertj.core.util.Throwables.getStackTrace(e))
                      .doesNotContain("hunter2"));
      refusal(
          LaunchException.Reason.UNAVAILABLE,
          () -> push.accept(images().build(), "127.0.0.1:1/base:1"));
    }
    assertThat(
            refusal(
                LaunchException.Reason.INVALID,
                () ->
                    ImageBuilder.builder()
                        .repository(absent.replaceFirst(":1$", ""))
                        .build()
                        .addCode(base, code)))
        .hasMessageContaining("allowPlainHttp");
  }

  static final class Pusher {
    public static void main(String[] args) {
      System.out.println(
          ImageBuilder.builder()
                  .repository(args[0])
                  .allowPlainHttp()
                  .cacheDirectory(Path.of(args[2], ".cache"))
                  .build()
                  .addCode(args[1], Code.directory(Path.of(args[2])))
              + " "
              + System.getProperty("sendCredentialsOverHttp"));
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "{\"auths\": {\"HOST\": {\"auth\": \"bGF1bmNoOmxhdW5jaC10ZXN0\"}}}",
        "{\"credHelpers\": {\"HOST\": \"test\"}}"
      })
  void aLoginComesFromDockersConfigOrItsHelper(String config) throws IOException {
    String host = namespace.cluster().privateRegistry();
    write(
        dir,
        "config.json",
        config.replace("HOST", host),
        "docker-credential-test",
        "#!/bin/sh\ncat >/dev/null; echo '{\"Username\": \"launch\", \"Secret\": \"launch-test\"}'");
    ProcessBuilder jvm =
        Jvms.of(
            Pusher.class,
            List.of("-XX:TieredStopAtLevel=1"),
            host + "/" + namespace.name(),
            base,
            dir.toString());
    jvm.environment()
        .putAll(
            Map.of(
                "DOCKER_CONFIG",
                dir.toString(),
                "PATH",
                dir + File.pathSeparator + System.getenv("PATH")));

    assertThat(Programs.run(jvm)).contains("@sha256:").endsWith(" null");
  }

  @Test
  void anInterruptStopsAPushToARegistryThatNeverAnswers() throws Exception {
    Code code = Code.directory(write(dir, "a", ""));
    try (ServerSocket silent = new ServerSocket(0, 5, InetAddress.getLoopbackAddress())) {
      FutureTask<LaunchException> push =
          new FutureTask<>(
              () ->
                  refusal(
                      LaunchException.Reason.INTERRUPTED,
                      () ->
                          images()
                              .build()
                              .addCode("127.0.0.1:" + silent.getLocalPort() + "/base", code)));
      Thread thread = new Thread(push);
      thread.start();
      try (Socket reached = silent.accept()) {
        thread.interrupt();
        assertThat(push.get()).hasMessageContaining("interrupted");
      }
    }
  }
}
