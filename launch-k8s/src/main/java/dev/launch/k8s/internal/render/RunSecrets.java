package dev.launch.k8s.internal.render;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonPrimitive;
import dev.launch.RunSpec;
import dev.launch.internal.errors.Failures;
import dev.launch.internal.text.Hashes;
import dev.launch.k8s.internal.json.Json;
import dev.launch.k8s.internal.model.SecretRef;
import java.util.ArrayList;
import java.util.Base64;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;

/** The Secrets that hold a spec's secret values. */
public final class RunSecrets {
  private static final Set<String> REFERRING_FIELDS = Set.of("secretKeyRef", "secretRef", "secret");
  private static final Pattern SECRET_NAME = Pattern.compile("[-a-z0-9.]+");

  private RunSecrets() {}

  static String envName(String runName) {
    return runName + "-env";
  }

  public static String registryName(String runName) {
    return runName + "-registry";
  }

  /** An env name may hold characters that a Secret's key may not. */
  static String key(String envName) {
    return envName.matches("\\w{1,200}") ? envName : "env-" + Hashes.of(envName, 16);
  }

  static List<JsonObject> render(RunSpec spec, String runName) {
    List<JsonObject> secrets = new ArrayList<>();
    if (!spec.secretEnv().isEmpty()) {
      JsonObject data = new JsonObject();
      spec.secretEnv()
          .forEach(
              (name, value) -> {
                // No environment can hold it, and the container runtime's refusal would quote the
                // value.
                if (value.indexOf(0) >= 0) {
                  throw Failures.invalid("The value of " + name + " holds a NUL character");
                }
                data.addProperty(key(name), base64(value));
              });
      secrets.add(secret(envName(runName), "Opaque", data));
    }
    if (!spec.registryCredentials().isEmpty()) {
      JsonObject logins = new JsonObject();
      spec.registryCredentials()
          .forEach(
              (registry, login) ->
                  logins.add(
                      registry,
                      Json.of("auth", base64(login.username() + ":" + login.password()))));
      secrets.add(
          secret(
              registryName(runName),
              "kubernetes.io/dockerconfigjson",
              Json.of(".dockerconfigjson", base64(Json.write(Json.of("auths", logins))))));
    }
    return secrets;
  }

  private static JsonObject secret(String name, String type, JsonObject data) {
    return Json.of(
        "apiVersion",
        "v1",
        "kind",
        "Secret",
        "metadata",
        Json.of("name", name),
        "type",
        type,
        "data",
        data);
  }

  private static String base64(String text) {
    return Base64.getEncoder().encodeToString(text.getBytes(UTF_8));
  }

  /** Returns the Secrets whose values the workload's containers get, as variables or files. */
  static Set<SecretRef> referredTo(JsonObject workload) {
    Set<SecretRef> refs = new LinkedHashSet<>();
    addReferences("", workload, refs);
    return refs;
  }

  /** Goes through all of it, since operators also take variables outside their pod templates. */
  private static void addReferences(String field, JsonElement json, Set<SecretRef> refs) {
    if (json instanceof JsonArray array) {
      array.forEach(item -> addReferences(field, item, refs));
    } else if (json instanceof JsonObject object) {
      String name = Json.text(object, object.has("secretName") ? "secretName" : "name");
      if (REFERRING_FIELDS.contains(field) && SECRET_NAME.matcher(name).matches()) {
        refs.add(
            new SecretRef(
                name, Json.text(object, "key"), Json.text(object, "optional").equals("true")));
      }
      object
          .asMap()
          .forEach(
              (key, value) -> {
                // A volume driver's secretRef is for the driver, and the containers never see it.
                if (!(field.equals("volumes")
                    && !key.equals("secret")
                    && !key.equals("projected"))) {
                  addReferences(key, value, refs);
                }
              });
    }
  }

  static boolean isSecret(JsonObject object) {
    return Json.text(object, "kind").equals("Secret");
  }

  /** Blanks the values, if the object is a Secret. */
  public static JsonObject redact(JsonObject object) {
    if (isSecret(object)) {
      for (String field : List.of("data", "stringData")) {
        if (Json.has(object, field) && !object.get(field).isJsonObject()) {
          object.addProperty(field, "<redacted>");
        }
        Json.object(object, field)
            .asMap()
            .replaceAll((key, value) -> new JsonPrimitive("<redacted>"));
      }
      Json.object(object, "metadata.annotations")
          .remove("kubectl.kubernetes.io/last-applied-configuration");
    }
    return object;
  }
}
