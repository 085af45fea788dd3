package dev.launch.k8s.internal.auth;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import dev.launch.internal.errors.Failures;
import dev.launch.internal.text.YamlReader;
import dev.launch.k8s.internal.json.Json;
import java.io.ByteArrayInputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.io.RandomAccessFile;
import java.io.StringReader;
import java.io.StringWriter;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.yaml.snakeyaml.DumperOptions;
import org.yaml.snakeyaml.LoaderOptions;
import org.yaml.snakeyaml.Yaml;
import org.yaml.snakeyaml.nodes.MappingNode;
import org.yaml.snakeyaml.nodes.Node;
import org.yaml.snakeyaml.nodes.NodeTuple;
import org.yaml.snakeyaml.nodes.ScalarNode;
import org.yaml.snakeyaml.nodes.SequenceNode;
import org.yaml.snakeyaml.nodes.Tag;
import org.yaml.snakeyaml.reader.UnicodeReader;

/** One kubeconfig on disk: reads it, and saves renewed tokens in it as kubectl does. */
record KubeconfigFile(Path path) {
  private static final int MAX_MEBIBYTES = 16;
  private static final Duration LOCK_WAIT = Duration.ofSeconds(20);

  /** All else is text, even a context named {@code 007} or {@code no}. */
  private static final Pattern TYPED =
      Pattern.compile(
          "/(insecure-skip-tls-verify|disable-compression|provideClusterInfo)$|/extension/");

  JsonElement read() {
    try {
      return new YamlReader(
              "The kubeconfig " + path, MAX_MEBIBYTES, place -> !TYPED.matcher(place).find())
          .read(text()).stream().findFirst().orElseGet(JsonObject::new);
    } catch (IOException e) {
      throw Failures.invalid("Cannot read the kubeconfig " + path + ": " + e);
    }
  }

  /**
   * Stops just past the limit. YAML's reader goes by the byte order mark, since PowerShell saves
   * UTF-16.
   */
  private String text() throws IOException {
    try (InputStream in = Files.newInputStream(path)) {
      StringWriter text = new StringWriter();
      new UnicodeReader(new ByteArrayInputStream(in.readNBytes((MAX_MEBIBYTES << 20) + 4)))
          .transferTo(text);
      return text.toString();
    }
  }

  /**
   * Returns the {@code auth-provider}'s settings as the file has them now, or nothing if it no
   * longer has them.
   */
  JsonObject authProviderConfig(String user) {
    return Json.objects(read(), "users").stream()
        .filter(named -> Json.text(named, "name").equals(user))
        .map(named -> Json.object(named, "user.auth-provider.config"))
        .findFirst()
        .orElseGet(JsonObject::new);
  }

  /**
   * Makes other users of Launch wait with their refresh. It is not kubectl's lock, since kubectl
   * fails at once where it finds that one taken.
   */
  Closeable lockForRefresh() throws InterruptedIOException {
    return lock(".launch.lock");
  }

  /**
   * Takes a lock, which is a file beside this one. Goes on without if the folder is read-only, or
   * if the lock stays, as after a crash.
   */
  private Closeable lock(String suffix) throws InterruptedIOException {
    Path lock = path.resolveSibling(path.getFileName() + suffix);
    for (long deadline = System.nanoTime() + LOCK_WAIT.toNanos();
        deadline - System.nanoTime() > 0; ) {
      try {
        Files.createFile(lock);
        return () -> Files.deleteIfExists(lock);
      } catch (FileAlreadyExistsException taken) {
        LockSupport.parkNanos(MILLISECONDS.toNanos(50));
        if (Thread.currentThread().isInterrupted()) {
          throw new InterruptedIOException();
        }
      } catch (IOException readOnly) {
        break;
      }
    }
    return () -> {};
  }

  /**
   * Sets values in a user's {@code auth-provider}. Writes in place, so that links, owner and
   * permissions stay.
   */
  void saveAuthProviderConfig(String user, Map<String, String> values) throws IOException {
    try (Closeable kubectlsLock = lock(".lock")) {
      rewrite(user, values);
    }
  }

  private void rewrite(String user, Map<String, String> values) throws IOException {
    DumperOptions output = new DumperOptions();
    output.setProcessComments(true);
    output.setSplitLines(false);
    Yaml yaml = new Yaml(new LoaderOptions().setProcessComments(true), output);
    String text = text();
    List<Node> documents = new ArrayList<>();
    yaml.composeAll(
            new StringReader(
                text.stripLeading().startsWith("{") ? text.replaceAll("(?m)^\t+", " ") : text))
        .forEach(documents::add);
    Node root = documents.get(0);
    MappingNode config =
        field(root, "users")
            .flatMap(
                users ->
                    users instanceof SequenceNode list ? list.getValue().stream() : Stream.empty())
            .filter(named -> field(named, "name").anyMatch(name -> isText(name, user)))
            .flatMap(named -> field(named, "user"))
            .flatMap(entry -> field(entry, "auth-provider"))
            .flatMap(provider -> field(provider, "config"))
            .filter(MappingNode.class::isInstance)
            .map(MappingNode.class::cast)
            .findFirst()
            .orElseThrow(
                () -> new IOException("It has no auth-provider for the user '" + user + "'"));
    DumperOptions.ScalarStyle style =
        config.getFlowStyle() == DumperOptions.FlowStyle.FLOW
            ? DumperOptions.ScalarStyle.DOUBLE_QUOTED
            : DumperOptions.ScalarStyle.PLAIN;
    values.forEach(
        (key, value) -> {
          config.getValue().removeIf(entry -> isText(entry.getKeyNode(), key));
          config
              .getValue()
              .add(
                  new NodeTuple(
                      new ScalarNode(Tag.STR, key, null, null, style),
                      new ScalarNode(
                          Tag.STR, value, null, null, DumperOptions.ScalarStyle.DOUBLE_QUOTED)));
        });
    StringWriter changed = new StringWriter();
    for (Node document : documents) {
      if (!document.getTag().equals(Tag.NULL)) {
        changed.write(changed.getBuffer().isEmpty() ? "" : "---\n");
        yaml.serialize(document, changed);
      }
    }
    // Not a channel, which an interrupt would close in mid-write.
    try (RandomAccessFile file = new RandomAccessFile(path.toFile(), "rw")) {
      file.write(changed.toString().getBytes(UTF_8));
      file.setLength(file.getFilePointer());
    }
  }

  private static Stream<Node> field(Node node, String key) {
    return node instanceof MappingNode mapping
        ? mapping.getValue().stream()
            .filter(entry -> isText(entry.getKeyNode(), key))
            .map(NodeTuple::getValueNode)
        : Stream.empty();
  }

  private static boolean isText(Node node, String text) {
    return node instanceof ScalarNode scalar && scalar.getValue().equals(text);
  }
}
