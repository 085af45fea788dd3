package dev.launch.examples.soak;

import dev.launch.support.Jvms;
import dev.launch.support.Programs;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** The three JVMs of the agents. */
final class Hosts implements AutoCloseable {
  static final int COUNT = 3;

  private final Path folder;
  private final String[] args;
  private final List<Process> processes = new ArrayList<>();

  Hosts(Path folder, String url, int runs, long seed) throws IOException {
    this.folder = folder;
    args = new String[] {folder.toString(), url, "" + runs, "" + seed};
    while (processes.size() < COUNT) {
      processes.add(start(processes.size()));
    }
  }

  private Process start(int index) throws IOException {
    return Jvms.of(
            Host.class,
            List.of(
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-Dorg.slf4j.simpleLogger.showDateTime=true",
                "-Dorg.slf4j.simpleLogger.dateTimeFormat=HH:mm:ss.SSS"),
            args)
        .redirectError(
            ProcessBuilder.Redirect.appendTo(folder.resolve("agent-" + index + ".log").toFile()))
        .start();
  }

  void killAndRestart(int index) throws IOException, InterruptedException {
    processes.get(index).destroyForcibly().waitFor();
    processes.set(index, start(index));
  }

  /** Stops one as a long pause of its machine would, and returns what lets it go on. */
  AutoCloseable freeze(int index) {
    Process process = processes.get(index);
    signal("STOP", process);
    return () -> signal("CONT", process);
  }

  private static void signal(String name, Process process) {
    if (process.isAlive()) {
      Programs.run(new ProcessBuilder("sh", "-c", "kill -" + name + " " + process.pid()));
    }
  }

  @Override
  public void close() {
    processes.forEach(process -> process.destroyForcibly().onExit().join());
  }
}
