package dev.launch.k8s.internal.files;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import com.google.gson.JsonObject;
import dev.launch.LaunchException;
import dev.launch.LaunchException.Reason;
import dev.launch.internal.concurrent.Durations;
import dev.launch.internal.concurrent.Threads;
import dev.launch.internal.errors.Failures;
import dev.launch.internal.text.Hashes;
import dev.launch.k8s.internal.api.Api;
import dev.launch.k8s.internal.api.Exec;
import dev.launch.k8s.internal.api.Lifetime;
import dev.launch.k8s.internal.api.Refusal;
import dev.launch.k8s.internal.api.Reply;
import dev.launch.k8s.internal.api.Resource;
import dev.launch.k8s.internal.json.Json;
import dev.launch.k8s.internal.kind.LabelKeys;
import dev.launch.k8s.internal.kind.PrepareContainer;
import dev.launch.k8s.internal.render.FilesAccess;
import dev.launch.k8s.internal.rules.PodStartRules;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The pod through which one call reaches an output folder. It belongs to a Job whose deadline this
 * JVM keeps moving, so the cluster removes it soon after the JVM has gone.
 */
final class FilesPod implements AutoCloseable {
  private static final Logger log = LoggerFactory.getLogger(FilesPod.class);
  private static final long LEASE_SECONDS = 45;
  private static final long RENEWAL_MILLIS = 10_000;

  /** A node may have to pull a large image first. */
  private static final Duration START_TIMEOUT = Duration.ofMinutes(30);

  private static final Pattern BELOW_LIMIT_RANGE =
      Pattern.compile("minimum \\S+ usage per|limit to request ratio");

  private final Api api;
  private final String namespace;
  private final FilesAccess access;
  private final @Nullable JsonObject login;
  private final Duration startGracePeriod;

  /** The Job's name and UID, and the lifetime of its renewals. */
  private record Job(String name, String uid, Lifetime renewals) {}

  private @Nullable Job job;
  private boolean isSmall = true;

  FilesPod(
      Api api,
      String namespace,
      FilesAccess access,
      @Nullable JsonObject login,
      Duration startGracePeriod) {
    this.api = api;
    this.namespace = namespace;
    this.access = access;
    this.login = login;
    this.startGracePeriod = startGracePeriod;
  }

  /** Starts a shell, and first a pod if there is none, as after an eviction. */
  Exec shell() throws IOException {
    String pod = job == null ? null : runningPod(podOf(job));
    if (pod == null) {
      close();
      pod = awaitPod(create());
    }
    try {
      return api.exec(namespace, pod, FilesAccess.CONTAINER, List.of("sh"));
    } catch (Refusal e) {
      if (e.reply().code() == 401 || e.reply().code() == 403) {
        throw e.reply().failure("reach the files through pods/exec");
      }
      throw e;
    }
  }

  private Job create() {
    String name = "launch-files-" + Hashes.random(10);
    JsonObject object = access.job(name, LEASE_SECONDS, nodeThatHasTheClaim(), isSmall);
    if (login != null) {
      Json.ensureArray(Json.object(object, "spec.template.spec"), "imagePullSecrets")
          .add(Json.of("name", name));
    }
    long began = System.nanoTime();
    Reply reply = api.create(Resource.JOBS.path(namespace), object, false);
    // A create whose answer was lost has been sent again.
    JsonObject created =
        (reply.alreadyExists() ? api.get(Resource.JOBS.path(namespace, name)) : reply)
            .orThrow("create a Job to reach the files");
    Job made = new Job(name, Json.text(created, "metadata.uid"), new Lifetime());
    job = made;
    Threads.start("files-lease", () -> renew(made, began));
    if (login != null) {
      JsonObject owner = Json.ownerReference(created);
      JsonObject secret =
          Json.set(
              login.deepCopy(),
              "metadata",
              Json.of("name", name, "ownerReferences", List.of(owner)));
      Reply stored = api.create(Resource.SECRETS.path(namespace), secret, false);
      if (!stored.alreadyExists()) {
        stored.orThrow("create Secret " + name);
      }
    }
    return made;
  }

  /** Returns the node that has the claim if only one at a time can, or else an empty text. */
  private String nodeThatHasTheClaim() {
    Reply claim = api.get(Resource.CLAIMS.path(namespace, access.claim()));
    if (claim.code() == 404) {
      throw new LaunchException(
          Reason.NOT_FOUND, "Namespace " + namespace + " has no claim " + access.claim());
    }
    if (Json.texts(claim.body(), "spec.accessModes").contains("ReadWriteMany")) {
      return "";
    }
    return Json.text(
        firstPod(
            LabelKeys.FILES + "=" + FilesAccess.label(access.claim()),
            "spec.nodeName!=,status.phase!=Succeeded,status.phase!=Failed"),
        "spec.nodeName");
  }

