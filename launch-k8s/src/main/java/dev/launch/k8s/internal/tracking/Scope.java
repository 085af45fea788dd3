package dev.launch.k8s.internal.tracking;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.launch.k8s.internal.kind.Kind;
import dev.launch.k8s.internal.kind.Trait;
import dev.launch.k8s.internal.model.KueueWorkload;
import dev.launch.k8s.internal.model.Pod;
import dev.launch.k8s.internal.model.PodReader;
import dev.launch.k8s.internal.model.WarningEvent;
import dev.launch.k8s.internal.model.Workload;
import dev.launch.k8s.internal.rules.Evidence;
import dev.launch.k8s.internal.rules.Evidence.Departure;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Routes what one set of watches shows to its runs. Its lock guards those runs' evidence. */
final class Scope {
  private static final int REMEMBERED = 500;

  final Tracker tracker;
  final String namespace;
  final Feeds feeds;

  /** Runs by everything that refers to them: their UID, their pods' key, and their pods' UIDs. */
  @GuardedBy("this")
  private final Map<String, TrackedRun> index = new HashMap<>();

  /** Runs that were let go, by key: the reply to a create can arrive after its Job has gone. */
  @GuardedBy("this")
  private final Map<String, TrackedRun> released = bounded();

  /**
   * The latest Event or admission for each object that we do not know, in case it is ours and its
   * own watch is just behind.
   */
  @GuardedBy("this")
  private final Map<String, Consumer<TrackedRun>> unmatched = bounded();

  private final DeletionChecks departures = new DeletionChecks(this);

  @GuardedBy("this")
  private long arrivals;

  Scope(Tracker tracker, String namespace) {
    this.tracker = tracker;
    this.namespace = namespace;
    feeds = new Feeds(tracker, this, namespace);
  }

  private static <V> Map<String, V> bounded() {
    return new LinkedHashMap<>() {
      private static final long serialVersionUID = 1;

      @Override
      protected boolean removeEldestEntry(Map.Entry<String, V> eldest) {
        return size() > REMEMBERED;
      }
    };
  }

  synchronized boolean knows(String key) {
    return index.containsKey(key);
  }

  synchronized boolean hasRunOf(Kind kind) {
    return index.values().stream()
        .anyMatch(run -> run.evidence.workload() != null && run.workload().kind() == kind);
  }

  synchronized <T> T read(TrackedRun run, Function<Evidence, T> reader) {
    return reader.apply(run.evidence);
  }

  /** Changes a run's evidence, and acts on the result. */
  synchronized void update(TrackedRun run, Consumer<Evidence> change) {
    change.accept(run.evidence);
    run.changed();
    releaseIfGone(run);
  }

  /** Lets go of a run of which the cluster holds nothing more. */
  synchronized void releaseIfGone(TrackedRun run) {
    Workload workload = run.evidence.workload();
    if (!run.evidence.hasPodObjects()
        && (workload == null || (run.evidence.hasDeparted() && run.hasEnded()))) {
      for (String key : keys(run)) {
        index.remove(key, run);
      }
      released.put(run.key, run);
      if (workload != null) {
        tracker.released(this, workload.kind());
      }
    }
  }

  private static List<String> keys(TrackedRun run) {
    List<String> keys = new ArrayList<>(List.of(run.key));
    run.evidence.pods().forEach(history -> keys.add(history.pod().uid()));
    Workload workload = run.evidence.workload();
    if (workload != null && !workload.kind().is(Trait.PODS_CARRY_UID)) {
      keys.addAll(List.of(workload.uid(), byName(workload.namespace(), workload.name())));
      if (!workload.kind().podLabel().isEmpty()) {
        keys.add(PodReader.key(workload.kind().podLabel(), workload.namespace(), workload.name()));
      }
    }
    return keys;
  }

  private static String byName(String namespace, String name) {
    return namespace + "/" + name;
  }

  @GuardedBy("this")
  private TrackedRun byKey(String key) {
    TrackedRun run = index.get(key);
    if (run == null) {
      run = released.remove(key);
      run = run != null ? run : new TrackedRun(this, key);
      index.put(run.key, run);
    }
    return run;
  }

