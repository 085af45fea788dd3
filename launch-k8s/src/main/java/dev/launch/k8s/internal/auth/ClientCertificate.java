package dev.launch.k8s.internal.auth;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.JsonObject;
import dev.launch.internal.errors.Require;
import dev.launch.k8s.internal.json.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * Takes a client's certificates and key out of PEM text that holds more, as kubectl does. The
 * official client reads only text that has nothing else.
 */
final class ClientCertificate {
  private ClientCertificate() {}

  /** Replaces the files or data of a kubeconfig's user with just what each stands for. */
  static void isolate(JsonObject user) throws IOException {
    for (String field : List.of("client-certificate", "client-key")) {
      String data = Json.text(user, field + "-data");
      String file = Json.text(user, field);
      if (!data.isEmpty() || !file.isEmpty()) {
        String pem =
            new String(
                data.isEmpty()
                    ? Files.readAllBytes(Path.of(file))
                    : Base64.getMimeDecoder().decode(data),
                UTF_8);
        user.remove(field);
        user.addProperty(
            field + "-data",
            Base64.getEncoder()
                .encodeToString(field.equals("client-key") ? key(pem) : certificates(pem)));
      }
    }
  }

  static byte[] certificates(String pem) {
    return blocks(pem, "CERTIFICATE");
  }

  static byte[] key(String pem) {
    return blocks(pem, "PRIVATE KEY");
  }

  private static byte[] blocks(String pem, String type) {
    String found =
        Pattern.compile("(?s)-----BEGIN ([A-Z ]*" + type + ")-----.*?-----END \\1-----")
            .matcher(pem)
            .results()
            .map(block -> block.group() + "\n")
            .collect(Collectors.joining());
    Require.that(
        !found.isEmpty(), "The client's " + type.toLowerCase(Locale.ROOT) + " is not in PEM form");
    return found.getBytes(UTF_8);
  }
}
