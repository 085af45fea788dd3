package dev.launch.k8s.operators;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import com.google.gson.JsonObject;
import dev.launch.k8s.Traces;
import dev.launch.k8s.internal.api.Resource;
import dev.launch.k8s.internal.json.Json;
import dev.launch.k8s.testing.TestNamespace;
import dev.launch.k8s.watch.ObjectReader;
import dev.launch.k8s.watch.ResumingWatch;
import dev.launch.k8s.watch.WatchHandler;
import java.io.IOException;
import java.io.OutputStreamWriter;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.zip.GZIPOutputStream;

/** Records what a runner's watches would see in a namespace that has one run. */
final class Recorder implements AutoCloseable {
  private final List<JsonObject> events = new CopyOnWriteArrayList<>();
  private final List<ResumingWatch> watches = new ArrayList<>();
  private final long began = System.nanoTime();

  void watch(TestNamespace namespace, Resource resource, String kind) {
    watches.add(
        ResumingWatch.builder(
                namespace.cluster().client(), resource.apiVersion(), resource.plural())
            .namespace(namespace.name())
            .start(
                ObjectReader.trees(),
                new WatchHandler<>() {
                  @Override
                  public void updated(JsonObject object) {
                    add("MODIFIED", object);
                  }

                  @Override
                  public void deleted(JsonObject object) {
                    add("DELETED", object);
                  }

                  private void add(String type, JsonObject object) {
                    if (Json.text(object, "metadata.name").contains("urgent")) {
                      return; // the Job that preempts a run under Kueue
                    }
                    JsonObject typed =
                        Json.set(
                            Json.set(object.deepCopy(), "kind", kind),
                            "apiVersion",
                            resource.apiVersion());
                    events.add(
                        Json.of(
                            "atMillis",
                            NANOSECONDS.toMillis(System.nanoTime() - began),
                            "type",
                            type,
                            "object",
                            typed));
                  }
                }));
  }

  /** Writes the events so far, from the workload's first. */
  void write(Path file, String kind) throws IOException {
    Files.createDirectories(file.getParent());
    List<JsonObject> ordered = new ArrayList<>(events);
    ordered.stream()
        .filter(event -> Json.text(event, "object.kind").equals(kind))
        .findFirst()
        .ifPresent(
            first -> {
              ordered.remove(first);
              ordered.add(0, first);
            });
    try (Writer out =
        new OutputStreamWriter(new GZIPOutputStream(Files.newOutputStream(file)), UTF_8)) {
      out.write(String.join("\n", Traces.trim(ordered)) + "\n");
    }
  }

  @Override
  public void close() {
    watches.forEach(ResumingWatch::close);
  }
}
