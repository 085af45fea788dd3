package dev.launch.k8s.internal.auth;

import static dev.launch.support.Eventually.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.Headers;
import com.sun.net.httpserver.HttpServer;
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsExchange;
import com.sun.net.httpserver.HttpsServer;
import dev.launch.LaunchException;
import dev.launch.Runner;
import dev.launch.k8s.KubernetesRunner;
import dev.launch.k8s.internal.json.Json;
import dev.launch.support.Jvms;
import dev.launch.support.Programs;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.KeyStore;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import javax.net.ssl.ExtendedSSLSession;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * What kubectl does with a kubeconfig, against servers on loopback that note what they are sent.
 */
class KubeconfigTest {
  @TempDir Path dir;
  private final List<Headers> apiRequests = new CopyOnWriteArrayList<>();
  private final List<String> serverNames = new CopyOnWriteArrayList<>();
  private final AtomicInteger refreshes = new AtomicInteger();
  private HttpServer server;
  private volatile boolean kubectlWasLockedOut;

  @AfterEach
  void stop() {
    if (server != null) {
      server.stop(0);
    }
  }

  private static String jwt(Instant expiry) {
    return "e30."
        + Base64.getUrlEncoder()
            .withoutPadding()
            .encodeToString(("{\"exp\":" + expiry.getEpochSecond() + "}").getBytes(UTF_8))
        + ".c2ln";
  }

  /** Serves an API server with no objects, and an OIDC provider whose refresh tokens work once. */
  private String serve(HttpServer unbound, String scheme) throws IOException {
    server = unbound;
    server.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    String url = scheme + "://127.0.0.1:" + server.getAddress().getPort();
    server.createContext(
        "/",
        exchange -> {
          String path = exchange.getRequestURI().getPath();
          String form = new String(exchange.getRequestBody().readAllBytes(), UTF_8);
          int code = 200;
          String body = "{}";
          if (path.endsWith("openid-configuration")) {
            body = "{\"token_endpoint\": \"" + url + "/token\"}";
          } else if (!path.equals("/token")) {
            apiRequests.add(exchange.getRequestHeaders());
            if (exchange instanceof HttpsExchange tls) {
              ((ExtendedSSLSession) tls.getSSLSession())
                  .getRequestedServerNames()
                  .forEach(name -> serverNames.add(new String(name.getEncoded(), UTF_8)));
            }
          } else if (form.contains("refresh_token=r" + refreshes.get())) {
            kubectlWasLockedOut |= Files.exists(dir.resolve("link.lock"));
            body =
                "{\"id_token\": \"%s\", \"refresh_token\": \"r%d\"}"
                    .formatted(jwt(Instant.now().plusSeconds(3600)), refreshes.incrementAndGet());
          } else {
            code = 400;
          }
          exchange.sendResponseHeaders(code, body.length());
          exchange.getResponseBody().write(body.getBytes(UTF_8));
          exchange.close();
        });
    server.start();
    return url;
  }

  /** Its certificate, in {@code ca.crt}, is for the names {@code teleport} and 127.0.0.1. */
  private String serveTls() throws Exception {
    Path file = dir.resolve("keys.p12");
    Programs.run(
        new ProcessBuilder(
            Path.of(System.getProperty("java.home"), "bin", "keytool").toString(),
            "-genkeypair",
            "-keyalg",
            "EC",
            "-dname",
            "CN=test",
            "-ext",
            "san=dns:teleport,ip:127.0.0.1",
            "-keystore",
            file.toString(),
            "-storepass",
            "password",
            "-J-XX:TieredStopAtLevel=1"));
    KeyStore store = KeyStore.getInstance(file.toFile(), "password".toCharArray());
    Files.writeString(
        dir.resolve("ca.crt"),
        "-----BEGIN CERTIFICATE-----\n"
            + Base64.getMimeEncoder().encodeToString(store.getCertificate("mykey").getEncoded())
            + "\n-----END CERTIFICATE-----\n");
    KeyManagerFactory keys = KeyManagerFactory.getInstance("PKIX");
    keys.init(store, "password".toCharArray());
    SSLContext tls = SSLContext.getInstance("TLS");
    tls.init(keys.getKeyManagers(), null, null);
    HttpsServer https = HttpsServer.create();
    https.setHttpsConfigurator(new HttpsConfigurator(tls));
    return serve(https, "https");
  }

  private Path config(String cluster, String user) throws IOException {
    return Files.writeString(
        dir.resolve("config"),
        """
        # my clusters
        apiVersion: v1
        kind: Config
        current-context: "007"
        contexts: [{name: "007", context: {cluster: k, user: u}}]
        clusters: [{name: k, cluster: {%s}}]
        users:
        - {name: other, user: {token: "0123"}}
        - name: u
          user: {%s}
        """
            .formatted(cluster, user));
  }

  private static void request(Path kubeconfig) {
    try (Runner runner =
        KubernetesRunner.builder()
            .kubeconfig(kubeconfig)
            .requestTimeout(Duration.ofSeconds(5))
            .build()) {
      runner.attach("any");
    }
  }

