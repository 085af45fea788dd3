package dev.launch.examples;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.GsonBuilder;
import dev.launch.RunSpec;
import dev.launch.Runner;
import dev.launch.agent.RunQueue;
import dev.launch.k8s.KubernetesRunner;
import dev.launch.k8s.testing.TestCluster;
import dev.launch.local.ProcessRunner;
import io.kubernetes.client.openapi.ApiException;
import io.kubernetes.client.openapi.apis.CoreV1Api;
import io.kubernetes.client.openapi.models.V1Namespace;
import io.kubernetes.client.openapi.models.V1ObjectMeta;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.postgresql.ds.PGSimpleDataSource;

/** A command line, and the cluster that it means. */
public final class Invocation implements AutoCloseable {
  private static final Set<String> OPTIONS =
      Set.of(
          "kubeconfig",
          "context",
          "namespace",
          "out",
          "jdbc",
          "runs",
          "seed",
          "faults",
          "image",
          "claim",
          "queue",
          "state",
          "label",
          "sweep",
          "limit",
          "after",
          "logs",
          "attempt",
          "reason",
          "days",
          "by",
          "workers",
          "output",
          "nodes",
          "id");

  static final String CLAIM = "launch-files";

  /**
   * It is for one node at a time, so on a cluster of several nodes a gang needs {@code --claim}.
   */
  private static final String JOB_WITH_CLAIM =
      """
      {apiVersion: batch/v1, kind: Job, spec: {template: {}}}
      ---
      {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: %s},
       spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 10Gi}}}}
      """
          .formatted(CLAIM);

  private final List<String> words = new ArrayList<>();
  private final List<String> program = new ArrayList<>();
  private final Map<String, String> options = new HashMap<>();
  private final PrintStream out;
  private final PrintStream err;
  private final Supplier<TestCluster> clusters;
  private boolean json;
  private @Nullable TestCluster throwaway;

  Invocation(String[] args, PrintStream out, PrintStream err, Supplier<TestCluster> clusters) {
    this.clusters = clusters;
    this.out = out;
    this.err = err;
    for (Iterator<String> rest = List.of(args).iterator(); rest.hasNext(); ) {
      String word = rest.next();
      String[] parts = word.replaceFirst("^--", "").split("=", 2);
      if (word.equals("--")) {
        rest.forEachRemaining(program::add);
      } else if (word.equals("--json")) {
        json = true;
      } else if (!word.startsWith("-")) {
        words.add(word);
      } else if (!OPTIONS.contains(parts[0]) || (parts.length == 1 && !rest.hasNext())) {
        throw new IllegalArgumentException(
            word
                + (OPTIONS.contains(parts[0])
                    ? " needs a value"
                    : " is not an option. See --help"));
      } else {
        options.put(parts[0], parts.length == 2 ? parts[1] : rest.next());
      }
    }
  }

  String command() {
    return words.isEmpty() ? "" : words.get(0);
  }

  Optional<String> word(int index) {
    return words.stream().skip(index).findFirst();
  }

  Path file() {
    if (words.size() != 2) {
      throw new IllegalArgumentException(command() + " needs one FILE or FOLDER");
    }
    return Path.of(words.get(1));
  }

  /**
   * Reads the FILE. Of one that is too large it reads a byte more than the limit, so that Launch
   * refuses it.
   */
  String readFile(int maxMebibytes) {
    try (InputStream in = Files.newInputStream(file())) {
      return UTF_8
          .newDecoder()
          .decode(ByteBuffer.wrap(in.readNBytes((maxMebibytes << 20) + 1)))
          .toString();
    } catch (IOException e) {
      throw new IllegalArgumentException(
          "Cannot read " + file() + " as UTF-8 text of up to " + maxMebibytes + " MiB: " + e, e);
    }
  }

  /** Returns what follows {@code --}. */
  List<String> program() {
    return program;
  }

  public Optional<String> option(String name) {
    return Optional.ofNullable(options.get(name));
  }

