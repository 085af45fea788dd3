package dev.launch.support;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.spi.ToolProvider;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The jars of release 0.1.0, built from its commit. */
public final class FirstRelease {
  private static final String COMMIT = "651b6c9";

  private FirstRelease() {}

  /** Returns false where the history is absent, as in a shallow clone. */
  public static boolean isInHistory() {
    return git("git cat-file -t " + COMMIT + " || true", Programs.root()).equals("commit");
  }

  /** Returns one module's jar. */
  public static synchronized Path jar(String module) throws IOException {
    Path folder =
        Files.createDirectories(Path.of("target", "first-release", module).toAbsolutePath());
    Path jar = folder.resolve(module + "-0.1.0.jar");
    if (Files.exists(jar)) {
      return jar;
    }

    git("git archive " + COMMIT + ":" + module + "/src/main | tar -x -C \"$0\"", folder);
    String core = module.equals("launch-core") ? "" : jar("launch-core") + File.pathSeparator;
    List<String> arguments =
        new ArrayList<>(
            List.of(
                "-proc:none",
                "-nowarn",
                "-encoding",
                "UTF-8",
                "-d",
                folder + "/classes",
                "-cp",
                core + libraries()));
    try (Stream<Path> files = Files.walk(folder.resolve("java"))) {
      files.map(Path::toString).filter(name -> name.endsWith(".java")).forEach(arguments::add);
    }
    run("javac", arguments);
    run("jar", List.of("--create", "--file", jar.toString(), "-C", folder + "/classes", "."));
    return jar;
  }

  /** Returns this JVM's class path without the present build of Launch. */
  public static String libraries() {
    return Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
        .filter(entry -> !entry.matches(".*launch-(core|k8s)(/target/classes|-[^/]*\\.jar)"))
        .collect(Collectors.joining(File.pathSeparator));
  }

  private static String git(String script, Path folder) {
    return Programs.run(
        new ProcessBuilder("sh", "-c", script, folder.toString())
            .directory(Programs.root().toFile()));
  }

  private static void run(String tool, List<String> arguments) {
    if (ToolProvider.findFirst(tool)
            .orElseThrow()
            .run(System.out, System.err, arguments.toArray(String[]::new))
        != 0) {
      throw new IllegalStateException(tool + " failed");
    }
  }
}
