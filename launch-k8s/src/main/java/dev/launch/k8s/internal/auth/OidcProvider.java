package dev.launch.k8s.internal.auth;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;

import com.google.gson.JsonObject;
import com.google.gson.JsonParseException;
import dev.launch.LaunchException;
import dev.launch.k8s.internal.api.Reply;
import dev.launch.k8s.internal.json.Json;
import io.kubernetes.client.openapi.ApiClient;
import java.io.ByteArrayInputStream;
import java.io.Closeable;
import java.io.IOException;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.Map;
import java.util.TreeMap;
import okhttp3.ConnectionPool;
import okhttp3.Credentials;
import okhttp3.FormBody;
import okhttp3.OkHttpClient;
import okhttp3.Request;
import okhttp3.Response;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The {@code oidc} auth-provider of a kubeconfig. A refresh token often works only once, and
 * kubectl reads the same file. So we read the file again before we spend one, and save what we get
 * for it.
 *
 * <p>See https://kubernetes.io/docs/reference/access-authn-authz/authentication/#using-kubectl.
 */
final class OidcProvider {
  private static final Logger log = LoggerFactory.getLogger(OidcProvider.class);
  private static final String ID_TOKEN = "id-token";
  private static final String REFRESH_TOKEN = "refresh-token";

  /** As in kubectl, a token counts as expired this long before it is. */
  private static final Duration MARGIN = Duration.ofSeconds(10);

  private final KubeconfigFile file;
  private final String user;

  /**
   * What the file had when we last read it. It differs from {@link #config} if we could not save.
   */
  private JsonObject onDisk;

  private JsonObject config;

  OidcProvider(KubeconfigFile file, String user, JsonObject config) {
    this.file = file;
    this.user = user;
    this.config = config;
    onDisk = config.deepCopy();
  }

  /** Returns a token in the form of an ExecCredential's status. One caller at a time. */
  JsonObject fetch() throws IOException {
    readAgain();
    if (hasExpired()) {
      try (Closeable lock = file.lockForRefresh()) {
        readAgain();
        if (hasExpired()) {
          refresh();
        }
      }
    }
    return Json.of(
        "token", Json.text(config, ID_TOKEN), "expirationTimestamp", expiry().toString());
  }

  private void readAgain() {
    try {
      JsonObject latest = file.authProviderConfig(user);
      if (!latest.isEmpty() && !latest.equals(onDisk)) {
        onDisk = latest;
        config = latest.deepCopy();
      }
    } catch (LaunchException e) {
      log.warn("Going on with the tokens that were read before. {}", e.getMessage());
    }
  }

  private boolean hasExpired() {
    return Instant.now().plus(MARGIN).isAfter(expiry());
  }

  /** A token that is missing, or is no JWT, has expired. */
  private Instant expiry() {
    String[] parts = Json.text(config, ID_TOKEN).split("\\.", -1);
    try {
      String seconds =
          parts.length == 3
              ? Json.text(
                  Json.parse(new String(Base64.getUrlDecoder().decode(parts[1]), UTF_8)), "exp")
              : "0";
      return Instant.ofEpochSecond((long) Math.max(0, Math.min(1e11, Double.parseDouble(seconds))));
    } catch (IllegalArgumentException | IllegalStateException | JsonParseException e) {
      return Instant.EPOCH;
    }
  }

  private void refresh() throws IOException {
    if (Json.text(config, REFRESH_TOKEN).isEmpty()) {
      throw new IOException(
          "The OIDC id-token has expired, and there is no refresh-token. Sign in again");
    }
    OkHttpClient http = client();
    String discovery =
        Json.text(config, "idp-issuer-url").replaceFirst("/$", "")
            + "/.well-known/openid-configuration";
    String endpoint =
        Json.text(
            send(http, new Request.Builder().url(discovery).build()).body(), "token_endpoint");
    if (endpoint.isEmpty()) {
      throw new IOException(discovery + " names no token_endpoint");
    }
    // Providers want the client's login in a header or in the form, and do not say which: RFC 6749,
    // section 2.3.1.
    Reply reply = send(http, tokenRequest(endpoint, true));
    reply = reply.code() / 100 == 4 ? send(http, tokenRequest(endpoint, false)) : reply;
    if (!reply.ok()) {
      throw new IOException(
          "The OIDC provider refused the refresh-token (HTTP "
              + reply.code()
              + " "
              + Json.text(reply.body(), "error")
              + "). Sign in again");
    }
    Map<String, String> tokens =
        new TreeMap<>(
            Map.of(
                ID_TOKEN,
                Json.text(reply.body(), "id_token"),
                REFRESH_TOKEN,
                Json.text(reply.body(), "refresh_token")));
    tokens.values().removeIf(String::isEmpty);
    save(tokens);
    if (!tokens.containsKey(ID_TOKEN)) {
      throw new IOException("The OIDC provider gave no id_token. Was the scope openid asked for?");
    }
  }

  private void save(Map<String, String> tokens) {
    tokens.forEach(config::addProperty);
    try {
      file.saveAuthProviderConfig(user, tokens);
      onDisk = config.deepCopy();
    } catch (IOException | RuntimeException e) {
      // The YAML parser's own message would quote the file.
      log.warn(
          "The new OIDC tokens cannot be saved in {}, so others who use it may have to sign in again: {}",
          file.path(),
          e instanceof IOException ? e : e.getClass());
    }
  }

  private Request tokenRequest(String endpoint, boolean loginInHeader) {
    String id = Json.text(config, "client-id");
    String secret = Json.text(config, "client-secret");
    Request.Builder request = new Request.Builder().url(endpoint);
    FormBody.Builder form =
        new FormBody.Builder()
            .add("grant_type", "refresh_token")
            .add("refresh_token", Json.text(config, REFRESH_TOKEN));
    if (loginInHeader) {
      request.header(
          "Authorization",
          Credentials.basic(URLEncoder.encode(id, UTF_8), URLEncoder.encode(secret, UTF_8)));
    } else {
      form.add("client_id", id);
      if (!secret.isEmpty()) {
        form.add("client_secret", secret);
      }
    }
    return request.post(form.build()).build();
  }

  private static Reply send(OkHttpClient http, Request request) throws IOException {
    try (Response response = http.newCall(request).execute()) {
      return Reply.read(response);
    }
  }

  /**
   * Trusts the provider's own certificate authority if the kubeconfig names one, and else the
   * JVM's.
   */
  private OkHttpClient client() throws IOException {
    String data = Json.text(config, "idp-certificate-authority-data");
    String authority = Json.text(config, "idp-certificate-authority");
    ApiClient trust = new ApiClient();
    if (!data.isEmpty() || !authority.isEmpty()) {
      trust.setSslCaCert(
          new ByteArrayInputStream(
              data.isEmpty()
                  ? Files.readAllBytes(Path.of(authority))
                  : Base64.getMimeDecoder().decode(data)));
    }
    return trust
        .getHttpClient()
        .newBuilder()
        .callTimeout(Duration.ofSeconds(15))
        .connectionPool(new ConnectionPool(0, 1, SECONDS))
        .build();
  }
}
