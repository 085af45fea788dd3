package dev.launch.support;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Other JVMs on this one's class path. */
public final class Jvms {
  private Jvms() {}

  public static ProcessBuilder of(Class<?> main, List<String> options, String... args) {
    return of(System.getProperty("java.class.path"), main, options, args);
  }

  public static ProcessBuilder of(
      String classPath, Class<?> main, List<String> options, String... args) {
    List<String> command =
        new ArrayList<>(
            List.of(Path.of(System.getProperty("java.home"), "bin", "java").toString()));
    command.addAll(options);
    command.addAll(List.of("-cp", classPath, main.getName()));
    command.addAll(List.of(args));
    return new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.INHERIT);
  }

  /** Starts one that is tuned to start quickly. */
  public static Process start(Class<?> main, String... args) throws IOException {
    return of(main, List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"), args).start();
  }

  /**
   * Returns what a program prints under a cap on its heap, and fails if it does, or needs more CPU
   * time than it is given.
   */
  public static String runCapped(Class<?> main, int heapMebibytes, int cpuSeconds, String... args) {
    ProcessBuilder jvm =
        of(
            main,
            List.of("-Xmx" + heapMebibytes + "m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"),
            args);
    jvm.command()
        .addAll(0, List.of("sh", "-c", "ulimit -t " + cpuSeconds + " && exec \"$@\"", "sh"));
    return Programs.run(jvm);
  }
}
