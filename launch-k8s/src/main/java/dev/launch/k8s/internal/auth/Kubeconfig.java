package dev.launch.k8s.internal.auth;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonPrimitive;
import dev.launch.LaunchException;
import dev.launch.internal.errors.Failures;
import dev.launch.k8s.internal.json.Json;
import io.kubernetes.client.openapi.ApiClient;
import io.kubernetes.client.util.ClientBuilder;
import io.kubernetes.client.util.KubeConfig;
import io.kubernetes.client.util.credentials.Authentication;
import io.kubernetes.client.util.credentials.ClientCertificateAuthentication;
import java.io.IOException;
import java.io.StringReader;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Stream;
import okhttp3.Credentials;
import okhttp3.Headers;
import okhttp3.HttpUrl;
import okhttp3.OkHttpClient;
import okhttp3.Request;
import org.jspecify.annotations.Nullable;

/** Adds to the official client what kubectl does and it does not: merging, checks and proxies. */
final class Kubeconfig {
  private static final List<String> FILE_FIELDS =
      List.of("certificate-authority", "client-certificate", "client-key", "tokenFile");

  private final List<Path> files;
  private final Map<String, JsonObject> entries = new TreeMap<>();
  private final Map<String, KubeconfigFile> origins = new HashMap<>();
  private String currentContext = "";

  Kubeconfig(List<Path> files) {
    this.files = files;
    if (files.stream().noneMatch(Files::exists)) {
      throw Failures.invalid("The kubeconfig does not exist: " + files);
    }
    files.stream().filter(Files::exists).forEach(this::merge);
  }

  /** The first file to name something wins, and paths are relative to that file. */
  private void merge(Path file) {
    KubeconfigFile origin = new KubeconfigFile(file.toAbsolutePath());
    JsonElement config = origin.read();
    if (currentContext.isEmpty()) {
      currentContext = Json.text(config, "current-context");
    }
    for (String type : List.of("context", "cluster", "user")) {
      for (JsonObject named : Json.objects(config, type + "s")) {
        JsonObject entry = Json.object(named, type);
        List<String> paths = new ArrayList<>(FILE_FIELDS);
        if (Json.text(entry, "exec.command").contains("/")) {
          paths.add("exec.command");
        }
        for (String field : paths) {
          if (Json.text(entry, field).indexOf(0) >= 0) {
            throw Failures.invalid(
                "The kubeconfig " + file + " has a NUL character in the path " + field);
          }
          if (!Json.text(entry, field).isEmpty()) {
            Json.set(
                entry,
                field,
                file.toAbsolutePath().resolveSibling(Json.text(entry, field)).toString());
          }
        }
        entries.putIfAbsent(type + " " + Json.text(named, "name"), entry);
        origins.putIfAbsent(type + " " + Json.text(named, "name"), origin);
      }
    }
  }

  ClusterAccess connect(@Nullable String chosen) {
    String name = chosen == null ? currentContext : chosen;
    if (name.isEmpty()) {
      throw Failures.invalid(
          "The kubeconfig " + files + " has no current context. Name one with context(...)");
    }
    JsonObject context = entry("context", name);
    String user = Json.text(context, "user");
    JsonObject credentials = user.isEmpty() ? new JsonObject() : entry("user", user);
    OidcProvider oidc =
        Json.text(credentials, "auth-provider.name").equals("oidc")
            ? new OidcProvider(
                requireNonNull(origins.get("user " + user)),
                user,
                Json.object(credentials, "auth-provider.config").deepCopy())
            : null;
    ApiClient client = client(entry("cluster", Json.text(context, "cluster")), credentials, oidc);
    String namespace = Json.text(context, "namespace");
    return new ClusterAccess(client, namespace.isEmpty() ? "default" : namespace);
  }

  private JsonObject entry(String type, String name) {
    JsonObject entry = entries.get(type + " " + name);
    if (entry == null) {
      List<String> known =
          entries.keySet().stream()
              .filter(key -> key.startsWith(type))
              .map(key -> key.substring(type.length() + 1))
              .toList();
      throw Failures.invalid(
          "The kubeconfig " + files + " has no " + type + " '" + name + "'. It has " + known);
    }
    return entry;
  }

