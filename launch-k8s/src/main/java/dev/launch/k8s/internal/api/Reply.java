package dev.launch.k8s.internal.api;

import static java.util.Objects.requireNonNullElse;

import com.google.gson.JsonObject;
import com.google.gson.JsonParseException;
import dev.launch.LaunchException;
import dev.launch.LaunchException.Reason;
import dev.launch.k8s.internal.json.Json;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import okhttp3.Response;

/** The API server's answer. The one place that decides what a status code means. */
public record Reply(int code, JsonObject body, List<String> warnings, long retryAfterMillis) {
  private static final Pattern WARNING = Pattern.compile("299 \\S+ (\".*\")");

  private static final Pattern BY_RBAC = Pattern.compile("\\b[Uu]ser (\"[^\"]*\" )?cannot ");

  private static final Pattern REFUSED_RESOURCE =
      Pattern.compile(" cannot \\w+ resource \"([^\"]+)\"");

  /** An admission check that cannot read what it needs refuses the object, and quotes why. */
  private static final Pattern PASSING_TROUBLE_IN_ADMISSION =
      Pattern.compile(
          "is forbidden: (Timeout: |not yet ready to handle request|etcdserver: |rpc error: |context deadline exceeded|the server (was unable to return|is currently unable|has received too many))");

  public static Reply read(Response response) throws IOException {
    boolean ok = response.isSuccessful();
    String text = ok ? response.body().string() : response.peekBody(65_536).string();
    JsonObject body;
    try {
      body = Json.parse(text);
    } catch (JsonParseException | IllegalStateException e) {
      if (ok) {
        throw new IOException("The reply is not a JSON object");
      }
      // Gateways answer with HTML, and flow control with plain text.
      String words = text.replaceAll("<[^<>]*>", " ").replaceAll("\\s+", " ").strip();
      body = Json.of("message", words.substring(0, Math.min(200, words.length())));
    }
    List<String> warnings = new ArrayList<>();
    for (String header : response.headers("Warning")) {
      Matcher warning = WARNING.matcher(header);
      if (warning.matches()) {
        warnings.add(warning.group(1).replaceAll("^\"|\"$", "").replaceAll("\\\\(.)", "$1"));
      }
    }
    return new Reply(response.code(), body, warnings, retryAfter(response));
  }

  private static long retryAfter(Response response) {
    String seconds = requireNonNullElse(response.header("Retry-After"), "");
    if (seconds.matches("\\d{1,6}")) {
      return Long.parseLong(seconds) * 1000;
    }
    Instant at = response.headers().getInstant("Retry-After");
    return at == null ? 0 : Math.max(0, at.toEpochMilli() - System.currentTimeMillis());
  }

  /** Reads a Status that arrived inside a watch. */
  public static Reply ofStatus(JsonObject status) {
    return new Reply(
        Json.number(status, "code", 500),
        status,
        List.of(),
        Json.number(status, "details.retryAfterSeconds", 0) * 1000L);
  }

  public boolean ok() {
    return code / 100 == 2;
  }

  public String message() {
    return Json.text(body, "message");
  }

  public boolean alreadyExists() {
    return code == 409 && Json.text(body, "reason").equals("AlreadyExists");
  }

  /** Returns whether the same request may well succeed in a moment. */
  public boolean isTransient() {
    return code == 408
        || code == 429
        || (code >= 500 && code != 501)
        || (code == 403 && PASSING_TROUBLE_IN_ADMISSION.matcher(message()).find());
  }

  public JsonObject orThrow(String action) {
    if (!ok()) {
      throw failure(action);
    }
    return body;
  }

  public LaunchException failure(String action) {
    LaunchException failure =
        new LaunchException(reason(), "Cannot " + action + ": " + this, new Refusal(this));
    boolean notSignedIn =
        code == 401 || (code == 403 && message().contains("\"system:anonymous\""));
    // An admission webhook that fails may do so for some objects only. The API server does not name
    // the webhook when its patch does not fit the object.
    boolean byWebhook =
        code == 500
            && (message().contains("webhook") || message().contains("operation does not apply"));
    return failure.withRunnerFault(notSignedIn || (failure.isRunnerFault() && !byWebhook));
  }

  /** Returns whether the user lacks a right, as against an admission check refusing the object. */
  public boolean isByRbac() {
    return BY_RBAC.matcher(message()).find() && !message().contains("denied");
  }

  /** Returns the resource to which the user lacks a right, if the server names it. */
  public Optional<String> refusedResource() {
    return REFUSED_RESOURCE.matcher(message()).results().map(found -> found.group(1)).findFirst();
  }

  /** Returns whether the namespace is being deleted, or is not there. */
  public boolean isForLackOfNamespace(String namespace) {
    return message().contains("namespace " + namespace + " because it is being terminated")
        || message().contains("namespaces \"" + namespace + "\" not found");
  }

  private Reason reason() {
    if (code == 403 && message().contains("exceeded quota")) {
      return Reason.QUOTA;
    }
    if (code == 403 && message().contains("status unknown for quota")) {
      return Reason.QUOTA;
    }
    if ((code == 401 || code == 403) && !isTransient()) {
      return Reason.FORBIDDEN;
    }
    if (alreadyExists()) {
      return Reason.ID_CONFLICT;
    }
    return isTransient() || code == 409 || code == 410 ? Reason.UNAVAILABLE : Reason.INVALID;
  }

  @Override
  public String toString() {
    return ok() ? "HTTP " + code : message() + " (HTTP " + code + ")";
  }
}
