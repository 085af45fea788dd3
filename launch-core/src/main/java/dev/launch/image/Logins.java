package dev.launch.image;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.launch.internal.logs.SecretMask;
import java.nio.file.Path;
import java.util.Base64;
import java.util.Map;
import java.util.stream.Stream;

/** The logins that the caller gave, and where Docker keeps others. */
record Logins(Map<String, Login> given, Path dockerConfig) {
  /** Docker's name for the registry of images that name none. */
  static final String DOCKER_HUB = "docker.io";

  record Login(String username, String password) {
    String encoded() {
      return Base64.getEncoder().encodeToString((username + ":" + password).getBytes(UTF_8));
    }

    @Override
    public String toString() {
      return "Login";
    }
  }

  /** Returns the {@code host:port} at the start of an image's name. */
  static String registryOf(String image) {
    String first = image.replaceFirst("/.*", "");
    return image.contains("/")
            && (first.contains(".") || first.contains(":") || first.equals("localhost"))
        ? normalized(first)
        : DOCKER_HUB;
  }

  static String normalized(String registry) {
    return registry.matches("(index|registry-1)\\.docker\\.io") ? DOCKER_HUB : registry;
  }

  SecretMask mask() {
    return new SecretMask(
        given.values().stream()
            .flatMap(login -> Stream.of(login.password(), login.encoded()))
            .toList());
  }
}
