package dev.launch.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.launch.support.Jvms;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The benchmark's end of a {@link Subject}. */
final class Remote implements AutoCloseable {
  interface Work {
    void run() throws Exception;
  }

  private final Process process;

  Remote(String maxHeap) throws IOException {
    List<String> options = new ArrayList<>(List.of("-Xmx" + maxHeap));
    options.addAll(
        Stream.of(System.getenv().getOrDefault("BENCH_JAVA_OPTIONS", "").split(" "))
            .filter(option -> !option.isEmpty())
            .toList());
    process = Jvms.of(Subject.class, options).start();
  }

  double[] askAll(Object... words) throws IOException {
    process
        .getOutputStream()
        .write(
            (Stream.of(words).map(String::valueOf).collect(Collectors.joining("\t")) + "\n")
                .getBytes(UTF_8));
    process.getOutputStream().flush();
    String answer = process.inputReader(UTF_8).readLine();
    if (answer == null) {
      throw new IOException("The measured JVM failed at: " + Arrays.toString(words));
    }
    return Stream.of(answer.split(" ")).mapToDouble(Double::parseDouble).toArray();
  }

  double ask(Object... words) throws IOException {
    return askAll(words)[0];
  }

  /** Returns the CPU seconds that the subject uses while the work is done. */
  double cpuOf(Work work) throws Exception {
    double before = ask("cpu");
    work.run();
    return ask("cpu") - before;
  }

  @Override
  public void close() throws IOException {
    process.getOutputStream().close();
    process.onExit().join();
  }
}
