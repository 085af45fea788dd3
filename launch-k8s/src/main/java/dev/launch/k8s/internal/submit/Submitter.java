package dev.launch.k8s.internal.submit;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import com.google.gson.JsonObject;
import dev.launch.LaunchException;
import dev.launch.SubmittedRun;
import dev.launch.internal.concurrent.Durations;
import dev.launch.internal.errors.Failures;
import dev.launch.internal.logs.LogSettings;
import dev.launch.k8s.internal.api.Api;
import dev.launch.k8s.internal.api.Reply;
import dev.launch.k8s.internal.api.Resource;
import dev.launch.k8s.internal.json.Json;
import dev.launch.k8s.internal.kind.LabelKeys;
import dev.launch.k8s.internal.render.Rendering;
import dev.launch.k8s.internal.tracking.Cluster;
import dev.launch.k8s.internal.tracking.Tracker;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Creates a workload once, whatever is retried or raced. Its name follows from its id, and the API
 * server keeps names unique.
 */
public final class Submitter {
  private static final Logger log = LoggerFactory.getLogger(Submitter.class);

  private final Cluster cluster;
  private final Api api;
  private final Tracker tracker;
  private final SideObjects sideObjects;
  private final Rights rights;
  private final RunnerFaults faults;
  private final long spacingNanos;
  private final AtomicLong nextSlot = new AtomicLong(System.nanoTime());

  /** A rate of 0 means no limit. */
  public Submitter(Cluster cluster, Tracker tracker, RunnerFaults faults, double submitsPerSecond) {
    this.faults = faults;
    this.cluster = cluster;
    this.api = cluster.api();
    this.tracker = tracker;
    rights = new Rights(api);
    sideObjects = new SideObjects(cluster);
    spacingNanos =
        submitsPerSecond == 0
            ? 0
            : Durations.bounded(Duration.ofNanos((long) (1e9 / submitsPerSecond))).toNanos();
  }

  /** Returns whether runs in a namespace can share their code, which takes an optional right. */
  public boolean canShareCode(String namespace) {
    return rights.has(namespace, "patch", "", "configmaps");
  }

  /** Returns null if the name is the manifest's own and is taken, so that another is needed. */
  public @Nullable SubmittedRun submit(Rendering rendering, boolean hasId) {
    Resource resource = cluster.resource(rendering.kind());
    List<String> warnings = preflight(rendering);
    return faults.classifying(
        rendering,
        () ->
            tracker.whileWatching(
                rendering.namespace(),
                rendering.kind(),
                () -> create(resource, rendering, hasId, warnings)));
  }

  private @Nullable SubmittedRun create(
      Resource resource, Rendering rendering, boolean hasId, List<String> warnings) {
    awaitSlot();
    String submittedAt = Instant.now().toString();
    Json.ensure(rendering.workload(), "metadata.annotations")
        .addProperty(LabelKeys.SUBMITTED_AT, submittedAt);

    JsonObject object;
    try {
      object = createOrFind(resource, rendering, warnings);
    } catch (LaunchException e) {
      if (isUnanswered(e) && e.reason() != LaunchException.Reason.FORBIDDEN && !hasId) {
        throw new LaunchException(
                e.reason(),
                e.getMessage()
                    + ". The run may exist, with the id '"
                    + rendering.id()
                    + "'. Give specs an id to make retries safe",
                e,
                false)
            .withRunnerFault(e.isRunnerFault());
      }
      throw e;
    }
    if (object == null) {
      return null;
    }
    boolean madeNow = Json.annotation(object, LabelKeys.SUBMITTED_AT).equals(submittedAt);
    try {
      sideObjects.create(rendering, object, warnings);
      sideObjects.storeCode(rendering, object);
    } catch (LaunchException e) {
      // With an id, a passing fault is mended by submitting again.
      if (madeNow && (!hasId || !isUnanswered(e))) {
        undo(resource, rendering, object, e);
      }
      throw e;
    }
    return tracker.adopt(rendering.kind(), object, warnings);
  }

  private static boolean isUnanswered(LaunchException failure) {
    return Failures.isInconclusive(failure) && failure.reason() != LaunchException.Reason.QUOTA;
  }

