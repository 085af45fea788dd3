package dev.launch.internal.worker;

import dev.launch.Code;
import dev.launch.LaunchException;
import dev.launch.RunRef;
import dev.launch.RunSpec;
import dev.launch.SubmittedRun;
import dev.launch.internal.errors.Failures;
import dev.launch.internal.item.AttemptRecord;
import dev.launch.internal.item.Item;
import java.util.List;
import java.util.Optional;

/** The calls to a runner that give an item's present attempt its run. */
record Submission(Item item, Optional<Code> code, RunnerLane lane) {
  RunSpec spec() {
    RunSpec bare = item.runSpec(item.progress().attempt());
    return code.map(files -> bare.toBuilder().code(files).build()).orElse(bare);
  }

  /** A run that is to go on is submitted again, which completes a submit that broke off. */
  Optional<SubmittedRun> find() {
    RunSpec spec = spec();
    return lane.runner
        .find(spec)
        .map(found -> item.stop() == null ? lane.runner.submit(spec) : found);
  }

  SubmittedRun submit(boolean isFirst) {
    RunSpec spec = spec();
    if (spec.manifest().isPresent()) {
      // The earlier attempt has the names of the manifest's other documents.
      earlierRunHere()
          .map(RunRef::parse)
          .flatMap(lane.runner::attach)
          .ifPresent(SubmittedRun::delete);
    }
    try {
      return lane.runner.submit(spec);
    } catch (LaunchException e) {
      if (isFirst || Failures.isInconclusive(e)) {
        throw e;
      }
      // A policy or a right may have changed since a submit whose answer was lost made the run.
      return lane.runner.find(spec).orElseThrow(() -> e);
    }
  }

  /** Returns the last run on this runner. Release 0.1.0 kept no record of its attempts. */
  private Optional<String> earlierRunHere() {
    List<AttemptRecord> attempts = item.progress().attempts();
    return Optional.ofNullable(item.progress().earlierRun())
        .filter(run -> attempts.stream().noneMatch(attempt -> attempt.run().equals(run)))
        .or(
            () ->
                attempts.stream()
                    .filter(attempt -> attempt.runner().equals(lane.name))
                    .map(AttemptRecord::run)
                    .reduce((earlier, later) -> later));
  }

  /** Returns whether a refused submit is known to have left no run. */
  boolean leftNoRun(Throwable failure) {
    try {
      return failure instanceof LaunchException known
          && (known.reason() == LaunchException.Reason.QUOTA
              || known.reason() == LaunchException.Reason.FORBIDDEN)
          && lane.runner.find(spec()).isEmpty();
    } catch (LaunchException unknown) {
      return false;
    }
  }
}
