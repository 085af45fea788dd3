package dev.launch.k8s.internal.rules;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import com.google.gson.stream.JsonReader;
import dev.launch.RunState;
import dev.launch.RunStatus;
import dev.launch.k8s.internal.json.Json;
import dev.launch.k8s.internal.kind.Kind;
import dev.launch.k8s.internal.kind.Table;
import dev.launch.k8s.internal.model.KindCatalog;
import dev.launch.k8s.internal.model.KueueWorkload;
import dev.launch.k8s.internal.model.PodReader;
import dev.launch.k8s.internal.model.Verdict;
import dev.launch.k8s.internal.model.WarningEvent;
import dev.launch.k8s.internal.model.WorkloadReader;
import java.io.IOException;
import java.io.StringReader;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** Feeds objects to the rules as the tracker does, on a clock that the test moves. */
final class Replay {
  static final long GRACE_MILLIS = 60_000;

  private static final Kind OWN_KIND =
      new Kind("example.com/v1", "Own")
          .table(Table.EMPTY.field(RunState.PREEMPTED, "status.phase", "Reclaimed"));

  final Evidence evidence = new Evidence();
  final List<RunState> states = new ArrayList<>();
  final List<String> messages = new ArrayList<>();
  long now;
  long freshSince = 1;
  boolean afterOutage;
  Decision decision;

  /** How the verdict was recorded, if it was. */
  String recorded = "not";

  private long arrivals;

  Replay(long now) {
    this.now = now;
  }

  void feed(JsonObject object, boolean deleted, boolean live) {
    try {
      JsonReader in = new JsonReader(new StringReader(object.toString()));
      switch (Json.text(object, "kind")) {
        case "Pod" ->
            evidence.pod(
                new PodReader(
                        "", Set.of("pytorch", "tensorflow", "xgboost", "paddle", "jax", "node"))
                    .read(in),
                deleted,
                now,
                live ? ++arrivals : 0);
        case "Event" -> evidence.event(WarningEvent.read(in));
        case "Workload" -> evidence.admission(KueueWorkload.read(in));
        default -> {
          Kind kind =
              new KindCatalog(List.of(OWN_KIND))
                  .get(
                      object.has("apiVersion") ? Json.text(object, "apiVersion") : "batch/v1",
                      Json.text(object, "kind"));
          evidence.workload(new WorkloadReader(kind).read(in), now);
          if (deleted) {
            evidence.departed(Evidence.Departure.DELETED);
          }
        }
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    decide();
  }

  /** Moves the clock, and asks again only when the rules said to, as the tracker's timer does. */
  Replay advance(long millis) {
    long until = now + millis;
    while (decision != null && decision.wakeAt() != 0 && decision.wakeAt() <= until) {
      assertThat(decision.wakeAt()).isGreaterThan(now);
      now = decision.wakeAt();
      decide();
    }
    now = until;
    return this;
  }

  void decide() {
    if (evidence.workload() == null || (decision != null && decision.status().state().isFinal())) {
      return;
    }
    decision =
        WorkloadRules.decide(
            evidence, new View(now, freshSince, afterOutage, GRACE_MILLIS, 10_000));
    RunState state = decision.status().state();
    evidence.reported(state, now);
    messages.add(decision.status().message());
    if (states.isEmpty() || states.get(states.size() - 1) != state) {
      states.add(state);
    }
    if (decision.step() instanceof Decision.RecordVerdict record) {
      recorded =
          (record.verdict().imposed() ? "imposed" : "read")
              + (record.checkView() ? " after a check" : "");
      evidence.recorded(Verdict.parse(record.verdict().toJson()));
      decide();
    } else if (decision.step() instanceof Decision.StopWorkload) {
      evidence.stopSent(now);
      decide();
    }
  }

  /** Returns the recorded verdict if there is one, and else the status, as state and cause. */
  String outcome() {
    RunStatus status = status();
    return status.state() + status.cause().map(cause -> " " + cause).orElse("");
  }

  RunStatus status() {
    return evidence.verdict() != null ? evidence.verdict().status() : decision.status();
  }
}