  @GuardedBy("this")
  private TrackedRun of(Workload workload) {
    TrackedRun run = index.get(workload.uid());
    run = run != null ? run : byKey(workload.key());
    Workload known = run.evidence.workload();
    if (known != null && !known.uid().equals(workload.uid())) {
      run = new TrackedRun(this, workload.key()); // a copy of an earlier object is another run
    }
    if (run.evidence.workload() == null) {
      run.evidence.workload(workload, tracker.clock.now());
      for (String key : keys(run)) {
        link(key, run);
      }
    }
    if (workload.isQueueManaged() || (workload.spec().suspended() && workload.verdict() == null)) {
      feeds.wantKueue();
    }
    return run;
  }

  @GuardedBy("this")
  private void link(String key, TrackedRun run) {
    if (index.put(key, run) != run || !unmatched.isEmpty()) {
      for (String waiting : List.of(key, "admission " + key)) {
        Consumer<TrackedRun> early = unmatched.remove(waiting);
        if (early != null) {
          early.accept(run);
        }
      }
    }
  }

  synchronized void workload(Workload shown, Departure departure, boolean live) {
    // A run keeps the id and the pods that it had, whatever someone does to its labels.
    TrackedRun known = index.get(shown.uid());
    Workload first = known == null ? null : known.evidence.workload();
    Workload workload = first == null ? shown : shown.withIdentityOf(first);
    if (workload.kind().is(Trait.PODS_CARRY_UID) && !workload.key().equals(workload.uid())) {
      return; // an operator's child, which took the labels of its pod template
    }
    TrackedRun run = of(workload);
    departures.shown(run);
    boolean over =
        workload.deleting() || workload.status().hasEnded() || workload.verdict() != null;
    update(
        run,
        evidence -> {
          evidence.workload(workload, tracker.clock.now());
          if (departure != Departure.NONE && over) {
            evidence.departed(departure);
          }
        });
    if (departure != Departure.NONE && !over) {
      departures.confirm(run, departure);
    }
  }

  synchronized TrackedRun adopt(Workload workload, List<String> warnings) {
    TrackedRun run = of(workload);
    departures.expect(run);
    update(run, evidence -> warnings.forEach(evidence::warn));
    return run;
  }

  synchronized void pod(Pod pod, Departure departure, boolean live) {
    TrackedRun known = index.get(pod.uid());
    if (known != null && departure != Departure.NONE && pod.mayStillRun()) {
      departures.confirm(known, pod);
    } else if (known != null || !pod.key().isEmpty()) {
      add(known != null ? known : byKey(pod.key()), pod, departure, live);
    }
  }

  synchronized void labelledPod(Pod pod, Departure departure, boolean live) {
    TrackedRun run = index.getOrDefault(pod.uid(), index.get(pod.key()));
    if (run == null) {
      unmatched.put(pod.key(), late -> feeds.relistLabelledPods());
    } else if (pod.created() >= run.workload().created()) {
      add(run, pod, departure, live);
    }
  }

  synchronized void add(TrackedRun run, Pod pod, Departure departure, boolean live) {
    run.evidence.pod(pod, departure != Departure.NONE, tracker.clock.now(), live ? ++arrivals : 0);
    if (departure == Departure.NONE) {
      link(pod.uid(), run);
    } else {
      index.remove(pod.uid());
    }
    update(run, evidence -> {});
  }

  synchronized void event(WarningEvent event, Departure departure, boolean live) {
    if (departure != Departure.NONE || !Evidence.wants(event)) {
      return;
    }
    TrackedRun run = index.get(event.subjectUid());
    // An operator names its child Jobs and its PodGroup after the workload.
    String name = event.subjectName();
    for (int end = name.length();
        run == null && (event.subjectKind().equals("Job") || event.isPodGroupWaiting()) && end > 0;
        end = name.lastIndexOf('-', end - 1)) {
      run = index.get(byName(event.namespace(), name.substring(0, end)));
    }
    deliver(run, event.subjectUid(), evidence -> evidence.event(event));
  }

  synchronized void admission(KueueWorkload admission, Departure departure, boolean live) {
    if (departure == Departure.NONE) {
      deliver(
          index.get(admission.workloadUid()),
          "admission " + admission.workloadUid(),
          evidence -> evidence.admission(admission));
    }
  }

  @GuardedBy("this")
  private void deliver(@Nullable TrackedRun run, String key, Consumer<Evidence> change) {
    if (run == null) {
      unmatched.put(key, late -> change.accept(late.evidence));
    } else {
      update(run, change);
    }
  }
}