  /** Has the server check every object without storing any, and returns its warnings. */
  public List<String> validate(Rendering rendering) {
    List<String> warnings = preflight(rendering);
    for (JsonObject object :
        Stream.concat(Stream.of(rendering.workload()), rendering.allSideObjects().stream())
            .toList()) {
      if (sideObjects.isKeptAndPresent(object, rendering.namespace())) {
        continue;
      }
      Reply reply =
          api.create(sideObjects.resource(object).path(rendering.namespace()), object, true);
      // The server looks for the name only after it has validated the object.
      if (!reply.ok() && !reply.alreadyExists()) {
        throw reply.failure(
            "create " + Json.text(object, "kind") + " " + Json.text(object, "metadata.name"));
      }
      warnings.addAll(reply.warnings());
    }
    return warnings;
  }

  private List<String> preflight(Rendering rendering) {
    rendering.sideObjects(rendering.workload()).forEach(sideObjects::resource);
    List<String> warnings = new ArrayList<>(rendering.warnings());
    if (rendering.filesClaim() != null) {
      new FilesCheck(api, rights).check(rendering, rendering.filesClaim(), warnings);
    }
    if (LogSettings.parse(Json.annotation(rendering.workload(), LabelKeys.LOG_SETTINGS))
                .stallMillis()
            > 0
        && !Stream.of("get", "create")
            .allMatch(verb -> rights.has(rendering.namespace(), verb, "", "pods/attach"))) {
      warnings.add(
          "Without the rights to get and create pods/attach, the stall timeout cannot see a progress bar that does not end its line, and may stop a healthy run");
    }
    if (!Json.label(rendering.workload(), LabelKeys.QUEUE).isEmpty()
        && cluster.discovery().kueueWorkloads() == null) {
      warnings.add(
          "The run names a queue, but Kueue is not installed, so nothing will admit it if it is suspended");
    }
    return warnings;
  }

  private void awaitSlot() {
    if (spacingNanos > 0) {
      long now = System.nanoTime();
      long slot =
          nextSlot.updateAndGet(next -> (next - now > 0 ? next : now) + spacingNanos)
              - spacingNanos;
      api.pause(NANOSECONDS.toMillis(slot - now));
    }
  }

  private @Nullable JsonObject createOrFind(
      Resource resource, Rendering rendering, List<String> warnings) {
    AtomicReference<@Nullable JsonObject> found = new AtomicReference<>();
    if (!api.poll(
        200, api.deadlineMillis(), () -> tryCreate(resource, rendering, warnings, found::set))) {
      throw new LaunchException(
              LaunchException.Reason.UNAVAILABLE,
              "An earlier " + rendering + " is still being deleted")
          .withRunnerFault(false);
    }
    return found.get();
  }

  /**
   * Hands over the run's workload, unless another has taken the manifest's own name. Returns false
   * if an earlier run of this id is being deleted.
   */
  private boolean tryCreate(
      Resource resource, Rendering rendering, List<String> warnings, Consumer<JsonObject> found) {
    String path = resource.path(rendering.namespace(), rendering.name());
    Reply created = api.create(resource.path(rendering.namespace()), rendering.workload(), false);
    warnings.addAll(created.warnings());
    if (created.ok()) {
      found.accept(created.body());
      return true;
    }
    // A quota is checked before the name, so the run itself may be what has used it up.
    boolean overQuota = created.code() == 403 && created.message().contains("quota");
    Reply existing = created.alreadyExists() || overQuota ? api.get(path) : null;
    if (existing == null || (overQuota && !existing.ok())) {
      throw created.failure("create " + rendering);
    }
    if (existing.code() != 404) {
      JsonObject object = existing.orThrow("read " + rendering);
      boolean sameId =
          Json.annotation(object, LabelKeys.ID).equals(rendering.id())
              && Json.label(object, LabelKeys.OWNER).equals(cluster.owner());
      if (!sameId && rendering.keptName()) {
        return true;
      }
      if (!sameId) {
        throw Failures.conflict(
            rendering
                + " exists and is not the run '"
                + rendering.id()
                + "' of this owner. It was left untouched");
      }
      if (!Json.has(object, "metadata.deletionTimestamp")) {
        if (!Json.annotation(object, LabelKeys.SPEC_HASH)
            .equals(Json.annotation(rendering.workload(), LabelKeys.SPEC_HASH))) {
          throw Failures.idTaken(rendering.id());
        }
        found.accept(object);
        return true;
      }
    }
    return false;
  }

  private void undo(
      Resource resource, Rendering rendering, JsonObject workload, LaunchException cause) {
    try {
      api.delete(
              resource.path(rendering.namespace(), rendering.name()),
              Json.text(workload, "metadata.uid"),
              null)
          .orThrow("delete " + rendering);
    } catch (LaunchException e) {
      log.warn("{} is left behind by a submit that failed. {}", rendering, e.getMessage());
      cause.addSuppressed(e);
    }
  }
}