  static ApiClient client(JsonObject cluster, JsonObject user, @Nullable OidcProvider oidc) {
    String server = Json.text(cluster, "server");
    if (server.isEmpty()) {
      throw Failures.invalid("The kubeconfig's cluster names no server");
    }
    if (!server.contains("://")) {
      server = "https://" + server;
      cluster.addProperty("server", server);
    }
    try {
      JsonObject fixedCredentials = user.deepCopy();
      List.of("exec", "tokenFile", "auth-provider").forEach(fixedCredentials::remove);
      ClientCertificate.isolate(fixedCredentials);
      ClientBuilder builder = ClientBuilder.kubeconfig(official(cluster, fixedCredentials));
      BearerTokens tokens = BearerTokens.of(cluster, user, oidc, () -> official(cluster, user));
      Authentication certificate = tokens == null ? null : pluginCertificate(tokens.first());
      if (certificate != null) {
        builder.setAuthentication(certificate);
      }
      // Plain HTTP is how kubectl proxy is reached, and it adds the credentials itself.
      if (tokens == null && !hasFixedCredentials(user) && server.startsWith("https:")) {
        throw Failures.invalid("The kubeconfig has no credentials for " + server);
      }
      ApiClient client = builder.build();
      OkHttpClient.Builder http = client.getHttpClient().newBuilder();
      if (tokens != null && certificate == null) {
        http.addInterceptor(tokens);
      }
      useProxy(http, Json.text(cluster, "proxy-url"));
      String serverName = Json.text(cluster, "tls-server-name");
      if (!serverName.isEmpty() && server.startsWith("https:")) {
        ServerNameSockets.use(
            http,
            client.getHttpClient(),
            serverName,
            Json.isTrue(cluster, "insecure-skip-tls-verify"));
      }
      http.addInterceptor(chain -> chain.proceed(impersonate(chain.request(), user)));
      return client.setHttpClient(http.build());
    } catch (LaunchException e) {
      throw e;
    } catch (IOException | RuntimeException e) {
      throw Failures.invalid("Cannot use the credentials for " + server + ": " + e);
    }
  }

  private static boolean hasFixedCredentials(JsonObject user) {
    Predicate<String> set =
        field -> !Json.text(user, field).isEmpty() || !Json.text(user, field + "-data").isEmpty();
    return (set.test("client-certificate") && set.test("client-key"))
        || (set.test("username") && set.test("password"));
  }

  private static @Nullable Authentication pluginCertificate(JsonObject credential) {
    return Json.text(credential, "token").isEmpty()
        ? new ClientCertificateAuthentication(
            ClientCertificate.certificates(Json.text(credential, "clientCertificateData")),
            ClientCertificate.key(Json.text(credential, "clientKeyData")))
        : null;
  }

  private static KubeConfig official(JsonObject cluster, JsonObject user) {
    // kubectl takes an empty value for an absent one, and the official client does not.
    Stream.of(cluster, user)
        .forEach(
            entry ->
                entry
                    .asMap()
                    .values()
                    .removeIf(value -> value.isJsonNull() || value.equals(new JsonPrimitive(""))));
    JsonObject config =
        Json.of(
            "current-context", "only",
            "contexts",
                List.of(
                    Json.of("name", "only", "context", Json.of("cluster", "only", "user", "only"))),
            "clusters", List.of(Json.of("name", "only", "cluster", cluster)),
            "users", List.of(Json.of("name", "only", "user", user)));
    return KubeConfig.loadKubeConfig(new StringReader(Json.write(config)));
  }

  private static void useProxy(OkHttpClient.Builder http, String proxyUrl) {
    if (proxyUrl.isEmpty()) {
      return;
    }
    boolean socks = proxyUrl.startsWith("socks5://");
    HttpUrl url = HttpUrl.parse(proxyUrl.replaceFirst("^socks5:", "http:"));
    if (url == null || url.isHttps()) {
      throw Failures.invalid("The kubeconfig's proxy-url must be an http:// or socks5:// URL");
    }
    http.proxy(
        new Proxy(
            socks ? Proxy.Type.SOCKS : Proxy.Type.HTTP,
            InetSocketAddress.createUnresolved(url.host(), url.port())));
    if (!url.username().isEmpty()) {
      String login = Credentials.basic(url.username(), url.password());
      http.proxyAuthenticator(
          (route, response) ->
              response.request().header("Proxy-Authorization") != null
                  ? null
                  : response.request().newBuilder().header("Proxy-Authorization", login).build());
    }
  }

  /** Ignoring these fields would run with rights that the user meant to give up. */
  private static Request impersonate(Request request, JsonObject user) {
    Headers.Builder headers = request.headers().newBuilder();
    Map.of("as", "Impersonate-User", "as-uid", "Impersonate-Uid")
        .forEach(
            (field, header) -> {
              if (!Json.text(user, field).isEmpty()) {
                headers.addUnsafeNonAscii(header, Json.text(user, field));
              }
            });
    Json.texts(user, "as-groups")
        .forEach(group -> headers.addUnsafeNonAscii("Impersonate-Group", group));
    Json.object(user, "as-user-extra")
        .asMap()
        .forEach(
            (key, values) ->
                Json.texts(values, "")
                    .forEach(
                        value ->
                            headers.addUnsafeNonAscii(
                                "Impersonate-Extra-"
                                    + URLEncoder.encode(key, UTF_8).replace("+", "%20"),
                                value)));
    return request.newBuilder().headers(headers.build()).build();
  }
}
