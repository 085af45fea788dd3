package dev.launch.k8s.internal.auth;

import static java.util.Objects.requireNonNullElse;

import com.google.gson.JsonObject;
import dev.launch.k8s.internal.json.Json;
import io.kubernetes.client.util.KubeConfig;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import okhttp3.Interceptor;
import okhttp3.Response;
import org.jspecify.annotations.Nullable;

/** Adds a token to each request, and gets another when it expires or the server turns it down. */
final class BearerTokens implements Interceptor {
  /** Gives the {@code status} of an ExecCredential. */
  private interface Source {
    JsonObject fetch() throws IOException;
  }

  private static final long MINUTE = 60_000;

  private final Source source;
  private final long defaultLifeMillis;
  private final ReentrantLock lock = new ReentrantLock();
  private String token = "";
  private long refreshAt;

  private BearerTokens(Source source, long defaultLifeMillis) {
    this.source = source;
    this.defaultLifeMillis = defaultLifeMillis;
  }

  static @Nullable BearerTokens of(
      JsonObject cluster,
      JsonObject user,
      @Nullable OidcProvider oidc,
      Supplier<KubeConfig> official) {
    String file = Json.text(user, "tokenFile");
    if (!file.isEmpty()) {
      return new BearerTokens(
          () -> Json.of("token", readToken(Path.of(file), Json.text(user, "token"))), MINUTE);
    }
    if (!Json.text(user, "token").isEmpty()) {
      return new BearerTokens(() -> Json.of("token", Json.text(user, "token")), 60 * MINUTE);
    }
    if (Json.has(user, "exec")) {
      return new BearerTokens(
          () -> ExecPlugin.run(Json.object(user, "exec"), cluster), 60 * MINUTE);
    }
    if (oidc != null) {
      return new BearerTokens(oidc::fetch, MINUTE);
    }
    if (Json.has(user, "auth-provider")) {
      KubeConfig provider = official.get();
      return new BearerTokens(
          () ->
              Json.tree(requireNonNullElse(provider.getCredentials(), Map.of())).getAsJsonObject(),
          MINUTE);
    }
    return null;
  }

  /**
   * As in kubectl, a {@code token} beside a {@code tokenFile} stands in while the file is missing.
   */
  private static String readToken(Path file, String fallback) throws IOException {
    return fallback.isEmpty() || Files.exists(file) ? Files.readString(file) : fallback;
  }

  /** Fetches the first credential, so that a broken source shows when the runner is built. */
  JsonObject first() throws IOException {
    JsonObject credential = source.fetch();
    if (!Json.has(credential, "clientKeyData") || Json.has(credential, "token")) {
      use(credential);
    }
    return credential;
  }

  @Override
  public Response intercept(Chain chain) throws IOException {
    String sent = current(null);
    Response response = send(chain, sent);
    if (response.code() != 401) {
      return response;
    }
    try (response) {
      Response refusal = response.newBuilder().body(response.peekBody(65_536)).build();
      response.close();
      String fresh = current(sent);
      return fresh.equals(sent) ? refusal : send(chain, fresh);
    }
  }

  private static Response send(Chain chain, String token) throws IOException {
    return chain.proceed(
        chain.request().newBuilder().header("Authorization", "Bearer " + token).build());
  }

  private String current(@Nullable String rejected) throws IOException {
    try {
      lock.lockInterruptibly();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException();
    }
    try {
      if (token.equals(rejected) || System.currentTimeMillis() >= refreshAt) {
        use(source.fetch());
      }
      return token;
    } finally {
      lock.unlock();
    }
  }

  private void use(JsonObject credential) throws IOException {
    String fetched = Json.text(credential, "token").strip();
    if (!fetched.matches("[ -~]+")) {
      throw new IOException("The token is empty, or is not one line of ASCII");
    }
    long now = System.currentTimeMillis();
    long expiry = Json.time(credential, "expirationTimestamp");
    token = fetched;
    refreshAt =
        expiry == 0 ? now + defaultLifeMillis : expiry - Math.min(MINUTE, (expiry - now) / 5);
  }
}
