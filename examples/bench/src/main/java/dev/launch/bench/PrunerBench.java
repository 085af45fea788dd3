package dev.launch.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.Strictness;
import com.google.gson.stream.JsonReader;
import com.google.gson.stream.JsonToken;
import dev.launch.k8s.internal.model.PodReader;
import dev.launch.k8s.internal.watch.Pruner;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.lang.management.ManagementFactory;
import java.util.Set;

/**
 * What dropping unused keys before parsing saves. It uses internal classes, since no setting turns
 * that off.
 */
final class PrunerBench {
  private PrunerBench() {}

  static void measure(Bench bench, Fleet.Templates real) throws IOException {
    byte[] pods = (real.pod() + "\n").repeat(bench.runs / 2).getBytes(UTF_8);
    double with = Double.MAX_VALUE;
    double without = Double.MAX_VALUE;
    for (int round = 0; round < 10; round++) {
      with =
          Math.min(
              with,
              microsPerPod(new Pruner(new ByteArrayInputStream(pods), PodReader.UNUSED_KEYS)));
      without = Math.min(without, microsPerPod(new ByteArrayInputStream(pods)));
    }
    bench.report("CPU to read one pod (us)", "launch", with);
    bench.report("CPU to read one pod (us)", "without the Pruner", without);
  }

  private static double microsPerPod(InputStream pods) throws IOException {
    PodReader reader = new PodReader("", Set.of());
    JsonReader in = new JsonReader(new InputStreamReader(pods, UTF_8));
    in.setStrictness(Strictness.LENIENT);
    long began = ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime();
    int count = 0;
    while (in.peek() != JsonToken.END_DOCUMENT) {
      count += reader.read(in).containers().size();
    }
    return (ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() - began) / 1000.0 / count;
  }
}
