package dev.launch.k8s.internal.auth;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.google.gson.JsonObject;
import dev.launch.LaunchException;
import dev.launch.LogLine;
import dev.launch.RunState;
import dev.launch.Runner;
import dev.launch.SubmittedRun;
import dev.launch.k8s.ClusterFixture;
import dev.launch.k8s.KubernetesRunner;
import dev.launch.k8s.internal.api.Api;
import dev.launch.k8s.internal.api.Resource;
import dev.launch.k8s.internal.json.Json;
import dev.launch.k8s.testing.FaultProxy;
import java.io.File;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class CredentialsTest extends ClusterFixture {
  @TempDir Path dir;

  private Path config(String name, String cluster, String user) throws IOException {
    return Files.writeString(
        dir.resolve(name),
        "{current-context: c, contexts: [{name: c, context: {cluster: k, user: u, namespace: "
            + namespace.name()
            + "}}], clusters: [{name: k, cluster: {"
            + cluster
            + "}}], users: [{name: u, user: {"
            + user
            + "}}]}");
  }

  private void assertRefusedAtBuild(KubernetesRunner.Builder builder, String cause) {
    assertThat(refusal(LaunchException.Reason.INVALID, builder::build))
        .hasMessageContaining(cause)
        .hasMessageNotContaining("hunter2");
  }

  @Test
  void aBrokenConfigurationFailsAtBuild() throws IOException {
    String server = "server: 'https://127.0.0.1:1'";
    assertRefusedAtBuild(
        KubernetesRunner.builder().kubeconfig(dir.resolve("absent")), "does not exist");
    assertRefusedAtBuild(
        KubernetesRunner.builder().kubeconfig(config("a", server, "token: t")).context("gpu"),
        "no context 'gpu'. It has [c]");
    assertRefusedAtBuild(
        KubernetesRunner.builder().kubeconfig(config("b", server, "")), "no credentials");
    assertRefusedAtBuild(
        KubernetesRunner.builder()
            .kubeconfig(config("c", server, "exec: {command: no-such-plugin}")),
        "no-such-plugin");
    assertRefusedAtBuild(
        KubernetesRunner.builder().kubeconfig(config("d", server, "exec: {command: 'false'}")),
        "exited with code 1");
    assertRefusedAtBuild(
        KubernetesRunner.builder().kubeconfig(config("e", server, "token: 'hunter2")),
        "bad syntax");
    assertRefusedAtBuild(
        KubernetesRunner.builder().kubeconfig(config("f", "", "token: t")), "no server");
    assertRefusedAtBuild(
        KubernetesRunner.builder().kubeconfig(config("g", server, "tokenFile: \"\\0\"")),
        "NUL character in the path tokenFile");
    assertThatThrownBy(() -> ClusterAccess.find(null, null, Map.of("HOME", dir.toString()), dir))
        .hasMessageContaining("No kubeconfig");
    assertThatThrownBy(
            () ->
                ClusterAccess.find(
                    null,
                    null,
                    Map.of("KUBECONFIG", dir + "/absent", "KUBERNETES_SERVICE_HOST", "127.0.0.1"),
                    dir))
        .hasMessageContaining("does not exist");
  }

  private void assertReaches(ClusterAccess access) {
    assertThat(
            closing(new Api(access.client(), PATIENCE))
                .get(Resource.PODS.path(access.namespace()))
                .code())
        .isEqualTo(200);
    assertThat(access.namespace()).isEqualTo(namespace.name());
  }

  @Test
  void severalFilesMergeAndTheFirstWins() throws IOException {
    FaultProxy proxy = proxy();
    proxy.acceptTokens("first"::equals);
    Files.createDirectory(dir.resolve("sub"));
    Files.writeString(dir.resolve("sub/token"), "first\n");
    Path users =
        Files.writeString(
            dir.resolve("sub/users"), "\uFEFFusers:\r\n- {name: u, user: {tokenFile: token}}\r\n");
    Path rest = config("rest", "server: '" + proxy.url() + "'", "token: second");

    assertReaches(
        ClusterAccess.find(
            null,
            null,
            Map.of(
                "KUBECONFIG",
                String.join(
                    File.pathSeparator, dir + "/absent", users.toString(), rest.toString())),
            dir));
  }

  @Test
  void proxyUrlIsUsed() throws IOException {
    FaultProxy proxy = proxy();
    proxy.acceptTokens("t"::equals);
    assertReaches(
        ClusterAccess.of(
            null,
            config(
                "a", "server: 'http://127.0.0.1:1', proxy-url: '" + proxy.url() + "'", "token: t"),
            null));
  }

  @Test
  void aPodsOwnCredentialsWork() throws IOException {
    JsonObject role = Json.parse(Files.readString(roleKubeconfig()));
    JsonObject cluster = Json.object(Json.objects(role, "clusters").get(0), "cluster");
    Files.write(
        dir.resolve("ca.crt"),
        Base64.getDecoder().decode(Json.text(cluster, "certificate-authority-data")));
    Files.writeString(
        dir.resolve("token"), Json.text(Json.objects(role, "users").get(0), "user.token"));
    Files.writeString(dir.resolve("namespace"), namespace.name());
    URI server = URI.create(Json.text(cluster, "server"));

    assertReaches(
        ClusterAccess.find(
            null,
            null,
            Map.of(
                "HOME",
                dir.toString(),
                "KUBERNETES_SERVICE_HOST",
                server.getHost(),
                "KUBERNETES_SERVICE_PORT",
                "" + server.getPort()),
            dir));
  }

  private static String plugin(String expiry) {
    return "exec: {apiVersion: client.authentication.k8s.io/v1, command: sh, args: [-c, 'echo \"$KUBERNETES_EXEC_INFO\" | grep -q interactive && printf \"$0\" $(cat DIR/token)', '{\"status\": {\"token\": \"%s\""
        + expiry
        + "}}']}";
  }

  static Stream<String> rotatingUsers() {
    return Stream.of("tokenFile: token", plugin(""));
  }

  @ParameterizedTest
  @MethodSource("rotatingUsers")
  void watchesAndLogsGoOnWhenTheTokenIsReplaced(String user) throws Exception {
    FaultProxy proxy = proxy();
    proxy.acceptTokens("old"::equals);
    Files.writeString(dir.resolve("token"), "old\n");
    Runner runner =
        closing(
            KubernetesRunner.builder()
                .kubeconfig(
                    config(
                        "a", "server: '" + proxy.url() + "'", user.replace("DIR", dir.toString())))
                .build());
    SubmittedRun run = runner.submit(gated("echo still here").build());
    Stream<LogLine> logs = run.followLogs();
    Files.writeString(dir.resolve("token"), "new\n");
    proxy.acceptTokens("new"::equals);
    proxy.cutConnections();
    release();

    assertThat(texts(logs)).containsExactly("still here");
    assertEnds(run, RunState.FINISHED, null);
  }

  @Test
  void anExpiredPluginTokenIsNeverSent() throws IOException {
    FaultProxy proxy = proxy();
    proxy.acceptTokens("new"::equals);
    Files.writeString(dir.resolve("token"), "old");
    String user =
        plugin(", \"expirationTimestamp\": \"2020-01-01T00:00:00Z\"")
            .replace("DIR", dir.toString());
    ClusterAccess access =
        ClusterAccess.of(null, config("a", "server: '" + proxy.url() + "'", user), null);
    Files.writeString(dir.resolve("token"), "new");

    assertReaches(access);
    assertThat(proxy.requests()).hasSize(1);
  }

  @Test
  void onePemFileMayHoldTheCertificateTheKeyAndMore(@TempDir Path folder) throws IOException {
    JsonObject config = yaml(Files.readString(namespace.cluster().kubeconfig()));
    JsonObject user = Json.object(Json.objects(config, "users").get(0), "user");
    assumeTrue(user.toString().contains("client-key"), "The cluster takes no certificate");
    StringBuilder pem =
        new StringBuilder(
            "\uFEFFBag Attributes\n-----BEGIN EC PARAMETERS-----\nBggqhkjOPQMBBw==\n-----END EC PARAMETERS-----\n");
    for (String field : List.of("client-certificate", "client-key")) {
      pem.append(
          user.has(field)
              ? Files.readString(
                  namespace.cluster().kubeconfig().resolveSibling(Json.text(user, field)))
              : new String(
                  Base64.getDecoder().decode(user.remove(field + "-data").getAsString()), UTF_8));
      user.addProperty(field, "both.pem");
    }
    Files.writeString(folder.resolve("both.pem"), pem.toString().replace("\n", "\r\n"));
    Path file = Files.writeString(folder.resolve("config"), Json.write(config));

    try (Api api = new Api(ClusterAccess.of(null, file, null).client(), PATIENCE)) {
      assertThat(api.get(Resource.PODS.path(namespace.name())).ok()).isTrue();
    }
  }
}
