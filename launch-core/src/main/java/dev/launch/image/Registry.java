package dev.launch.image;

import static java.util.Objects.requireNonNull;

import com.google.cloud.tools.jib.api.Credential;
import com.google.cloud.tools.jib.api.ImageReference;
import com.google.cloud.tools.jib.api.InsecureRegistryException;
import com.google.cloud.tools.jib.api.InvalidImageReferenceException;
import com.google.cloud.tools.jib.api.RegistryException;
import com.google.cloud.tools.jib.api.RegistryImage;
import com.google.cloud.tools.jib.api.RegistryUnauthorizedException;
import com.google.cloud.tools.jib.event.EventHandlers;
import com.google.cloud.tools.jib.frontend.CredentialRetrieverFactory;
import com.google.cloud.tools.jib.http.FailoverHttpClient;
import com.google.cloud.tools.jib.http.ResponseException;
import com.google.cloud.tools.jib.image.json.ManifestTemplate;
import com.google.cloud.tools.jib.registry.ManifestAndDigest;
import com.google.cloud.tools.jib.registry.RegistryClient;
import com.google.cloud.tools.jib.registry.credentials.CredentialRetrievalException;
import dev.launch.LaunchException;
import dev.launch.internal.errors.Failures;
import dev.launch.internal.logs.SecretMask;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.ConnectException;
import java.net.HttpURLConnection;
import java.net.SocketException;
import java.net.URI;
import java.net.UnknownHostException;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One repository as jib reaches it: its login, and what a failure there means. */
final class Registry {
  private static final int PROBE_MILLIS = 2000;

  final ImageReference image;
  private final ImageSettings settings;
  private final @Nullable Credential login;

  Registry(String name, ImageSettings settings) {
    this.settings = settings;
    try {
      image = ImageReference.parse(name);
    } catch (InvalidImageReferenceException e) {
      throw Failures.invalid("'" + name + "' is not an image's name");
    }
    Logins.Login given = settings.logins().given().get(Logins.registryOf(name));
    login = given != null ? Credential.from(given.username(), given.password()) : storedLogin();
    if (!image.isScratch()) {
      checkReachable();
    }
  }

  /** Looks once, and not for each request, since a credential helper may take seconds. */
  private @Nullable Credential storedLogin() {
    try {
      return CredentialRetrieverFactory.forImage(image, event -> {})
          .dockerConfig(settings.logins().dockerConfig())
          .retrieve()
          .orElse(null);
    } catch (CredentialRetrievalException | RuntimeException e) {
      // Its message may quote the file, or the helper's output.
      throw Failures.invalid(
          "Cannot read the login to "
              + image.getRegistry()
              + " from "
              + settings.logins().dockerConfig()
              + " or its credential helper: "
              + e.getClass().getSimpleName());
    }
  }

  /**
   * Fails at once if nothing listens at the registry's address. Jib would try for over a minute.
   */
  private void checkReachable() {
    IOException refusal = null;
    for (String scheme : List.of("https://", "http://")) {
      try {
        // The JDK's connection takes the same proxy as jib's does.
        HttpURLConnection connection =
            (HttpURLConnection)
                URI.create(scheme + image.getRegistry() + "/v2/").toURL().openConnection();
        connection.setConnectTimeout(PROBE_MILLIS);
        connection.setReadTimeout(PROBE_MILLIS);
        connection.connect();
        connection.disconnect();
        return;
      } catch (ConnectException | UnknownHostException e) {
        refusal = e;
      } catch (IOException | IllegalArgumentException e) {
        return; // jib explains anything else, such as a certificate that is not trusted
      }
    }
    throw explain("use " + image, requireNonNull(refusal));
  }

  RegistryImage named(ImageReference reference) {
    return RegistryImage.named(reference).addCredentialRetriever(() -> Optional.ofNullable(login));
  }

  ManifestAndDigest<ManifestTemplate> manifest() throws IOException, RegistryException {
    FailoverHttpClient http =
        new FailoverHttpClient(settings.plainHttp(), settings.plainHttp(), event -> {});
    try {
      RegistryClient client =
          RegistryClient.factory(
                  EventHandlers.NONE, image.getRegistry(), image.getRepository(), http)
              .setCredential(login)
              .newRegistryClient();
      try {
        return client.pullManifest(image.getQualifier());
      } catch (RegistryUnauthorizedException e) {
        if (!client.doPullBearerAuth()) {
          if (login == null) {
            throw e;
          }
          client.configureBasicAuth();
        }
        return client.pullManifest(image.getQualifier());
      }
    } finally {
      http.shutDown();
    }
  }

  /**
   * Says what a failure means. It leaves out the cause, whose text may have a request's headers.
   */
  LaunchException explain(String action, Throwable failure) {
    LaunchException.Reason reason = LaunchException.Reason.INVALID;
    String why = String.valueOf(failure.getMessage());
    for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
      int code = cause instanceof ResponseException response ? response.getStatusCode() : 0;
      if (cause instanceof InsecureRegistryException) {
        return Failures.invalid(
            "Cannot "
                + action
                + ": "
                + image.getRegistry()
                + " has no HTTPS that can be trusted. If that is meant, call allowPlainHttp()");
      }
      if (code == 401 || code == 403 || cause instanceof RegistryUnauthorizedException) {
        reason = LaunchException.Reason.FORBIDDEN;
        why =
            image.getRegistry()
                + (login == null ? " asks for a login, and none was found" : " refused the login")
                + ". Some registries also say so of an image that is not there";
        break;
      }
      if (code == 404) {
        reason = LaunchException.Reason.NOT_FOUND;
        why = image + " was not found";
        break;
      }
      if (code >= 500
          || code == 429
          || cause instanceof SocketException
          || cause instanceof UnknownHostException
          || cause instanceof InterruptedIOException) {
        reason = LaunchException.Reason.UNAVAILABLE;
        why = image.getRegistry() + " cannot be reached: " + (code == 0 ? cause : "HTTP " + code);
        break;
      }
    }
    return new LaunchException(
        reason,
        "Cannot "
            + action
            + ": "
            + new SecretMask(login == null ? List.of() : List.of(login.getPassword())).apply(why));
  }
}