  @Test
  void aRefreshedOidcTokenIsSavedForKubectl() throws Exception {
    String url = serveTls();
    Path real =
        config(
            "server: '" + url + "', certificate-authority: ca.crt, disable-compression: true",
            "auth-provider: {name: oidc, config: {idp-issuer-url: '%s/', idp-certificate-authority: '%s', client-id: cli, id-token: %s, refresh-token: r0}}"
                .formatted(url, dir.resolve("ca.crt"), jwt(Instant.EPOCH)));
    Files.writeString(real, "---\n", StandardOpenOption.APPEND);
    Files.setPosixFilePermissions(real, PosixFilePermissions.fromString("rw-------"));
    Path link = Files.createSymbolicLink(dir.resolve("link"), real);

    Stream.generate(
            () -> CompletableFuture.runAsync(() -> request(link), task -> new Thread(task).start()))
        .limit(3)
        .toList()
        .forEach(CompletableFuture::join);

    assertThat(refreshes).hasValue(1);
    assertThat(kubectlWasLockedOut).isFalse();
    String sent = apiRequests.get(0).getFirst("Authorization").substring("Bearer ".length());
    assertThat(real)
        .content()
        .contains(sent, "r1", "# my clusters", "\"0123\"", "disable-compression: true")
        .doesNotContain("r0}");
    assertThat(Files.getPosixFilePermissions(real)).hasSize(2);
    assertThat(dir).isDirectoryNotContaining("glob:**.lock");
    assertThat(link).isSymbolicLink();
  }

  @Test
  void aRefreshTokenThatIsSpentSaysWhatToDo() throws Exception {
    String url = serve(HttpServer.create(), "http");
    Path file =
        config(
            "server: '" + url + "'",
            "auth-provider: {name: oidc, config: {idp-issuer-url: '"
                + url
                + "', client-id: cli, refresh-token: hunter2}}");

    assertThatThrownBy(() -> request(file))
        .hasMessageContaining("Sign in again")
        .hasMessageNotContaining("hunter2");
  }

  @Test
  void theServerNameIsSentAndChecked() throws Exception {
    String cluster =
        "server: '" + serveTls() + "', certificate-authority: ca.crt, tls-server-name: ";

    request(config(cluster + "teleport", "token: t"));

    assertThat(serverNames).contains("teleport");
    Path wrong = config(cluster + "other.example.com", "token: t");
    try (Runner runner =
        KubernetesRunner.builder()
            .kubeconfig(wrong)
            .requestTimeout(Duration.ofSeconds(2))
            .build()) {
      assertThatThrownBy(() -> runner.attach("any")).isInstanceOf(LaunchException.class);
    }
    assertThat(serverNames).doesNotContain("other.example.com");
  }

  @Test
  void everyPartOfAnImpersonationIsSentAndEmptyFieldsAreAbsent() throws Exception {
    request(
        config(
            "server: '"
                + serve(HttpServer.create(), "http")
                + "', certificate-authority-data: '', proxy-url: null",
            "token: t, tokenFile: absent, client-key: '', client-certificate: '', as: me, as-uid: '42', as-groups: [a, b], as-user-extra: {example.com/scope: [x]}"));

    Headers sent = apiRequests.get(0);
    assertThat(
            Stream.of(
                    "Authorization",
                    "Impersonate-User",
                    "Impersonate-Uid",
                    "Impersonate-Group",
                    "Impersonate-Extra-example.com%2Fscope")
                .map(sent::get))
        .containsExactly(
            List.of("Bearer t"), List.of("me"), List.of("42"), List.of("a", "b"), List.of("x"));
  }

  private String plugin(String script) throws IOException {
    Path file =
        Files.writeString(
            dir.resolve("plugin"), script + "\necho '{\"status\": {\"token\": \"t\"}}'\n");
    return "exec: {apiVersion: client.authentication.k8s.io/v1, command: sh, args: ['"
        + file
        + "'], provideClusterInfo: true}";
  }

  @Test
  void aPluginGetsTheClustersInformationInTheDocumentedForm() throws Exception {
    String url = serveTls();
    String cluster =
        "server: '"
            + url
            + "', certificate-authority: ca.crt, extensions: [{name: client.authentication.k8s.io/exec, extension: {port: 8, audience: a}}]";

    request(config(cluster, plugin("echo \"$KUBERNETES_EXEC_INFO\" >" + dir.resolve("info"))));

    assertThat(Json.object(Json.parse(Files.readString(dir.resolve("info"))), "spec.cluster"))
        .isEqualTo(
            Json.of(
                "server",
                url,
                "certificate-authority-data",
                Base64.getEncoder().encodeToString(Files.readAllBytes(dir.resolve("ca.crt"))),
                "config",
                Json.of("port", 8, "audience", "a")));
  }

  /** Builds a runner, which runs the plugin. */
  static final class Connecting {
    public static void main(String[] args) {
      KubernetesRunner.builder().kubeconfig(Path.of(args[0])).build().close();
    }
  }

  @Test
  void aPluginsPromptIsLoggedWhileItWaitsAndMuchOutputDoesNotBlockIt() throws Exception {
    Path signedIn = dir.resolve("signed-in");
    Path file =
        config(
            "server: 'https://127.0.0.1:1'",
            plugin(
                "printf 'Open the browser' >&2; until test -e "
                    + signedIn
                    + "; do sleep 0.1; done; seq 30000 >&2; yes ' ' | head -50000"));
    Path log = dir.resolve("log");
    Process jvm =
        Jvms.of(Connecting.class, List.of("-XX:TieredStopAtLevel=1"), file.toString())
            .redirectError(log.toFile())
            .start();

    eventually(
        () ->
            assertThat(!jvm.isAlive() || Files.readString(log).contains("Open the browser"))
                .isTrue());
    Files.createFile(signedIn);

    assertThat(jvm.waitFor()).isZero();
  }
}
