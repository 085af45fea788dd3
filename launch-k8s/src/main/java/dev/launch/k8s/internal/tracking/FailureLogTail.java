package dev.launch.k8s.internal.tracking;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.launch.RunState;
import dev.launch.RunStatus;
import dev.launch.internal.logs.LogTails;
import dev.launch.internal.logs.SecretMask;
import dev.launch.k8s.internal.api.Lifetime;
import dev.launch.k8s.internal.api.Refusal;
import dev.launch.k8s.internal.api.Reply;
import dev.launch.k8s.internal.api.Resource;
import dev.launch.k8s.internal.json.Json;
import dev.launch.k8s.internal.model.Verdict;
import dev.launch.k8s.internal.model.Workload;
import dev.launch.k8s.internal.rules.ContainerRules;
import dev.launch.k8s.internal.rules.PodFailure;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Adds a failed container's last output to a verdict, with the run's secret values taken out. */
final class FailureLogTail {
  private static final Logger log = LoggerFactory.getLogger(FailureLogTail.class);

  private final Cluster cluster;
  private final AtomicBoolean warned = new AtomicBoolean();

  FailureLogTail(Cluster cluster) {
    this.cluster = cluster;
  }

  Verdict complete(Workload workload, Verdict verdict, PodFailure.@Nullable Source culprit) {
    RunStatus status = verdict.status();
    if (status.state() != RunState.FAILED) {
      return verdict;
    }
    String fetched = culprit == null ? "" : fetchTail(workload.namespace(), culprit);
    String tail = fetched.isBlank() ? status.logTail() : fetched;
    String message = status.message();
    List<String> secrets = secretValues(workload);
    if (secrets == null) {
      // What cannot be checked stays off the workload.
      tail = "";
      message = ContainerRules.withoutOutput(message);
    } else {
      tail = new SecretMask(secrets).apply(tail);
      message = ContainerRules.mask(message, secrets);
    }
    return new Verdict(
        status.toBuilder().message(message).logTail(LogTails.cut(tail)).build(),
        verdict.imposed(),
        verdict.graceSeconds());
  }

  /**
   * Reads the container's last lines in one short try. Trouble with logs must neither change a
   * verdict nor delay it.
   */
  private String fetchTail(String namespace, PodFailure.Source source) {
    Map<String, String> query =
        Map.of(
            "container",
            source.container(),
            "previous",
            Boolean.toString(source.previous()),
            "tailLines",
            "100");
    try (Lifetime once = new Lifetime();
        InputStream in =
            cluster
                .api()
                .open(Resource.PODS.path(namespace, source.pod()) + "/log", query, 2000, once)) {
      String text = new String(in.readNBytes(2 << 20), UTF_8);
      return text.startsWith("unable to retrieve container logs") ? "" : text;
    } catch (IOException e) {
      if (Refusal.code(e) == 403 && warned.compareAndSet(false, true)) {
        log.warn("Failures will show only termination messages, without the right to get pods/log");
      }
      return "";
    }
  }

  /** Returns the values, or null if they cannot be read. */
  private @Nullable List<String> secretValues(Workload workload) {
    List<String> values = new ArrayList<>();
    for (String name :
        workload.secrets().isEmpty() ? new String[0] : workload.secrets().split(",", -1)) {
      Reply reply = cluster.api().get(Resource.SECRETS.path(workload.namespace(), name));
      if (!reply.ok()) {
        return null;
      }
      for (String encoded : Json.textMap(reply.body(), "data").values()) {
        values.add(new String(Base64.getDecoder().decode(encoded), UTF_8));
      }
    }

    return values;
  }
}