  /** Returns an option that is a whole number from 1 up. */
  public Optional<Integer> number(String name) {
    return option(name)
        .map(
            text -> {
              if (!text.matches("[1-9]\\d{0,8}")) {
                throw new IllegalArgumentException(
                    "--" + name + " needs a whole number from 1 up, not '" + text + "'");
              }
              return Integer.valueOf(text);
            });
  }

  /** Returns the queue at {@code --jdbc}. A service would give it a connection pool. */
  Optional<RunQueue> queue() {
    return option("jdbc")
        .map(
            url -> {
              if (!url.startsWith("jdbc:postgresql:")) {
                throw new IllegalArgumentException(
                    "--jdbc needs a URL such as jdbc:postgresql://HOST/DATABASE?user=NAME");
              }
              PGSimpleDataSource source = new PGSimpleDataSource();
              source.setUrl(url);
              return RunQueue.postgres(source);
            });
  }

  boolean wantsJson() {
    return json;
  }

  /** Prints for people: to standard error, if standard output is for JSON. */
  public void say(String line) {
    (json ? err : out).println(line);
  }

  /** Prints the result, if JSON was asked for. */
  public void result(Object value) {
    if (json) {
      print(
          new GsonBuilder()
              .serializeNulls()
              .disableHtmlEscaping()
              .setPrettyPrinting()
              .create()
              .toJson(value));
    }
  }

  void print(String text) {
    out.println(text);
  }

  boolean namesACluster() {
    return options.containsKey("kubeconfig") || options.containsKey("context");
  }

  public TestCluster throwaway() {
    if (throwaway == null) {
      err.println("Starting a throwaway cluster ...");
      throwaway = clusters.get();
      TestCluster cluster = throwaway;
      option("namespace").ifPresent(name -> createNamespace(cluster, name));
    }
    return throwaway;
  }

  private static void createNamespace(TestCluster cluster, String name) {
    try {
      new CoreV1Api(cluster.client())
          .createNamespace(new V1Namespace().metadata(new V1ObjectMeta().name(name)))
          .execute();
    } catch (ApiException e) {
      if (e.getCode() != 409) {
        throw new IllegalStateException(
            "Cannot create namespace " + name + ": " + e.getResponseBody(), e);
      }
    }
  }

  /** Points a builder at the cluster that was named, or else at a throwaway one. */
  void connect(Consumer<Path> kubeconfig, Consumer<String> context) {
    if (namesACluster()) {
      option("kubeconfig").map(Path::of).ifPresent(kubeconfig);
      option("context").ifPresent(context);
    } else {
      kubeconfig.accept(throwaway().kubeconfig());
    }
  }

  KubernetesRunner runner() {
    KubernetesRunner.Builder builder = KubernetesRunner.builder();
    option("namespace").ifPresent(builder::namespace);
    builder.filesClaim(option("claim").orElse(CLAIM));
    connect(builder::kubeconfig, builder::context);
    return builder.build();
  }

  /**
   * Has the spec make the runner's claim for files, unless {@code --claim} names one that exists.
   */
  RunSpec.Builder withClaim(RunSpec.Builder spec) {
    return options.containsKey("claim") ? spec : spec.manifest(JOB_WITH_CLAIM);
  }

  /** Returns a progress bar on standard error, which {@code --json} leaves free. */
  ProgressBar progressBar() {
    return new ProgressBar(err);
  }

  /**
   * As {@link #runner}, but where no throwaway cluster can be started it says why, and gives the
   * process runner.
   */
  Runner runnerOrProcess(Path filesFolder) {
    try {
      if (!namesACluster()) {
        throwaway();
      }
    } catch (IllegalStateException e) {
      err.println(e.getMessage());
      err.println(
          "So this runs as a process of this machine, with the process runner, and not on Kubernetes.");
      return ProcessRunner.builder().ignoring("image", "manifest").filesFolder(filesFolder).build();
    }
    return runner();
  }

  @Override
  public void close() {
    if (throwaway != null) {
      throwaway.close();
    }
  }
}
