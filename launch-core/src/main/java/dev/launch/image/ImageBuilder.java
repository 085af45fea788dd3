package dev.launch.image;

import static java.util.Objects.requireNonNull;

import dev.launch.Code;
import dev.launch.LaunchException;
import dev.launch.internal.errors.Failures;
import dev.launch.internal.errors.Require;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Puts code into an image, pushes it, and returns its name by digest, for {@link
 * dev.launch.RunSpec.Builder#image}.
 *
 * <p>Thread-safe. Its methods block, and an interrupt stops them. They throw {@link
 * LaunchException}: {@code NOT_FOUND} if the base is missing, {@code FORBIDDEN} if a login is
 * refused, {@code UNAVAILABLE} if a registry cannot be reached, and {@code INVALID} if a build
 * fails.
 */
public final class ImageBuilder {
  private final ImageSettings settings;

  private ImageBuilder(ImageSettings settings) {
    this.settings = settings;
  }

  public static Builder builder() {
    return new Builder();
  }

  /**
   * Adds the code to a base image as one layer at {@value Code#PATH}, which becomes the working
   * directory. The base's entry point and user stay. The same code and base give the same digest.
   *
   * <p>It needs no Docker, but {@code com.google.cloud.tools:jib-core:0.28.1} on the class path.
   *
   * @return {@code repository@sha256:...}
   */
  public String addCode(String base, Code code) {
    try {
      Class.forName(
          "com.google.cloud.tools.jib.api.Jib", false, ImageBuilder.class.getClassLoader());
    } catch (ClassNotFoundException e) {
      throw Failures.unsupported(
          "ImageBuilder.addCode needs the dependency com.google.cloud.tools:jib-core:0.28.1");
    }
    return new CodeLayer(settings).push(checkName(base, "base"), requireNonNull(code));
  }

  /**
   * Builds an image with {@code docker} or {@code podman}. If the code has a {@code Dockerfile} at
   * its top, that is built, with the base as its build argument {@code BASE_IMAGE}. Otherwise
   * {@code requirements.txt}, or else the project of {@code pyproject.toml}, is installed on the
   * base with pip, and the code goes to {@value Code#PATH}.
   *
   * @return {@code repository@sha256:...}
   */
  public String build(String base, Code code) {
    return new EngineBuild(settings).push(checkName(base, "base"), requireNonNull(code));
  }

  /**
   * Builds the code's own {@code Dockerfile} with {@code docker} or {@code podman}.
   *
   * @return {@code repository@sha256:...}
   */
  public String build(Code code) {
    if (!code.files().contains("Dockerfile")) {
      throw Failures.invalid("The code has no Dockerfile at its top, so name a base image");
    }
    return new EngineBuild(settings).push("", code);
  }

  private static String checkName(String image, String what) {
    Require.that(
        image.length() <= 512
            && image.matches("[A-Za-z0-9][-\\w.:/]*(@sha256:\\p{XDigit}{64})?")
            && !image.contains("//"),
        what + " must be an image's name, such as registry.example.com/team/train");
    return image;
  }

  /** Builds an {@link ImageBuilder}. Only the repository is required. Not thread-safe. */
  public static final class Builder {
    private final Map<String, Logins.Login> logins = new HashMap<>();
    private Logins.@Nullable Login ownLogin;
    private @Nullable String repository;
    private List<String> platforms = List.of();
    private boolean plainHttp;
    private Path dockerConfig =
        Path.of(
            System.getenv()
                .getOrDefault("DOCKER_CONFIG", System.getProperty("user.home") + "/.docker"),
            "config.json");
    private @Nullable Path cache;
    private List<String> engine = List.of();
    private boolean podman;
    private Consumer<String> listener = progress -> {};

    private Builder() {}

    /**
     * Sets where images are pushed, such as {@code registry.example.com/team/train}, with no tag.
     */
    public Builder repository(String name) {
      Require.that(
          !checkName(name, "repository").matches(".*[:@][^/]*"),
          "A repository has no tag or digest: " + name);
      repository = name;
      return this;
    }

    /**
     * Sets the platforms of the nodes, such as {@code linux/arm64}. By default {@link
     * ImageBuilder#build} is for {@code linux/amd64}, whatever this machine is, and {@link
     * #addCode} keeps those of {@code linux/amd64} and {@code linux/arm64} that the base has. A
     * build takes only one.
     */
    public Builder platforms(String... names) {
      Require.atLeast(1, names.length, "The number of platforms");
      for (String name : names) {
        Require.that(
            name.matches("[a-z0-9]+/[a-z0-9]+"),
            "A platform is such as linux/amd64, not '" + name + "'");
      }
      platforms = Stream.of(names).distinct().toList();
      return this;
    }

    /**
     * Allows plain HTTP, over which logins can be read, and certificates that cannot be checked. It
     * holds for the base's registry too. Docker goes by its daemon's settings instead.
     */
    public Builder allowPlainHttp() {
      plainHttp = true;
      return this;
    }

    /**
     * Sets the login to the repository's registry. By default it comes from Docker's {@code
     * config.json} or its credential helpers.
     */
    public Builder credentials(String username, String password) {
      ownLogin = login(username, password);
      return this;
    }

    /**
     * Sets the login to another registry, such as the base's, given as {@code host} or {@code
     * host:port}.
     */
    public Builder credentials(String registry, String username, String password) {
      logins.put(Logins.normalized(Require.text(registry, "registry")), login(username, password));
      return this;
    }

    private static Logins.Login login(String username, String password) {
      return new Logins.Login(
          Require.text(username, "username"), Require.text(password, "password"));
    }

    /**
     * Reads logins from this {@code config.json}, in place of the one in {@code DOCKER_CONFIG} or
     * {@code ~/.docker}.
     */
    public Builder dockerConfig(Path file) {
      dockerConfig = file.toAbsolutePath();
      return this;
    }

    /**
     * Sets where {@link #addCode} keeps a base's layers, which it downloads if the repository lacks
     * them. By default that is jib's own cache.
     */
    public Builder cacheDirectory(Path folder) {
      cache = requireNonNull(folder);
      return this;
    }

    /**
     * Builds with this docker program and its global options. By default it is the {@code docker}
     * on the PATH, or else the {@code podman}.
     */
    public Builder docker(String program, String... options) {
      return engine(false, program, options);
    }

    /** Builds with this podman program and its global options. */
    public Builder podman(String program, String... options) {
      return engine(true, program, options);
    }

    private Builder engine(boolean isPodman, String program, String... options) {
      podman = isPodman;
      engine =
          Stream.concat(Stream.of(Require.text(program, "program")), Stream.of(options)).toList();
      return this;
    }

    /** Hears a line for people at each step, on any thread. */
    public Builder listener(Consumer<String> progress) {
      listener = requireNonNull(progress);
      return this;
    }

    /**
     * Returns the builder of images. It does no I/O.
     *
     * @throws IllegalStateException if no repository was set
     */
    public ImageBuilder build() {
      if (repository == null) {
        throw new IllegalStateException("An ImageBuilder needs a repository");
      }
      Map<String, Logins.Login> all = new HashMap<>(logins);
      if (ownLogin != null) {
        all.put(Logins.registryOf(repository), ownLogin);
      }
      return new ImageBuilder(
          new ImageSettings(
              repository,
              platforms,
              plainHttp,
              new Logins(Map.copyOf(all), dockerConfig),
              cache,
              engine,
              podman,
              listener));
    }
  }
}