  private void renew(Job renewed, long began) {
    try {
      while (renewed.renewals().pause(RENEWAL_MILLIS)) {
        long deadline = NANOSECONDS.toSeconds(System.nanoTime() - began) + LEASE_SECONDS;
        try {
          api.patch(
                  Resource.JOBS.path(namespace, renewed.name()),
                  Json.of("spec", Json.of("activeDeadlineSeconds", deadline)))
              .orThrow("keep Job " + renewed.name() + " alive");
        } catch (LaunchException e) {
          log.debug("If its pod ends, the call starts another", e);
        }
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private JsonObject podOf(Job of) {
    return firstPod(LabelKeys.JOB_UID + "=" + of.uid(), "");
  }

  /** Returns an empty object if there is none. */
  private JsonObject firstPod(String labels, String fields) {
    Map<String, String> query =
        Map.of("labelSelector", labels, "fieldSelector", fields, "limit", "1");
    return Json.objects(api.get(Resource.PODS.path(namespace), query).orThrow("list pods"), "items")
        .stream()
        .findFirst()
        .orElseGet(JsonObject::new);
  }

  private static @Nullable String runningPod(JsonObject pod) {
    return Json.text(pod, "status.phase").equals("Running")
            && !Json.has(pod, "metadata.deletionTimestamp")
        ? Json.text(pod, "metadata.name")
        : null;
  }

  private String awaitPod(Job started) throws IOException {
    long began = System.nanoTime();
    long fineAt = began;
    String trouble = "";
    while (true) {
      JsonObject pod = podOf(started);
      String name = runningPod(pod);
      if (name != null) {
        return name;
      }
      failIfEnded(pod);
      long now = System.nanoTime();
      boolean isSlow = now - began > SECONDS.toNanos(5);
      trouble = isSlow ? trouble(started, pod) : trouble;
      if (isSmall && BELOW_LIMIT_RANGE.matcher(trouble).find()) {
        isSmall = false;
        throw new IOException(trouble);
      }
      fineAt = trouble.isEmpty() ? now : fineAt;
      if (now - fineAt > Durations.bounded(startGracePeriod).toNanos()
          || now - began > START_TIMEOUT.toNanos()) {
        throw new LaunchException(
                Reason.UNAVAILABLE,
                "The pod that reaches the files of '%s' does not start. %s"
                    .formatted(access.id(), trouble))
            .withRunnerFault(false);
      }
      api.pause(isSlow ? 1000 : 50);
    }
  }

  private void failIfEnded(JsonObject pod) throws IOException {
    JsonObject exit = Json.object(containerState(pod), "terminated");
    String image = Json.text(access.container(), "image");
    if (PrepareContainer.lacksShell(Json.text(exit, "message"))) {
      throw Failures.unsupported(PrepareContainer.lacks(image, "sh"));
    }
    if (Json.number(exit, "exitCode", 0) == PrepareContainer.LACKS_TOOL) {
      throw Failures.unsupported(PrepareContainer.lacks(image, "sleep"));
    }
    if (!exit.isEmpty() || Json.text(pod, "status.phase").equals("Failed")) {
      throw new IOException("Its pod has ended: " + Json.text(pod, "status.message") + exit);
    }
  }

  private static JsonObject containerState(JsonObject pod) {
    return Json.objects(pod, "status.containerStatuses").stream()
        .filter(status -> Json.text(status, "name").equals(FilesAccess.CONTAINER))
        .map(status -> Json.object(status, "state"))
        .findFirst()
        .orElseGet(JsonObject::new);
  }

  /** Returns what is known to keep the pod from starting, or an empty text. */
  private String trouble(Job started, JsonObject pod) throws IOException {
    JsonObject waiting = Json.object(containerState(pod), "waiting");
    if (PodStartRules.WAITING.containsKey(Json.text(waiting, "reason"))) {
      return Json.text(waiting, "reason") + ": " + Json.text(waiting, "message");
    }
    JsonObject scheduled = Json.condition(pod, "PodScheduled");
    if (Json.text(scheduled, "status").equals("False")) {
      return Json.text(scheduled, "message");
    }
    if (pod.isEmpty()) {
      Reply own = api.get(Resource.JOBS.path(namespace, started.name()));
      if (own.code() == 404 || !Json.condition(own.body(), "Failed").isEmpty()) {
        throw new IOException("Its pod was deleted");
      }
    }
    String uid = pod.isEmpty() ? started.uid() : Json.text(pod, "metadata.uid");
    Reply events =
        api.get(
            Resource.EVENTS.path(namespace),
            Map.of("fieldSelector", "type=Warning,involvedObject.uid=" + uid));
    return Json.objects(events.body(), "items").stream()
        .filter(event -> !Json.text(event, "reason").equals("FailedScheduling"))
        .map(event -> Json.text(event, "message"))
        .reduce(pod.isEmpty() ? "No pod was made" : "", (earlier, later) -> later);
  }

  @Override
  public void close() {
    Job last = job;
    job = null;
    if (last != null) {
      last.renewals().close();
      try {
        api.delete(Resource.JOBS.path(namespace, last.name()), last.uid(), null);
      } catch (LaunchException e) {
        log.debug("Job {} goes at its deadline", last.name(), e);
      }
    }
  }
}
