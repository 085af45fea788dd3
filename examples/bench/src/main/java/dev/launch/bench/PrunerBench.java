package dev.launch.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.JsonObject;
import com.google.gson.Strictness;
import com.google.gson.stream.JsonReader;
import com.google.gson.stream.JsonToken;
import dev.launch.k8s.internal.kind.JobAdapter;
import dev.launch.k8s.internal.model.PodReader;
import dev.launch.k8s.internal.model.WorkloadReader;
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
  private interface Reader {
    Object read(JsonReader in) throws IOException;
  }

  private PrunerBench() {}

  static void measure(Bench bench, Fleet.Templates real) throws IOException {
    compare(bench, "pod", real.pod(), PodReader.UNUSED_KEYS, new PodReader("", Set.of())::read);
    compare(
        bench,
        "Job",
        real.job(),
        JobAdapter.JOB.adapter().unusedKeys(),
        new WorkloadReader(JobAdapter.JOB)::read);
  }

  private static void compare(
      Bench bench, String kind, JsonObject object, Set<String> unused, Reader reader)
      throws IOException {
    byte[] objects = (object + "\n").repeat(bench.runs / 2).getBytes(UTF_8);
    double with = Double.MAX_VALUE;
    double without = Double.MAX_VALUE;
    for (int round = 0; round < 10; round++) {
      with =
          Math.min(with, microsEach(new Pruner(new ByteArrayInputStream(objects), unused), reader));
      without = Math.min(without, microsEach(new ByteArrayInputStream(objects), reader));
    }
    bench.report("CPU to read one " + kind + " (us)", "launch", with);
    bench.report("CPU to read one " + kind + " (us)", "without the Pruner", without);
  }

  private static double microsEach(InputStream objects, Reader reader) throws IOException {
    JsonReader in = new JsonReader(new InputStreamReader(objects, UTF_8));
    in.setStrictness(Strictness.LENIENT);
    long began = ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime();
    int count = 0;
    for (; in.peek() != JsonToken.END_DOCUMENT; count++) {
      reader.read(in);
    }
    return (ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() - began) / 1000.0 / count;
  }
}
